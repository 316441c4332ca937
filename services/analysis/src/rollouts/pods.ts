// When a plan needs the pods themselves. Most go by the ReplicaSets' status, since pods are neither watched nor cached.
import {
  isControlledBy,
  isPodActive,
  Pod,
  ReplicaSet,
  Rollout,
  type RolloutStatus,
} from "@slipway/resources";
import { earliest, type Effect, type Observed, type Plan } from "./observed.ts";
import { isRestartDue } from "./restart/index.ts";
import { isSelectionInDoubt } from "./selection.ts";
import { mayHavePods } from "./sets/revision.ts";
import { mayHaveStrays } from "./sets/stable.ts";
import { isRoutedByLabel } from "./sets/traffic-label.ts";
import { mayNeedRelabelling } from "./sets/writes.ts";
import { blueGreenOf } from "./spec.ts";
import { conditionOf } from "./status/conditions.ts";

/** No event reports a change to a pod, so a plan that has changed one, or waits for one, runs again by the clock. */
const RECHECK_MS = { afterWrite: 100, waiting: 5000 };

export function needsPods(observed: Observed, now: number): boolean {
  return (
    observed.pods === undefined &&
    (mayHaveStrays(observed) ||
      isRestartDue(observed.rollout, now) ||
      observed.replicaSets.some(
        (set) => mayNeedRelabelling(set) || (isRoutedByLabel(set) && mayHavePods(set)),
      ) ||
      isSelectionInDoubt(observed))
  );
}

/** Whether the pods that the bus has, which are those with the traffic label, leave none that a plan could need. */
export function areAllPods(
  pods: readonly Pod[],
  observed: Pick<Observed, "rollout" | "replicaSets">,
): boolean {
  const active = pods.filter(isPodActive);
  const isWhole = (set: ReplicaSet): boolean =>
    active.filter((pod) => isControlledBy(pod, set)).length >=
    Math.max(set.spec.replicas, set.status?.replicas ?? 0);
  return !mayHaveStrays(observed) && observed.replicaSets.every(isWhole);
}

/** Replaces a plan that was made without pods that it needs, by one that reads them. */
export function withPods(next: Plan, observed: Observed, now: number): Plan {
  const isNeeded = needsPods(observed, now);
  if (!isNeeded && !reliesOnCounts(next, observed))
    return { ...next, wakeAt: earliest(next.wakeAt, recheckAt(next, observed, now)) };
  const end = next.effects.findIndex((effect) => !goesAhead(effect, next, observed));
  const effects = end === -1 ? next.effects : next.effects.slice(0, end);
  // A list that only checks the counts can do no more than lower them, so it need not be consistent.
  const read = { action: { verb: "readPods", mayLag: !isNeeded }, writes: false } as const;
  // With `irreversible`, the driver confirms first, and so the pods are read once and not twice.
  return {
    ...next,
    effects: effects.length > 0 ? effects : [read],
  };
}

/**
 * A set's status lags its pods, without limit while the ReplicaSet controller is behind. So they are looked at before a
 * gate is passed, requests move, or a set gives up pods because another has enough.
 */
function reliesOnCounts({ effects, irreversible }: Plan, { rollout, replicaSets, pods }: Observed): boolean {
  if (pods !== undefined || !rollout.status?.stableRS) return false;
  const serving = replicaSets.filter(mayHavePods);
  if (serving.length === 0) return false;
  return effects.some(({ action }) => {
    if (action.verb === "route")
      return irreversible || (rollout.status?.abort && action.wanted.weights?.canary.weight);
    // A blue-green run starts when the set that it measures is ready.
    if (action.verb === "create") return irreversible && blueGreenOf(rollout) !== undefined;
    return (irreversible && advances(action)) || (serving.length > 1 && growthBy(action) < 0);
  });
}

function advances(action: Effect["action"]): boolean {
  if (action.verb !== "patch" || action.kind !== Rollout) return false;
  const { currentStepIndex, stableRS, blueGreen } = (action.patch["status"] ?? {}) as RolloutStatus;
  return [currentStepIndex, stableRS, blueGreen?.scaleUpPreviewCheckPoint].some(Boolean);
}

function growthBy(action: Effect["action"]): number {
  if (action.verb !== "patch" || action.kind !== ReplicaSet) return 0;
  const { replicas: size } = (action.object as ReplicaSet).spec;
  const { replicas = size } = (action.patch["spec"] ?? {}) as { replicas?: number };
  return replicas - size;
}

/** What no pod has a say in, and what an abort must not wait for: it is stored, takes traffic back, and adds pods. */
function goesAhead({ action, plansOn }: Effect, { irreversible }: Plan, observed: Observed): boolean {
  if (action.verb === "create") return action.kind === ReplicaSet;
  if (action.verb === "patch" && action.kind === Rollout && action.subresource === undefined) return true;
  if (mayHaveStrays(observed)) return false;
  if (plansOn) return true;

  const { abort, promoteFull } = observed.rollout.status ?? {};
  if (!abort || promoteFull) return false;
  if (action.verb === "route") return !irreversible && !action.wanted.weights?.canary.weight;
  return growthBy(action) > 0;
}

function recheckAt({ effects }: Plan, { rollout, pods }: Observed, now: number): number | undefined {
  if (pods === undefined) return undefined;
  if (
    effects.some(({ action }) => action.verb === "evict" || (action.verb === "patch" && action.kind === Pod))
  )
    return now + RECHECK_MS.afterWrite;
  const isWaiting =
    isRestartDue(rollout, now) || conditionOf(rollout.status ?? {}, "InvalidSpec") !== undefined;
  return isWaiting ? now + RECHECK_MS.waiting : undefined;
}
