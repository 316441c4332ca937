import { Namespace, Project, Stage, Warehouse } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { apply } from "./apply.ts";
import { observe, type Observed, type ProjectError } from "./observe.ts";
import { type Effect, plan } from "./plan.ts";
import { watch } from "./wake.ts";

export function projectReconciler(context: StagesContext): Reconciler<Observed, Effect, ProjectError> {
  return {
    kind: Project,
    dependsOn: [Project, Namespace, Warehouse, Stage],
    whileStale: "hold",
    concurrency: 4,
    watch: (wake) => watch(context, wake),
    observe: (pass) => observe(pass, context),
    plan,
    apply: (effect, observed, { signal }) => apply(effect, observed, context, signal),
    confirmationOf: () => ({ objects: [], kinds: [Project, Namespace] }),
  };
}
