import { controllerOf, type Pod, POD_HASH_LABEL } from "@slipway/resources";
import { shortened } from "@slipway/resources/generated-names";

/** A Rollout's ReplicaSets are named `STEM-HASH`. */
export function rolloutStemOf(pod: Pod): string | undefined {
  const [set, hash] = [controllerOf(pod)?.name, pod.metadata.labels?.[POD_HASH_LABEL]];
  return hash !== undefined && set?.endsWith(`-${hash}`) ? set.slice(0, -hash.length - 1) : undefined;
}

/** Hashes differ in length, so one Rollout can have ReplicaSets under both. */
export function stemsOf(rollout: string): string[] {
  return [rollout, shortened(rollout)];
}
