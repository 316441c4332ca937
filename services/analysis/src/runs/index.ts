import { AnalysisRun } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { AnalysisContext } from "../service/context.ts";
import { shareOf } from "../service/shard.ts";
import { apply } from "./apply.ts";
import { Background } from "./background.ts";
import { observe, type Observed, OBSERVED_KINDS, type RunPorts } from "./observe.ts";
import { type Effect, plan } from "./plan.ts";
import { runTelemetry } from "./telemetry.ts";
import { watch } from "./wake.ts";

export function runReconciler(context: AnalysisContext): Reconciler<Observed, Effect> {
  const { cluster, scope, secretNamespace } = context;
  const ports: RunPorts = { cluster, scope, secretNamespace, background: new Background(), env: process.env };
  const series = runTelemetry(context);

  return {
    kind: AnalysisRun,
    dependsOn: OBSERVED_KINDS,
    // A failing canary must be detected even while the bus is down.
    whileStale: "poll",
    concurrency: 16,
    shareOf,
    watch: (wake) => watch(ports, wake),
    observe: (pass) => observe(pass, ports),
    plan,
    apply: (effect, observed, pass) => apply(effect, observed, pass, ports),
    confirmationOf: ({ run }) => ({ objects: [[AnalysisRun, run.metadata]] }),
    subjectOf: ({ run }) => run,
    afterPass: (report) => series.recordPass(report),
    forget: (key) => series.forget(key),
  };
}
