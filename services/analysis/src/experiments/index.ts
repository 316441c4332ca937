import { Experiment } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { AnalysisContext } from "../service/context.ts";
import { shareOf } from "../service/shard.ts";
import { apply } from "./apply.ts";
import type { Effect, Observed, Rejection } from "./model.ts";
import { confirmationOf, observe, OBSERVED_KINDS } from "./observe.ts";
import { plan } from "./plan.ts";
import { experimentTelemetry } from "./telemetry.ts";
import { watch } from "./wake.ts";

export function experimentReconciler(context: AnalysisContext): Reconciler<Observed, Effect, Rejection> {
  const { cluster } = context;
  const series = experimentTelemetry(context);
  return {
    kind: Experiment,
    dependsOn: OBSERVED_KINDS,
    // An Experiment must fail, and be torn down, even while the bus is down.
    whileStale: "poll",
    concurrency: 8,
    shareOf,
    watch: (wake) => watch(cluster, wake),
    observe: (pass) => observe(pass, context),
    plan,
    apply: (effect, _observed, pass) => apply(effect, pass, cluster),
    confirmationOf,
    subjectOf: ({ experiment }) => experiment,
    afterPass: (report) => series.recordPass(report),
    forget: (key) => series.forget(key),
  };
}
