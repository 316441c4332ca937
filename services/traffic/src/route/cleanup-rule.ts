import type { Write } from "@slipway/cluster/writes";
import type { Kind, KubeObject, Rollout } from "@slipway/resources";

/** How to undo a Rollout's changes to an object in its namespace, once the Rollout is deleted or stops naming it. */
export interface CleanupRule<T extends KubeObject = KubeObject> {
  readonly kind: Kind<T>;
  /** The names of the objects that a Rollout still uses. */
  namedBy(rollout: Rollout): string[];
  /** The names of the Rollouts that have changed this object. */
  managersOf(object: T): string[];
  release(object: T, rollout: string): Write;
}
