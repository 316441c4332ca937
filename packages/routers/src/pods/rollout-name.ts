import { controllerOf, type Pod, POD_HASH_LABEL } from "@slipway/resources";

/** A Rollout's ReplicaSets are named `ROLLOUT-HASH`. */
export function rolloutNameOf(pod: Pod): string | undefined {
  const [set, hash] = [controllerOf(pod)?.name, pod.metadata.labels?.[POD_HASH_LABEL]];
  return hash !== undefined && set?.endsWith(`-${hash}`) ? set.slice(0, -hash.length - 1) : undefined;
}
