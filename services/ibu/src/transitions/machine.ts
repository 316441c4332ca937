// Which stage may follow which. `afterPivot` means that the node is booted into the upgrade's target.
import type { IbuStage } from "@slipway/resources";
import { findCondition } from "@slipway/resources/conditions";
import {
  notIdle,
  type Conditions,
  failed,
  IN_PROGRESS,
  isCompleted,
  isFailed,
  isInProgress,
  INVALID_TRANSITION,
  rejected,
  RESET,
  running,
} from "./conditions.ts";

export interface Transition {
  readonly accepted: boolean;
  readonly conditions: Conditions;
}

export function runningStage(conditions: Conditions): IbuStage | undefined {
  return (["Idle", "Prep", "Upgrade", "Rollback"] as const).find((stage) => isInProgress(conditions, stage));
}

export function validNextStages(conditions: Conditions, afterPivot: boolean): IbuStage[] {
  const stage = runningStage(conditions);
  if (stage === "Idle" || stage === "Rollback" || isFailed(conditions, "Rollback")) return [];
  if (stage === "Prep" || isFailed(conditions, "Prep")) return ["Idle"];
  if (stage === "Upgrade" || isFailed(conditions, "Upgrade")) return [afterPivot ? "Rollback" : "Idle"];
  if (isCompleted(conditions, "Rollback")) return ["Idle"];
  if (isCompleted(conditions, "Upgrade")) return ["Idle", "Rollback"];
  if (isCompleted(conditions, "Prep")) return ["Idle", "Upgrade"];
  if (isCompleted(conditions, "Idle")) return ["Prep"];
  return findCondition(conditions, "Idle") === undefined ? ["Idle"] : [];
}

/** A stage that has failed does not count as requested, so it never retries by itself. */
export function isRequested(conditions: Conditions, desired: IbuStage): boolean {
  if (isCompleted(conditions, desired) || isInProgress(conditions, desired)) return false;
  return desired === "Idle" || !isFailed(conditions, desired);
}

/** Whether going to Idle would abort or finalize the upgrade. */
export function idleKind(conditions: Conditions, afterPivot: boolean): "Aborting" | "Finalizing" | undefined {
  if (isCompleted(conditions, "Upgrade") || isCompleted(conditions, "Rollback")) return "Finalizing";
  const rollback = findCondition(conditions, "RollbackInProgress");
  const isRollingBack = rollback !== undefined && rollback.reason !== INVALID_TRANSITION;
  const isBusy = findCondition(conditions, "Idle")?.status === "False";
  return isBusy && !afterPivot && !isRollingBack ? "Aborting" : undefined;
}

/** Accepts or rejects a request for a stage. */
export function transition(conditions: Conditions, desired: IbuStage, afterPivot: boolean): Transition {
  return validNextStages(conditions, afterPivot).includes(desired)
    ? { accepted: true, conditions: enter(withoutRejections(conditions), desired, afterPivot) }
    : {
        accepted: false,
        conditions: rejected(conditions, desired, rejectionMessage(conditions, desired, afterPivot)),
      };
}

function enter(conditions: Conditions, stage: IbuStage, afterPivot: boolean): Conditions {
  switch (stage) {
    case "Prep":
      return running(notIdle(conditions, "InProgress", IN_PROGRESS), stage);
    case "Upgrade":
      return running(conditions, stage);
    case "Rollback":
      return running(failed(conditions, "Upgrade", "Rollback requested", "Rollback requested"), stage);
    case "Idle": {
      const kind = idleKind(conditions, afterPivot);
      if (kind !== undefined) return notIdle(conditions, kind, kind);
      return findCondition(conditions, "Idle") === undefined ? RESET : conditions;
    }
  }
}

function withoutRejections(conditions: Conditions): Conditions {
  const kept = conditions.filter(({ type, reason }) => type === "Idle" || reason !== INVALID_TRANSITION);
  return findCondition(kept, "Idle")?.reason === INVALID_TRANSITION
    ? notIdle(kept, "InProgress", IN_PROGRESS)
    : kept;
}

function rejectionMessage(conditions: Conditions, desired: IbuStage, afterPivot: boolean): string {
  if (desired === "Rollback") return "Upgrade not started or already finalized";
  if (desired !== "Idle") return "Previous stage not succeeded";
  if (isFailed(conditions, "Rollback")) return "Transition to Idle not allowed - Rollback failed";
  if (!afterPivot) return "Abort or finalize not allowed";
  return isInProgress(conditions, "Rollback")
    ? "Transition to Idle not allowed - Rollback is in progress"
    : "Transition to Idle not allowed - Rollback first";
}
