// Finds an autoscaler that still scales the Deployment whose place a Rollout has taken.
import {
  apiVersionOf,
  AUTOSCALER_KINDS,
  Deployment,
  type Finding,
  findRelated,
  type RelatedObjects,
  Rollout,
  scalesDeployment,
  warningAt,
} from "@slipway/resources";

export async function* autoscalerFindings(
  rollout: Rollout,
  related: RelatedObjects,
): AsyncGenerator<Finding> {
  const replaced = replacedBy(rollout, related);
  if (replaced === undefined) return;
  const target = `{ apiVersion: ${apiVersionOf(Rollout)}, kind: ${Rollout.kind}, name: ${rollout.metadata.name} }`;
  for (const kind of AUTOSCALER_KINDS) {
    const { objects } = await related.read(kind, rollout.metadata.namespace);
    for (const { metadata } of objects.filter((each) => scalesDeployment(each, replaced.name)))
      yield warningAt(
        replaced.field,
        `${kind.kind} "${metadata.name}" scales Deployment "${replaced.name}", which this Rollout ${replaced.how}; ` +
          `set its scaleTargetRef to ${target}`,
      );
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
