import { controllerOf, Experiment, keyOf, type KubeObject, Rollout } from "@slipway/resources";

/** On a run of an Experiment that a Rollout made: the Rollout's name. */
export const ROLLOUT_ANNOTATION = "slipway/rollout";

/**
 * A run or an Experiment is in its parent's shard, so that the parent sees its result without waiting for the bus, and
 * knows when one is not stored yet.
 */
export function shareOf(object: KubeObject): string {
  const { namespace, name, annotations } = object.metadata;
  const parent = controllerOf(object);
  if (parent?.kind === Experiment.kind)
    return keyOf({ namespace, name: annotations?.[ROLLOUT_ANNOTATION] ?? parent.name });
  return keyOf({ namespace, name: parent?.kind === Rollout.kind ? parent.name : name });
}
