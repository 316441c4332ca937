// While pods come and go, most changes to a status say only how many there are.
import { sameJson } from "@slipway/kube";
import type { RolloutStatus } from "@slipway/resources";
import { BEST_PROGRESS } from "../../progress/best.ts";
import { conditionOf } from "./conditions.ts";

/** Progress that is written late starts the progress deadline late, so the wait is a small part of that. */
const PATIENCE = { ms: 15_000, partOfDeadline: 0.05 };
const MOVING = new Set(["NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated"]);

/** Until when a busy replica may leave this change unwritten. Undefined if it says more than how far the pods are. */
export function mayWaitUntil(
  stored: RolloutStatus,
  wanted: RolloutStatus,
  deadlineSeconds: number,
): number | undefined {
  if (!isMoving(stored) || !isMoving(wanted)) return undefined;
  if (!sameJson(withoutProgress(stored), withoutProgress(wanted))) return undefined;
  const writtenAt = Date.parse(conditionOf(stored, "Progressing")?.lastUpdateTime ?? "");
  return writtenAt + Math.min(PATIENCE.ms, deadlineSeconds * 1000 * PATIENCE.partOfDeadline);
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
    message: "",
    conditions: status.conditions?.filter(
      ({ type }) => !["Progressing", "Available", BEST_PROGRESS].includes(type),
    ),
  };
}
