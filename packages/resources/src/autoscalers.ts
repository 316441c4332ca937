import type { Kind } from "./kind.ts";
import { controllerOf, type KubeObject } from "./object.ts";
import { Deployment } from "./workloads.ts";

export interface Autoscaler extends KubeObject {
  readonly spec?: {
    readonly scaleTargetRef?: { readonly kind?: string; readonly name?: string };
    /** KEDA's. */
    readonly triggers?: readonly { readonly metadata?: object }[];
  };
}

export const HorizontalPodAutoscaler: Kind<Autoscaler> = {
  group: "autoscaling",
  version: "v2",
  otherVersions: ["v1"],
  kind: "HorizontalPodAutoscaler",
  plural: "horizontalpodautoscalers",
  namespaced: true,
};

const ScaledObject: Kind<Autoscaler> = {
  group: "keda.sh",
  version: "v1alpha1",
  kind: "ScaledObject",
  plural: "scaledobjects",
  namespaced: true,
};

export const AUTOSCALER_KINDS: readonly Kind<Autoscaler>[] = [HorizontalPodAutoscaler, ScaledObject];

/** KEDA's own HPA does not count, because it follows its ScaledObject. */
export function scalesDeployment(autoscaler: Autoscaler, deployment: string): boolean {
  const { kind = Deployment.kind, name } = autoscaler.spec?.scaleTargetRef ?? {};
  return (
    kind === Deployment.kind && name === deployment && controllerOf(autoscaler)?.kind !== ScaledObject.kind
  );
}
