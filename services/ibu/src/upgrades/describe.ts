import type { Upgrade } from "@slipway/api/ibu";
import { findCondition, type IbuHistoryEntry, type ImageBasedUpgrade } from "@slipway/resources";
import {
  cleanupStateOf,
  completionType,
  conditionsOf,
  desiredStage,
  isCompleted,
  isFailed,
  progressType,
  INVALID_TRANSITION,
} from "../transitions/index.ts";

/** Without an object, every field is empty. */
export function describe(
  object: ImageBasedUpgrade | undefined,
): Omit<Upgrade, "inactiveReason" | "bootedStateroot" | "precache"> {
  const { spec, status } = object ?? {};
  return {
    stage: object ? desiredStage(object) : "",
    ...(object ? stateOf(object) : { state: "", message: "" }),
    version: spec?.seedImageRef?.version ?? "",
    image: spec?.seedImageRef?.image ?? "",
    validNextStages: [...(status?.validNextStages ?? [])],
    conditions: (status?.conditions ?? []).map(({ type, status, reason, message }) => ({
      type,
      status,
      reason,
      message,
    })),
    history: (status?.history ?? []).map(({ stage = "", phases = [], ...span }) => ({
      name: stage,
      ...timesOf(span),
      phases: phases.map(({ phase = "", ...its }) => ({ name: phase, ...timesOf(its), phases: [] })),
    })),
    rollbackExpiresAt: dateOf(status?.rollbackAvailabilityExpiration),
  };
}

function stateOf(object: ImageBasedUpgrade): Pick<Upgrade, "state" | "message"> {
  const [conditions, stage] = [conditionsOf(object), desiredStage(object)];
  if (object.status?.observedGeneration !== object.metadata.generation)
    return { state: "Pending", message: "" };
  if (isCompleted(conditions, stage))
    return { state: "Succeeded", message: findCondition(conditions, completionType(stage))?.message ?? "" };
  const { reason, message = "" } = findCondition(conditions, progressType(stage)) ?? {};
  const hasFailed =
    stage === "Idle" ? cleanupStateOf(conditions)?.endsWith("Failed") : isFailed(conditions, stage);
  return { state: reason === INVALID_TRANSITION ? "Refused" : hasFailed ? "Failed" : "Running", message };
}

function timesOf({
  startTime,
  completionTime,
}: IbuHistoryEntry): Record<"startedAt" | "completedAt", Date | undefined> {
  return { startedAt: dateOf(startTime), completedAt: dateOf(completionTime) };
}

function dateOf(time: string | undefined): Date | undefined {
  return time ? new Date(time) : undefined;
}
