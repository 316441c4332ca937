import type { Write } from "@slipway/cluster/writes";
import type { KubeObject, Rollout } from "@slipway/resources";

/** A mark that Rollouts leave on objects of their namespace, and how to undo it. */
export interface Claim<T extends KubeObject> {
  /** The names of the objects that a Rollout still uses. */
  namedBy(rollout: Rollout): string[];
  /** The names of the Rollouts that have marked this object. */
  holders(object: T): string[];
  release(object: T, holder: string): Write;
}
