// During scaling, most status changes only report pod counts. A busy replica defers those writes.
import type { Rate } from "@slipway/async";
import { sameJson } from "@slipway/kube";
import type { RolloutStatus } from "@slipway/resources";
import { BEST_PROGRESS } from "../../progress/best.ts";
import { earliest, type Plan } from "../observed.ts";
import { conditionOf } from "./conditions.ts";

/** Enough for a few updates at once to report every pod. */
export const PROGRESS_WRITE_RATE: Rate = { perSecond: 2, burst: 30 };

/** Progress that is written late starts the progress deadline late, so the wait is a small part of that. */
const MAX_DELAY = { ms: 15_000, partOfDeadline: 0.05 };
const MOVING = new Set(["NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated"]);

/** The time until which this change may be deferred. Undefined if it reports more than progress. */
export function mayWaitUntil(
  stored: RolloutStatus,
  wanted: RolloutStatus,
  deadlineSeconds: number,
): number | undefined {
  if (!isMoving(stored) || !isMoving(wanted)) return undefined;
  if (!sameJson(withoutProgress(stored), withoutProgress(wanted))) return undefined;
  const writtenAt = Date.parse(conditionOf(stored, "Progressing")?.lastUpdateTime ?? "");
  return writtenAt + Math.min(MAX_DELAY.ms, deadlineSeconds * 1000 * MAX_DELAY.partOfDeadline);
}

/** Leaves out the writes that may still wait, and wakes when the first of them is due. */
export function withoutProgressWrites(plan: Plan, now: number): Plan {
  const deferred = plan.effects.filter(({ mayWaitUntil = now }) => mayWaitUntil > now);
  return {
    ...plan,
    effects: plan.effects.filter((effect) => !deferred.includes(effect)),
    wakeAt: earliest(plan.wakeAt, ...deferred.map((effect) => effect.mayWaitUntil)),
  };
}

function isMoving(status: RolloutStatus): boolean {
  return status.phase === "Progressing" && MOVING.has(conditionOf(status, "Progressing")?.reason ?? "");
}

function withoutProgress(status: RolloutStatus): object {
  return {
    ...status,
    replicas: 0,
    updatedReplicas: 0,
    readyReplicas: 0,
    availableReplicas: 0,
    HPAReplicas: 0,
    selector: "",
    message: "",
    conditions: status.conditions?.filter(
      ({ type }) => !["Progressing", "Available", BEST_PROGRESS].includes(type),
    ),
  };
}
