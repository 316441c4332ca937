import type { Index } from "@slipway/cluster";
import { type KubeObject, MANAGED_BY_ANNOTATION, type Pod, POD_HASH_LABEL } from "@slipway/resources";

export const byHash: Index<Pod> = ({ metadata }) => [metadata.labels?.[POD_HASH_LABEL] ?? ""];

/** The name of the Rollout that has pinned this Service or DestinationRule. */
export function managerOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[MANAGED_BY_ANNOTATION];
}
