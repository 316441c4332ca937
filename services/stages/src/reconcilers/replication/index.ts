import { keyOf, Namespace, Project } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { apply } from "./apply.ts";
import { type Comparisons, observe, type Observed } from "./observe.ts";
import { type Effect, plan } from "./plan.ts";

/** Copies the shared Secrets and ConfigMaps that ask for it into every Project. Its one key is the shared namespace. */
export function replicationReconciler(context: StagesContext): Reconciler<Observed, Effect> {
  const { cluster, scope, settings } = context;
  const sharedKey = keyOf({ name: settings.sharedNamespace });
  const comparisons: Comparisons = new Map();
  return {
    kind: Namespace,
    dependsOn: [Namespace, Project],
    // A rotated or revoked credential must reach the Projects while the bus is down.
    whileStale: "poll",
    concurrency: 1,
    watch(wake) {
      cluster.onChange(Namespace, () => wake(sharedKey));
      cluster.onChange(Project, ({ before }) => before ?? wake(sharedKey));
      scope.onChange(() => wake(sharedKey));
    },
    observe: async (pass) => (pass.key === sharedKey ? observe(pass, comparisons, context) : undefined),
    plan,
    apply: (effect, _observed, pass) => apply(effect, pass, comparisons, context),
    forget: (key) => key === sharedKey && comparisons.clear(),
  };
}
