import { ClusterConfig, type Kind, Namespace, ProjectConfig } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { wakeOnNamespaceChange } from "../projects/membership.ts";
import { observe, type Observed } from "./observe.ts";
import { type Effect, plan } from "./plan.ts";
import type { Config } from "./receivers.ts";

export function projectConfigReconciler(context: StagesContext): Reconciler<Observed, Effect> {
  return {
    ...configReconciler(ProjectConfig, context),
    watch: (wake) => wakeOnNamespaceChange(ProjectConfig, context.cluster, wake),
  };
}

export function clusterConfigReconciler(context: StagesContext): Reconciler<Observed, Effect> {
  return configReconciler(ClusterConfig, context);
}

function configReconciler(kind: Kind<Config>, context: StagesContext): Reconciler<Observed, Effect> {
  return {
    kind,
    dependsOn: [kind, Namespace],
    whileStale: "hold",
    concurrency: 2,
    observe: (pass) => observe(kind, pass, context),
    plan,
    async apply({ status }, { config }, { signal }) {
      await context.cluster.patch(kind, config, { status }, { signal, subresource: "status" });
    },
    confirmationOf: ({ config }) => ({ objects: [[kind, config.metadata]] }),
  };
}
