import { Freight, namespaceOf, Stage, Warehouse } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { confirmationOf, observe, type Observed } from "./observe.ts";
import { type Effect, plan } from "./plan.ts";
import { watch } from "./wake.ts";

export function freightReconciler(context: StagesContext): Reconciler<Observed, Effect> {
  /** The warnings already recorded, by UID. Freight has no conditions to keep them in. */
  const reported = new Map<string, readonly string[]>();
  return {
    kind: Freight,
    dependsOn: [Freight, Stage, Warehouse],
    whileStale: "hold",
    // Two passes at once could choose the same alias.
    concurrency: 1,
    shareOf: namespaceOf,
    watch: (wake) => watch(context, reported, wake),
    observe: (pass) => observe(pass, reported, context),
    plan,
    async apply(effect, { freight }, { signal }) {
      if (effect.kind === "patch") await context.cluster.patch(Freight, freight, effect.patch, { signal });
      else reported.set(freight.metadata.uid, effect.messages);
    },
    confirmationOf,
    subjectOf: ({ freight }) => freight,
  };
}
