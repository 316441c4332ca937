import { TokenBucket } from "@slipway/async";
import { evenIfSetAside } from "@slipway/cluster";
import { refOf, Rollout } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { AnalysisContext } from "../service/context.ts";
import { apply, type ApplyPorts } from "./apply.ts";
import { type RecentErrors, ReportedError } from "./errors.ts";
import { LastRoutes } from "./last-routes.ts";
import { confirmationOf, observe, ROLLOUT_INPUTS } from "./observe.ts";
import { type Effect, type Observed, type PassRejection, warning } from "./observed.ts";
import { Overwrites } from "./overwrites.ts";
import { PatternChecks } from "./pattern-checks.ts";
import { plan } from "./plan.ts";
import { Respelling } from "./respelling.ts";
import type { Router } from "./router.ts";
import { PROGRESS_WRITE_RATE } from "./status/defer.ts";
import { rolloutTelemetry } from "./telemetry.ts";
import { watchRolloutInputs } from "./wake.ts";

export function rolloutReconciler(
  context: AnalysisContext,
  router: Router,
  errors: RecentErrors,
): Reconciler<Observed, Effect, PassRejection> {
  const { client, cluster, scope, bus } = context;
  const telemetry = rolloutTelemetry(context, context.events);
  const progressWriteLimit = new TokenBucket(PROGRESS_WRITE_RATE);
  const ports: ApplyPorts = {
    client,
    cluster,
    router,
    progressWriteLimit,
    lastRoutes: new LastRoutes(),
    overwrites: new Overwrites(),
    respelling: new Respelling(client),
  };
  const patternChecks = new PatternChecks(context.workers);

  function forget(key: string): void {
    patternChecks.forget(key);
    errors.clear(key);
    ports.lastRoutes.forget(key);
    ports.overwrites.forget(key);
    ports.respelling.forget(key);
    telemetry.forget(key);
  }

  return {
    kind: Rollout,
    dependsOn: ROLLOUT_INPUTS,
    // An abort must be carried out even while the bus is down.
    whileStale: "poll",
    pollsEarly: true,
    concurrency: 16,
    isSettled: ({ metadata, status = {} }: Rollout) =>
      status.phase === "Healthy" && status.observedGeneration === String(metadata.generation),
    watch(wake) {
      watchRolloutInputs(cluster, wake);
      patternChecks.onVerdict(wake);
      bus.onHint("route", wake);
    },

    async observe(pass) {
      const rollout = await evenIfSetAside(pass.reader.get(Rollout, refOf(pass.key)));
      if (rollout === undefined || !scope.handles(rollout)) return undefined;
      const observed = await observe(rollout, pass, cluster.live);
      const patterns = patternChecks.verdictOn(rollout, pass);
      return {
        ...observed,
        patterns,
        fresh: observed.fresh && patterns !== undefined,
        runsBehind: observed.runs.filter((run) => context.backlog.isBehind(run)),
        deferProgressWrites: !progressWriteLimit.hasAny(),
        contest: ports.overwrites.contestOf(pass.key, Date.now()),
        respelt: await ports.respelling.wantedFor(rollout, Date.now()),
      };
    },
    plan,
    apply: (effect, observed, pass) => apply(effect, observed, pass, ports),
    confirmationOf,
    subjectOf: ({ rollout }) => rollout,
    recorder: telemetry.recorder,

    afterPass(report) {
      const { key, observed, error } = report;
      if (error === undefined) {
        if (observed === undefined) return forget(key);
        errors.clear(key);
      } else if (observed && error instanceof ReportedError && errors.set(key, error)) {
        telemetry.recorder.record(observed.rollout, warning(error.reason, error.message));
      }
      telemetry.recordPass(report);
    },
    forget,
  };
}
