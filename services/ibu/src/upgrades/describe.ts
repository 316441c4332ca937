import type { Outcome, Upgrade } from "@slipway/api/ibu";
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
import { lastOutcomeOf } from "./annotations.ts";
import { summaryOf } from "./outcome.ts";

type OfHost = "bootedStateroot" | "precache" | "runningVersion" | "keptData" | "rebootExpected";

/** Without an object, every field is empty. */
export function describe(object: ImageBasedUpgrade | undefined): Omit<Upgrade, "inactiveReason" | OfHost> {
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
    lastOutcome: describeOutcome(object),
  };
}

function describeOutcome(object: ImageBasedUpgrade | undefined): Outcome | undefined {
  const outcome = lastOutcomeOf(object);
  if (outcome === undefined) return undefined;
  const { result, from, to, cause = "", endedAt } = outcome;
  return {
    result,
    fromVersion: from,
    toVersion: to,
    cause,
    endedAt: dateOf(endedAt),
    summary: summaryOf(outcome),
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
