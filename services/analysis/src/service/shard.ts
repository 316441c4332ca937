import { controllerOf, Experiment, keyOf, type KubeObject, Rollout } from "@slipway/resources";

/** A run or an Experiment is in its parent's shard, so that the parent sees its result without waiting for the bus. */
export function shareOf(object: KubeObject): string {
  const { namespace, name } = object.metadata;
  const parent = controllerOf(object);
  const isOurs = parent?.kind === Rollout.kind || parent?.kind === Experiment.kind;
  return keyOf({ namespace, name: isOurs ? parent.name : name });
}
