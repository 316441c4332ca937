import type { Event } from "@slipway/kube";
import { findCondition, type ImageBasedUpgrade } from "@slipway/resources";
import {
  cleanupStateOf,
  type Conditions,
  isCompleted,
  isFailed,
  isInProgress,
  progressType,
  type WorkStage,
} from "../transitions/conditions.ts";
import { conditionsOf } from "../transitions/status.ts";

export const REASONS = ["UpgradeStageCompleted", "UpgradeFailed", "UpgradeRolledBack"] as const;

const STAGES: readonly WorkStage[] = ["Prep", "Upgrade", "Rollback"];

/** The notifications for one status write. */
export function eventsBetween(before: Conditions, object: ImageBasedUpgrade): Event[] {
  const after = conditionsOf(object);
  const events = STAGES.flatMap((stage) => {
    if (isCompleted(after, stage) && !isCompleted(before, stage))
      return stage === "Rollback"
        ? [upgradeEvent(object, "UpgradeRolledBack", "rolled back")]
        : [upgradeEvent(object, "UpgradeStageCompleted", `${stage} completed`)];
    // Asking for a rollback marks the Upgrade as failed, though nothing went wrong with it.
    const isRollbackRequested = stage === "Upgrade" && isInProgress(after, "Rollback");
    return isFailed(after, stage) && !isFailed(before, stage) && !isRollbackRequested
      ? [upgradeEvent(object, "UpgradeFailed", `${stage} failed: ${causeOf(after, progressType(stage))}`)]
      : [];
  });

  const cleanup = cleanupStateOf(after);
  return cleanup?.endsWith("Failed") && cleanup !== cleanupStateOf(before)
    ? [...events, upgradeEvent(object, "UpgradeFailed", `cleaning up failed: ${causeOf(after, "Idle")}`)]
    : events;
}

/** Restoring the object after a reboot notifies nobody, unless the node rolled back by itself. */
export function eventsAfterReboot(object: ImageBasedUpgrade): Event[] {
  const conditions = conditionsOf(object);
  if (!isFailed(conditions, "Upgrade") || isInProgress(conditions, "Rollback")) return [];
  const cause = causeOf(conditions, progressType("Upgrade"));
  return [
    upgradeEvent(object, "UpgradeFailed", `Upgrade failed: ${cause}`),
    upgradeEvent(object, "UpgradeRolledBack", `rolled back automatically: ${cause}`),
  ];
}

function causeOf(conditions: Conditions, type: string): string {
  return findCondition(conditions, type)?.message ?? "";
}

function upgradeEvent({ spec }: ImageBasedUpgrade, reason: (typeof REASONS)[number], what: string): Event {
  const version = spec?.seedImageRef?.version;
  return {
    type: reason === "UpgradeStageCompleted" ? "Normal" : "Warning",
    reason,
    message: `Node upgrade${version ? ` to ${version}` : ""}: ${what}`,
  };
}
