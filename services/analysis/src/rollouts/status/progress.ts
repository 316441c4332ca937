// The Progressing condition. Its last update is also the clock of the progress deadline.
import { isCompleted, type RolloutStatus, type RunReference } from "@slipway/resources";
import { bestCondition } from "../../progress/best.ts";
import { isLatestActive } from "../blue-green/readiness.ts";
import { hasPauseRunOut } from "../blue-green/strategy.ts";
import type { Resize } from "../sets/sizing.ts";
import { blueGreenOf, progressDeadlineSecondsOf } from "../spec.ts";
import { areCountsCurrent, currentStep, isAborted, isPromoted, type Update, manualHold } from "../update.ts";
import { zeroHold } from "../zero.ts";
import { aboutToImprove, bestOf, countsNow, improves, stageOf, storedBest } from "./best.ts";
import { conditionOf, type ConditionChange } from "./conditions.ts";

interface ProgressContext {
  readonly isFinished: boolean;
  /** What this pass does to the sets. */
  readonly resizes: readonly Resize[];
}

/** The new Progressing condition, or undefined to keep the stored one. */
export function progressOf(
  update: Update,
  { isFinished, resizes }: ProgressContext,
): ConditionChange | undefined {
  const { rollout, latest, restarted, abortCause, now } = update;
  const stored = rollout.status ?? {};
  const before = conditionOf(stored, "Progressing")?.reason;
  const set = `"${latest.set.metadata.name}"`;
  const renewed = (reason: string, message: string): ConditionChange => ({
    status: "True",
    reason,
    message,
    renew: true,
  });
  const progressing = renewed("ReplicaSetUpdated", `ReplicaSet ${set} is progressing.`);

  if (isAborted(update)) {
    const message = `Rollout aborted update to revision ${latest.number}${abortCause ? `: ${abortCause}` : ""}`;
    return { status: "False", reason: "RolloutAborted", message };
  }
  if (isFinished)
    return {
      status: "True",
      reason: "NewReplicaSetAvailable",
      message: `ReplicaSet ${set} has successfully progressed.`,
      renew: Boolean(restarted),
    };
  if (isOnHold(update)) return { status: "Unknown", reason: "RolloutPaused", message: "Rollout is paused" };
  if (restarted) {
    const isUnused = latest.pods === 0 && (latest.set.metadata.generation ?? 1) === 1;
    return isUnused
      ? renewed("NewReplicaSetCreated", `Created new replica set ${set}`)
      : renewed("FoundNewReplicaSet", `Found new replica set ${set}`);
  }
  if (before === "RolloutPaused")
    return { status: "Unknown", reason: "RolloutResumed", message: "Rollout is resumed" };
  if (before === "RolloutAborted")
    return { status: "Unknown", reason: "RolloutRetry", message: "Retrying Rollout after abort" };
  if (before === "NewReplicaSetAvailable")
    return renewed("ReplicaSetNotAvailable", "Rollout does not have minimum availability");
  if (before === undefined || before === "ReplicaSetCreateError" || isNewStage(update)) return progressing;

  const [best, counts] = [storedBest(update), countsNow(update)];
  const hasTimedOut = before === "ProgressDeadlineExceeded";
  if (isWaiting(update)) return hasTimedOut ? progressing : undefined;
  // The best counts are not stored during a wait, so the deadline starts again after one.
  if (best === undefined ? !hasTimedOut : improves(best, counts)) return progressing;

  const spent = timeSpentBeforeOutage(stored);
  if (spent !== undefined && update.mayAdvance && !hasTimedOut)
    return { ...progressing, updatedAt: now - spent };

  if (now < (deadlineOf(update, stored) ?? Infinity)) return undefined;
  // Nothing stops the deadline while this service is down, so an update that then makes progress gets a new one.
  if (best !== undefined && !hasTimedOut && aboutToImprove(best, update, resizes, counts.old))
    return progressing;
  return {
    status: "False",
    reason: "ProgressDeadlineExceeded",
    message: `ReplicaSet ${set} has timed out progressing.`,
  };
}

/** The BestProgress condition. It exists only while the deadline applies, and is False during an outage. */
export function bestProgressOf(update: Update, { isFinished }: ProgressContext): ConditionChange | undefined {
  if (isAborted(update) || isOnHold(update) || isFinished || isWaiting(update)) return undefined;
  const [best, counts] = [storedBest(update), countsNow(update)];
  const change = bestCondition(best === undefined || isNewStage(update) ? counts : bestOf(best, counts));
  return {
    ...change,
    ...(!update.mayAdvance && { status: "False", reason: "ProgressDeadlineStopped" }),
    renew: change.message !== conditionOf(update.status, "BestProgress")?.message,
  };
}

/**
 * How long the clock had run when an outage stopped it, if one has. It goes on from there and not from zero, so that
 * brief outages cannot put off the deadline for ever.
 */
function timeSpentBeforeOutage(status: RolloutStatus): number | undefined {
  const [best, progress] = [conditionOf(status, "BestProgress"), conditionOf(status, "Progressing")];
  if (best?.status !== "False" || progress === undefined) return undefined;
  return Math.max(Date.parse(best.lastTransitionTime) - Date.parse(progress.lastUpdateTime), 0);
}

/** When the update times out, renewed by the condition in `status`. Undefined while it is not expected to move. */
export function deadlineOf(update: Update, status: RolloutStatus): number | undefined {
  const condition = conditionOf(status, "Progressing");
  const isOutage = !update.mayAdvance || !areCountsCurrent(update);
  if (condition === undefined || isOutage || isWaiting(update)) return undefined;
  if (["NewReplicaSetAvailable", "RolloutPaused", "RolloutAborted"].includes(condition.reason))
    return undefined;
  // The stored time is rounded down to the second.
  return Date.parse(condition.lastUpdateTime) + (progressDeadlineSecondsOf(update.rollout) + 1) * 1000;
}

/** Blue-green keeps a timed pause's condition after it has run out, while the update waits for pods. */
function isOnHold(update: Update): boolean {
  const pauses = update.status.pauseConditions ?? [];
  return (
    (manualHold(update) ?? zeroHold(update)) !== undefined ||
    pauses.some(({ reason }) => reason !== "BlueGreenPause" || !hasPauseRunOut(update))
  );
}

/** Whether the deadline starts again: in a new stage of the update, or after the spec was invalid. */
function isNewStage({ rollout, status, restarted }: Update): boolean {
  const stored = rollout.status ?? {};
  return (
    restarted === true ||
    stageOf(stored) !== stageOf(status) ||
    conditionOf(stored, "InvalidSpec") !== undefined
  );
}

/** Whether the update waits for something that has a time limit of its own. Each counts only in its own phase. */
function isWaiting(update: Update): boolean {
  const { rollout, status, replicas, latest, others } = update;
  const isRunning = (run: RunReference | undefined): boolean => run !== undefined && !isCompleted(run.status);
  if (isPromoted(update)) {
    const retiring = others.filter(({ size }) => size > 0);
    return (
      latest.available >= replicas &&
      retiring.length > 0 &&
      retiring.every(({ deadline }) => deadline !== undefined)
    );
  }
  if (update.awaitsPods) return false;
  if (blueGreenOf(rollout)) {
    const { prePromotionAnalysisRunStatus: pre, postPromotionAnalysisRunStatus: post } =
      status.blueGreen ?? {};
    return isRunning(isLatestActive(update) ? post : pre);
  }
  const step = currentStep(update);
  if (step === undefined) return update.awaitsEvidence === true && latest.available >= replicas;
  return (step.analysis ?? step.experiment) !== undefined;
}
