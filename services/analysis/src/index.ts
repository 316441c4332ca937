import { RolloutServiceService } from "@slipway/api/analysis";
import { RunQueryServiceService } from "@slipway/api/analysis-run-queries";
import { RunServiceService } from "@slipway/api/analysis-runs";
import { ShadowServiceService } from "@slipway/api/shadow";
import { RouteServiceService } from "@slipway/api/traffic";
import { ExplainServiceService } from "@slipway/api/why";
import { loadCredentials } from "@slipway/kube";
import { Notifier, notifySettings } from "@slipway/notify";
import { CACHED_KINDS } from "@slipway/resources";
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
import { z } from "zod";
import { experimentController } from "./experiments/index.ts";
import { rolloutService } from "./rollouts/api/index.ts";
import { rolloutController } from "./rollouts/index.ts";
import { announcingEvents, ROLLOUT_AUDIENCE } from "./rollouts/notifications/index.ts";
import { routerOver } from "./rollouts/router.ts";
import { Setbacks } from "./rollouts/setbacks.ts";
import { runQueryService } from "./runs/api/queries.ts";
import { runApi } from "./runs/api/index.ts";
import { runController } from "./runs/index.ts";
import { notInShadow, shadow } from "./shadow/index.ts";
import { exportVersion } from "./service/telemetry.ts";
import { whyService } from "./why/index.ts";

export { checkCredentials } from "./lint/credentials.ts";
export { validate } from "./lint/index.ts";

/** Short, because an abort waits for the call to fail before it scales without the traffic service. */
const ROUTE_TIMEOUT_MS = 5000;
/** Short, because a run is shown without its Stage rather than late. */
const STAGES_TIMEOUT_MS = 2000;

const settingsShape = {
  ...hostSettings,
  ...scopeSettings,
  ...callerSettings,
  ...notifySettings,
  providerSecretNamespace: z
    .string()
    .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/, "must be the name of a namespace")
    .optional()
    .describe("where the Secrets of Datadog, New Relic and InfluxDB are; by default Slipway's own namespace"),
  shadow: switchedOn.describe("plan every Rollout beside another controller, and write nothing"),
  shadowGraceSeconds: z.coerce
    .number()
    .positive()
    .default(30)
    .describe("how long a difference must stand before the shadow reports it"),
  trafficAddress: addressOf("traffic"),
  stagesAddress: addressOf("stages"),
};

export async function serve(args: readonly string[], version: string): Promise<void> {
  const settings = readSettings("slipway serve analysis", settingsShape, args, process.env);
  await runService("analysis", settings, (host) => {
    const context = {
      ...createManager(host, CACHED_KINDS.analysis, settings),
      secretNamespace: settings.providerSecretNamespace ?? settings.namespace,
    };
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
    host.grpc.add(RunQueryServiceService, runQueryService(context, admission, stages));
    host.grpc.add(ShadowServiceService, notInShadow);
    const setbacks = new Setbacks();
    host.grpc.add(ExplainServiceService, whyService(context, settings.namespace, setbacks));
    const notifier = new Notifier(host, settings, ROLLOUT_AUDIENCE);
    return () =>
      runManager(context, [
        rolloutController(announcingEvents(context, notifier), router, setbacks),
        experimentController(context),
        runController(context),
      ]).finally(() => notifier.close());
  });
}
