import { Application, ApplicationHealth } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { ReportingContext } from "../context.ts";
import { apply } from "./apply.ts";
import { observe, type Observed } from "./observe.ts";
import { plan, type QueueEffect } from "./plan.ts";
import { watch } from "./wake.ts";

/** Queues a report for each change to an Application. It never calls GitHub, so it misses nothing while that is slow. */
export function reportQueueReconciler(context: ReportingContext): Reconciler<Observed, QueueEffect> {
  return {
    kind: Application,
    dependsOn: [Application, ApplicationHealth],
    whileStale: "hold",
    concurrency: 4,
    watch: (wake) => watch(context, wake),
    observe: (pass) => observe(context, pass),
    plan,
    apply: (effect, observed, pass) => apply(context, effect, observed, pass),
    // The record is written with a resourceVersion precondition.
    confirmationOf: () => ({ objects: [], kinds: [Application] }),
    subjectOf: ({ application }) => application,
  };
}
