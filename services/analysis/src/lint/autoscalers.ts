// Finds an autoscaler that still scales the Deployment whose place a Rollout has taken.
import {
  apiVersionOf,
  controllerOf,
  Deployment,
  type Finding,
  findRelated,
  type Kind,
  type KubeObject,
  type RelatedObjects,
  Rollout,
  warningAt,
} from "@slipway/resources";

interface Autoscaler extends KubeObject {
  readonly spec?: { readonly scaleTargetRef?: { readonly kind?: string; readonly name?: string } };
}

const HorizontalPodAutoscaler: Kind<Autoscaler> = {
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

export async function* autoscalerFindings(
  rollout: Rollout,
  related: RelatedObjects,
): AsyncGenerator<Finding> {
  const replaced = replacedBy(rollout, related);
  if (replaced === undefined) return;
  const target = `{ apiVersion: ${apiVersionOf(Rollout)}, kind: ${Rollout.kind}, name: ${rollout.metadata.name} }`;
  for (const kind of [HorizontalPodAutoscaler, ScaledObject]) {
    const { objects } = await related.read(kind, rollout.metadata.namespace);
    // KEDA's own HPA follows its ScaledObject.
    for (const each of objects) {
      const { kind: scaled = Deployment.kind, name } = each.spec?.scaleTargetRef ?? {};
      if (
        scaled === Deployment.kind &&
        name === replaced.name &&
        controllerOf(each)?.kind !== ScaledObject.kind
      )
        yield warningAt(
          replaced.field,
          `${kind.kind} "${each.metadata.name}" scales Deployment "${name}", which this Rollout ${replaced.how}; ` +
            `set its scaleTargetRef to ${target}`,
        );
    }
  }
}

function replacedBy(
  { metadata, spec: { workloadRef } }: Rollout,
  related: RelatedObjects,
): { name: string; field: string; how: string } | undefined {
  const { kind = Deployment.kind, name = metadata.name, scaleDown = "never" } = workloadRef ?? {};
  if (kind !== Deployment.kind) return undefined;
  const deployment = findRelated(related, Deployment, name);
  const isEmpty = deployment?.spec?.replicas === 0;
  if (workloadRef === undefined)
    return deployment === undefined || isEmpty
      ? { name, field: "metadata.name", how: "replaces" }
      : undefined;
  if (scaleDown !== "never") return { name, field: "spec.workloadRef.scaleDown", how: "empties" };
  return isEmpty ? { name, field: "spec.workloadRef.name", how: "replaces" } : undefined;
}
