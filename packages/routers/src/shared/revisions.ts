import { controllerOf, type KubeObject, MANAGED_BY_ANNOTATION, Rollout } from "@slipway/resources";

/** The name of the Rollout that has pinned this Service or DestinationRule. */
export function managerOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[MANAGED_BY_ANNOTATION];
}

/** The name of the Rollout that created this object. */
export function rolloutOwning(object: KubeObject): string | undefined {
  const owner = controllerOf(object);
  return owner?.kind === Rollout.kind && owner.apiVersion.startsWith(`${Rollout.group}/`)
    ? owner.name
    : undefined;
}
