import { Freight, Namespace, Warehouse } from "@slipway/resources";
import type { Reconciler, Wake } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { wakeOnNamespaceChange } from "../projects/membership.ts";
import { apply } from "./apply.ts";
import { Discoveries } from "./discoveries.ts";
import { observe, type Observed } from "./observe.ts";
import { type Effect, plan } from "./plan.ts";

export function warehouseReconciler(context: StagesContext): Reconciler<Observed, Effect, string> {
  let wakeKey: Wake | undefined;
  const discoveries = new Discoveries((key) => wakeKey?.(key));
  return {
    kind: Warehouse,
    dependsOn: [Warehouse, Freight, Namespace],
    whileStale: "hold",
    concurrency: 4,
    watch(wake) {
      wakeKey = wake;
      wakeOnNamespaceChange(Warehouse, context.cluster, wake);
    },
    observe: (pass) => observe(pass, discoveries, context),
    plan,
    apply: (effect, observed, pass) => apply(effect, observed, pass, discoveries, context),
    confirmationOf: ({ warehouse }) => ({ objects: [[Warehouse, warehouse.metadata]] }),
    forget: (key) => discoveries.forget(key),
  };
}
