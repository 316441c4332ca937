import { messageOf } from "@slipway/async";
import { AnalysisRun, isCompleted, refOf } from "@slipway/resources";
import type { PassReport, Reconciler } from "@slipway/runtime";
import type { AnalysisContext } from "../service/context.ts";
import { shareOf } from "../service/shard.ts";
import { Allowance } from "./allowance.ts";
import { apply } from "./apply.ts";
import { Background } from "./background.ts";
import { Backlog } from "./backlog.ts";
import { observe, type Observed, OBSERVED_KINDS, type RunPorts } from "./observe.ts";
import { type Effect, plan } from "./plan.ts";
import { runTelemetry } from "./telemetry.ts";
import { watch } from "./wake.ts";

/** What the runs' reconciler shares with the rest of the service. */
export function runPorts(context: Omit<AnalysisContext, "backlog">): RunPorts {
  const { cluster, scope, ownership, secretNamespace, workers } = context;
  const background = new Background();
  const backlog = new Backlog({
    background,
    isOurs: (run) => scope.handles(run) && ownership.owns(shareOf(run)),
    latest: ({ metadata }) => cluster.peekAt(AnalysisRun, metadata),
  });
  return {
    cluster,
    scope,
    secretNamespace,
    workers,
    background,
    backlog,
    allowance: new Allowance(),
    env: process.env,
  };
}

export function runReconciler(
  context: AnalysisContext,
  ports: RunPorts,
): Reconciler<Observed, Effect, string> {
  const { cluster, backlog } = ports;
  const series = runTelemetry(context);

  function updateBacklog({ key, observed, error }: PassReport<Observed>): void {
    const run = observed?.run ?? (error === undefined ? undefined : cluster.peekAt(AnalysisRun, refOf(key)));
    if (run === undefined || isCompleted(run.status?.phase)) backlog.forget(key);
    else if (error !== undefined) backlog.recordFailure(run, messageOf(error));
    else backlog.recordSuccess(run);
  }

  return {
    kind: AnalysisRun,
    dependsOn: OBSERVED_KINDS,
    // A failing canary must be detected even while the bus is down.
    whileStale: "poll",
    concurrency: 16,
    // A pass can wait for its namespace's turn at a worker or at a large write, and keeps its place meanwhile.
    reserve: 112,
    shareOf,
    watch: (wake) => watch(ports, wake),
    observe: (pass) => observe(pass, ports),
    plan,
    apply: (effect, observed, pass) => apply(effect, observed, pass, ports),
    confirmationOf: ({ run }) => ({ objects: [[AnalysisRun, run.metadata]] }),
    subjectOf: ({ run }) => run,
    afterPass(report) {
      updateBacklog(report);
      series.recordPass(report);
    },
    forget(key) {
      backlog.forget(key);
      series.forget(key);
    },
  };
}
