import { RolloutServiceService } from "@slipway/api/analysis";
import { RunQueryServiceService } from "@slipway/api/analysis-run-queries";
import { RunServiceService } from "@slipway/api/analysis-runs";
import { explainService } from "@slipway/api/explain";
import { ShadowServiceService } from "@slipway/api/shadow";
import { RouteServiceService } from "@slipway/api/traffic";
import { ExplainServiceService } from "@slipway/api/why";
import { CACHED_KINDS } from "@slipway/install/kinds";
import { ruleFor } from "@slipway/install/rpc-rights";
import { loadCredentials } from "@slipway/kube";
import { Notifier, notifySettings } from "@slipway/notify";
import { AnalysisRun, ARGO_ROLLOUTS, Experiment } from "@slipway/resources";
import {
  addressOf,
  callerSettings,
  createManager,
  dial,
  hostSettings,
  readSettings,
  runManager,
  runService,
  scopeSettings,
  switchedOn,
} from "@slipway/service";
import { WorkerPool } from "@slipway/workers";
import { z } from "zod";
import { experimentReconciler } from "./experiments/index.ts";
import { explainExperiment } from "./experiments/why.ts";
import { rolloutService } from "./rollouts/api/index.ts";
import { RecentErrors } from "./rollouts/errors.ts";
import { giveBackReconciler } from "./rollouts/hand-over/give-back.ts";
import { rolloutReconciler } from "./rollouts/index.ts";
import { announcingEvents, ROLLOUT_AUDIENCE } from "./rollouts/notifications/index.ts";
import { routerOver } from "./rollouts/router.ts";
import { rolloutExplainer } from "./rollouts/why.ts";
import { runApi } from "./runs/api/index.ts";
import { runQueryService } from "./runs/api/queries.ts";
import { runPorts, runReconciler } from "./runs/index.ts";
import { explainRun } from "./runs/why.ts";
import { exportVersion } from "./service/telemetry.ts";
import { explainerInScope } from "./service/why.ts";
import { notInShadow, shadow } from "./shadow/index.ts";

export { proposeGate } from "./gate-proposal/index.ts";
export { checkCredentials } from "./lint/credentials.ts";
export { validate } from "./lint/index.ts";

/** Short, because an abort waits for the call to fail before it scales without the traffic service. */
const ROUTE_TIMEOUT_MS = 5000;
/** Short, because a run is shown without its Stage rather than late. */
const STAGES_TIMEOUT_MS = 2000;
/** The path is relative to this file's chunk in the bundle. */
const WORKERS = { script: new URL("../workers/analysis.js", import.meta.url), heapMiB: 256 };

export const settingsShape = {
  ...hostSettings,
  ...scopeSettings,
  ...callerSettings,
  ...notifySettings,
  providerSecretNamespace: z
    .string()
    .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/, "must be the name of a namespace")
    .optional()
    .describe(
      "the namespace of the Secrets for Datadog, New Relic and InfluxDB; by default the value of --namespace",
    ),
  shadow: switchedOn.describe(
    "run in shadow mode: work out what Slipway would do with each Rollout, and change nothing",
  ),
  shadowGraceSeconds: z.coerce
    .number()
    .positive()
    .default(30)
    .describe(
      "in shadow mode, how many seconds a difference from the live controller must last to be reported",
    ),
  trafficAddress: addressOf("traffic"),
  stagesAddress: addressOf("stages"),
};

export async function serve(args: readonly string[], version: string): Promise<void> {
  const settings = readSettings("slipway serve analysis", settingsShape, args, process.env);
  await runService({ name: "analysis", rights: ruleFor }, settings, (host) => {
    const base = {
      ...createManager(host, CACHED_KINDS.analysis, settings, [ARGO_ROLLOUTS]),
      secretNamespace: settings.providerSecretNamespace ?? settings.namespace,
      workers: new WorkerPool(WORKERS),
    };
    const runs = runPorts(base);
    const context = { ...base, backlog: runs.backlog };
    if (settings.shadow) return shadow(context, settings.shadowGraceSeconds * 1000);

    const router = routerOver(dial("traffic", settings, ROUTE_TIMEOUT_MS).client(RouteServiceService));
    exportVersion(host.metrics, version);
    host.grpc.add(RolloutServiceService, rolloutService(context));
    const { instanceId, stagesAddress } = settings;
    const stages = stagesAddress === undefined ? undefined : dial("stages", settings, STAGES_TIMEOUT_MS);
    host.grpc.add(RunServiceService, runApi(context, instanceId));
    const admission = {
      client: host.client,
      credentials: loadCredentials(settings.kubeconfig),
      namespace: settings.namespace,
    };
    host.grpc.add(RunQueryServiceService, runQueryService(runs, admission, stages));
    host.grpc.add(ShadowServiceService, notInShadow);
    const errors = new RecentErrors();
    host.grpc.add(
      ExplainServiceService,
      explainService(
        (kind, ref) => context.cluster.viewer.refresh(kind, ref),
        [
          rolloutExplainer(context, settings.namespace, errors),
          explainerInScope(Experiment, context, (experiment) =>
            explainExperiment(experiment, context.cluster.viewer),
          ),
          explainerInScope(AnalysisRun, context, (run) => explainRun(run, runs.backlog.failureOf(run))),
        ],
      ),
    );
    const notifier = new Notifier(host, settings, ROLLOUT_AUDIENCE);
    return () =>
      runManager(context, [
        rolloutReconciler(announcingEvents(context, notifier), router, errors),
        giveBackReconciler(context),
        experimentReconciler(context),
        runReconciler(context, runs),
      ]).finally(() => Promise.all([notifier.close(), context.workers.stop()]));
  });
}
