import { timestamp, type UpdateDuration } from "@slipway/resources";
import { createdAt } from "../sets/revision.ts";
import { blueGreenOf } from "../spec.ts";
import { currentStep, isAborted, isPromoted, revisionsOf, type Update, manualHold } from "../update.ts";

/** How long the update has taken, how much of that it waited for a person, and how it ended. */
export function durationOf(update: Update): UpdateDuration | undefined {
  const { status, latest, replicas, now } = update;
  const duration = isNewAttempt(update) ? { rolloutStartedAt: timestamp(now) } : status.duration;
  if (duration === undefined || duration.finishedAt !== undefined) return duration;

  // The outcome can be known before the pods are there, as in a first deploy.
  const completionStatus = outcomeOf(update, duration);
  const isOver = isAborted(update) || (isPromoted(update) && latest.available >= replicas);
  const { rolloutStartedAt, manualPauseStartedAt: since, totalManualPauseDurationSeconds: total } = duration;
  if (!isOver && awaitsPerson(update))
    return { ...duration, completionStatus, manualPauseStartedAt: since ?? timestamp(now) };

  const secondsSince = (time: string): number => Math.max(Math.floor((now - Date.parse(time)) / 1000), 0);
  return {
    rolloutStartedAt,
    totalManualPauseDurationSeconds: since === undefined ? total : (total ?? 0) + secondsSince(since),
    completionStatus,
    ...(isOver && { finishedAt: timestamp(now) }),
  };
}

/** Going back to an earlier revision in mid-update is how that attempt ends, and no attempt of its own. */
function isNewAttempt(update: Update): boolean {
  const { currentPodHash, stableRS, abortedAt, duration } = update.rollout.status ?? {};
  const isOpen = duration !== undefined && duration.finishedAt === undefined;
  if (currentPodHash !== update.status.currentPodHash) return !(isOpen && isRollback(update));
  return stableRS !== currentPodHash && (update.restarted || (abortedAt !== undefined && !isAborted(update)));
}

function isRollback(update: Update): boolean {
  const stable = revisionsOf(update).find(({ hash }) => hash === update.rollout.status?.stableRS);
  return stable !== undefined && (stable === update.latest || createdAt(update.latest) < createdAt(stable));
}

function outcomeOf(update: Update, duration: UpdateDuration): string | undefined {
  const { promotedBy, rollout, status } = update;
  if (isAborted(update)) return "Aborted";
  if (!isPromoted(update)) return undefined;
  if (promotedBy === undefined)
    return rollout.status?.currentPodHash === status.currentPodHash
      ? (duration.completionStatus ?? "Promoted")
      : "FastRolledBack";
  if (promotedBy === "Full promotion requested") return "FastPromoted";
  if (promotedBy === "Rollback within window" || promotedBy === "Fast rollback") return "FastRolledBack";
  return isRollback(update) ? "RolledBack" : "Promoted";
}

function awaitsPerson(update: Update): boolean {
  const { rollout, status } = update;
  const isTimed = blueGreenOf(rollout)
    ? blueGreenOf(rollout)?.autoPromotionEnabled !== false
    : currentStep(update)?.pause?.duration !== undefined;
  return (
    manualHold(update) !== undefined ||
    (status.pauseConditions ?? []).some(({ reason }) => reason.startsWith("Inconclusive") || !isTimed)
  );
}
