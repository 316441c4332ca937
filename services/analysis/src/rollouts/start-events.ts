// An update is announced with the write that gives its ReplicaSet a new revision number. That write happens once, and
// before any pod moves.
import type { Event } from "@slipway/kube";
import { keyOf, type Rollout } from "@slipway/resources";
import { normal } from "./observed.ts";
import { canaryOf } from "./spec.ts";

/** Argo Rollouts' Events, in its order. `created` is the Event of the set's creation, if it is new. */
export function startEvents(
  rollout: Rollout,
  { number, hash }: { readonly number: number; readonly hash: string },
  created?: Event,
): Event[] {
  const { currentPodHash, stableRS } = rollout.status ?? {};
  // The set was deleted, and is only being replaced.
  if (created && hash === currentPodHash) return [created];

  const isFirst = !currentPodHash;
  const wasCompleted = isFirst ? canaryOf(rollout) !== undefined : stableRS === currentPodHash;
  const added = normal(
    "RolloutAddedToInformer",
    `Rollout ${keyOf(rollout.metadata)} is new to the controller`,
  );
  const started = `Rollout not completed, started update to revision ${number} (${hash})`;
  return [
    ...(isFirst ? [added] : []),
    normal("RolloutUpdated", `Rollout updated to revision ${number}`),
    ...(created ? [created] : []),
    ...(wasCompleted && hash !== stableRS ? [normal("RolloutNotCompleted", started)] : []),
  ];
}
