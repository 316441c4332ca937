import type { Index } from "@slipway/cluster";
import { Application, keyOf, Promotion } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { observe, type Observed, openRequestOf } from "./observe.ts";
import { type Effect, plan } from "./plan.ts";

const byRequestingPromotion: Index<Application> = (application) => {
  const request = openRequestOf(application);
  return request ? [request.promotion] : [];
};

/** Ends the syncs that Promotions have left behind. Its keys are Applications, since the Promotion may be gone. */
export function abandonedSyncReconciler(context: StagesContext): Reconciler<Observed, Effect> {
  const { cluster } = context;
  return {
    kind: Application,
    dependsOn: [Application, Promotion],
    // Ending the sync is part of an abort, which must work while the bus is down.
    whileStale: "poll",
    concurrency: 4,
    watch(wake) {
      cluster.onChange(Promotion, ({ object }) => {
        const where = { index: byRequestingPromotion, values: [object.metadata.name] };
        for (const { metadata } of cluster.peek(Application, { where })) wake(keyOf(metadata));
      });
    },
    observe: (pass) => observe(pass, context),
    plan,
    async apply({ patch }, { application }, { signal }) {
      await cluster.patch(Application, application, patch, { signal });
    },
    subjectOf: ({ application }) => application,
  };
}
