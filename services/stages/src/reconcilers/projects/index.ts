import { Namespace, Project, Stage, Warehouse } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { apply } from "./apply.ts";
import { observe, type Observed, type ProjectError, type RolesCheck } from "./observe.ts";
import { type Effect, plan } from "./plan.ts";
import { watch } from "./wake.ts";

export function projectReconciler(context: StagesContext): Reconciler<Observed, Effect, ProjectError> {
  const rolesChecks = new Map<string, RolesCheck>();
  const ports = { ...context, rolesChecks };
  return {
    kind: Project,
    dependsOn: [Project, Namespace, Warehouse, Stage],
    whileStale: "hold",
    concurrency: 4,
    watch: (wake) => watch(context, rolesChecks, wake),
    observe: (pass) => observe(pass, rolesChecks, context),
    plan,
    apply: (effect, observed, pass) => apply(effect, observed, pass, ports),
    confirmationOf: () => ({ objects: [], kinds: [Project, Namespace] }),
  };
}
