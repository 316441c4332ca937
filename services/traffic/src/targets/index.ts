import { Cluster, keyOf, TrafficTarget } from "@slipway/resources";
import type { Reconciler, Wake } from "@slipway/runtime";
import { appKey, appOf } from "./app.ts";
import { apply } from "./apply.ts";
import { type LastEdits, observe, type Observed } from "./observe.ts";
import { plan, type TargetEffect } from "./plan.ts";
import type { TargetsPorts } from "./ports.ts";
import { watch } from "./wake.ts";

/** The unit of work is the app. A pass over a TrafficTarget's own key only wakes its app's key. */
export function trafficTargetReconciler(ports: TargetsPorts): Reconciler<Observed, TargetEffect> {
  const lastEdits: LastEdits = new WeakMap();
  let wake: Wake = () => {};
  return {
    kind: TrafficTarget,
    dependsOn: [TrafficTarget, Cluster],
    whileStale: "hold",
    concurrency: 32,
    shareOf(target) {
      const app = appOf(target);
      return app === undefined ? keyOf(target.metadata) : appKey(app);
    },
    watch(wakeKey) {
      wake = wakeKey;
      watch(ports, wake);
    },
    observe: (pass) => observe(pass, ports.scope, lastEdits),
    plan,
    apply: (effect, _observed, pass) => apply(effect, { ...ports, wake }, pass),
  };
}
