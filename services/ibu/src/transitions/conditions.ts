// The conditions of an ImageBasedUpgrade. Their order matters: `kubectl get` shows the last one.
// The init monitor loads this folder on the host, so it must not import the rest of `@slipway/resources`.
import type { IbuStage } from "@slipway/resources";
import { findCondition } from "@slipway/resources/conditions";

/** `withConditions` adds the transition time. */
interface Condition {
  readonly type: string;
  readonly status: "True" | "False" | "Unknown";
  readonly reason: string;
  readonly message: string;
  readonly observedGeneration?: number | undefined;
}

export type Conditions = readonly Condition[];
export type WorkStage = Exclude<IbuStage, "Idle">;

const CLEANUP_STATES = ["Aborting", "AbortFailed", "Finalizing", "FinalizeFailed"] as const;
export type CleanupState = (typeof CLEANUP_STATES)[number];

export const IN_PROGRESS = "In progress";
export const INVALID_TRANSITION = "InvalidTransition";

export const RESET: Conditions = [{ type: "Idle", status: "True", reason: "Idle", message: "Idle" }];

export function progressType(stage: IbuStage): string {
  return stage === "Idle" ? "Idle" : `${stage}InProgress`;
}

export function completionType(stage: IbuStage): string {
  return stage === "Idle" ? "Idle" : `${stage}Completed`;
}

export function isCompleted(conditions: Conditions, stage: IbuStage): boolean {
  return findCondition(conditions, completionType(stage))?.status === "True";
}

export function isFailed(conditions: Conditions, stage: WorkStage): boolean {
  return findCondition(conditions, completionType(stage))?.status === "False";
}

export function isInProgress(conditions: Conditions, stage: IbuStage): boolean {
  if (stage === "Idle") return cleanupStateOf(conditions) !== undefined;
  return findCondition(conditions, progressType(stage))?.status === "True";
}

/** How far an abort or a finalize has come, if one is under way. */
export function cleanupStateOf(conditions: Conditions): CleanupState | undefined {
  const idle = findCondition(conditions, "Idle");
  return idle?.status === "False" ? CLEANUP_STATES.find((reason) => reason === idle.reason) : undefined;
}

export function running(conditions: Conditions, stage: WorkStage, message = IN_PROGRESS): Conditions {
  return set(conditions, progressType(stage), "True", "InProgress", message);
}

export function completed(conditions: Conditions, stage: WorkStage, text?: string): Conditions {
  const message = `${stage} completed`;
  const ended = set(conditions, progressType(stage), "False", "Completed", message);
  return set(ended, completionType(stage), "True", "Completed", text ?? message);
}

export function failed(conditions: Conditions, stage: WorkStage, cause: string, text?: string): Conditions {
  const marked = set(conditions, completionType(stage), "False", "Failed", text ?? `${stage} failed`);
  return set(marked, progressType(stage), "False", "Failed", cause);
}

export function notIdle(
  conditions: Conditions,
  reason: CleanupState | "InProgress",
  message: string,
): Conditions {
  return set(conditions, "Idle", "False", reason, message);
}

export function rejected(conditions: Conditions, stage: IbuStage, message: string): Conditions {
  return set(conditions, progressType(stage), "False", INVALID_TRANSITION, message);
}

/** A condition goes last when its status changes, and Idle goes last on any change. */
function set(
  conditions: Conditions,
  type: string,
  status: Condition["status"],
  reason: string,
  message: string,
): Conditions {
  const old = findCondition(conditions, type);
  const others = conditions.filter((each) => each !== old);
  if (old?.status !== status) return [...others, { type, status, reason, message }];
  const updated = { ...old, reason, message };
  return type === "Idle" ? [...others, updated] : conditions.map((each) => (each === old ? updated : each));
}
