import { patch } from "@slipway/cluster/writes";
import {
  controllerOf,
  controllerReference,
  isControlledBy,
  isDeleting,
  type LabelSelector,
  ReplicaSet,
  type Rollout,
  selects,
} from "@slipway/resources";
import { replicaSetName } from "@slipway/resources/generated-names";
import type { Effect, Observed } from "../observed.ts";
import { hashOf } from "./revision.ts";

export function ownSetsIn({ rollout, replicaSets }: Pick<Observed, "rollout" | "replicaSets">): ReplicaSet[] {
  return replicaSets.filter((set) => isControlledBy(set, rollout) && !isDeleting(set));
}

/** Adopts ownerless sets. None is ever released: after a change of selector, the old sets are still those that serve. */
export function claimSets(sets: readonly ReplicaSet[], rollout: Rollout, selector: LabelSelector): Effect[] {
  return sets
    .filter((set) => controllerOf(set) === undefined && !isDeleting(set) && belongsTo(set, rollout, selector))
    .map((set) => {
      const others = set.metadata.ownerReferences?.filter(({ uid }) => uid !== rollout.metadata.uid) ?? [];
      const ownerReferences = [...others, controllerReference(rollout)];
      return { action: patch(ReplicaSet, set, { metadata: { ownerReferences } }) };
    });
}

/** Whether an ownerless set matches the selector, or was made by a Rollout of this name under another selector. */
export function belongsTo(set: ReplicaSet, rollout: Rollout, selector: LabelSelector | undefined): boolean {
  return (
    set.metadata.name === replicaSetName(rollout.metadata.name, hashOf(set)) ||
    (selector !== undefined && selects(selector, set.metadata.labels))
  );
}
