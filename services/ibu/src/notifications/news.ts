import type { Event } from "@slipway/kube";
import type { ImageBasedUpgrade } from "@slipway/resources";
import {
  cleaningOf,
  conditionOf,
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

/** What subscribers hear of one write to the status. */
export function newsBetween(before: Conditions, object: ImageBasedUpgrade): Event[] {
  const after = conditionsOf(object);
  const news = STAGES.flatMap((stage) => {
    if (isCompleted(after, stage) && !isCompleted(before, stage))
      return stage === "Rollback"
        ? [notice(object, "UpgradeRolledBack", "rolled back")]
        : [notice(object, "UpgradeStageCompleted", `${stage} completed`)];
    // Asking for a rollback marks the Upgrade as failed, though nothing went wrong with it.
    const isCalledOff = stage === "Upgrade" && isInProgress(after, "Rollback");
    return isFailed(after, stage) && !isFailed(before, stage) && !isCalledOff
      ? [notice(object, "UpgradeFailed", `${stage} failed: ${causeOf(after, progressType(stage))}`)]
      : [];
  });

  const cleaning = cleaningOf(after);
  return cleaning?.endsWith("Failed") && cleaning !== cleaningOf(before)
    ? [...news, notice(object, "UpgradeFailed", `cleaning up failed: ${causeOf(after, "Idle")}`)]
    : news;
}

/** An object that is restored after a reboot brings only history, unless the node came back unasked. */
export function newsAfterReboot(object: ImageBasedUpgrade): Event[] {
  const conditions = conditionsOf(object);
  if (!isFailed(conditions, "Upgrade") || isInProgress(conditions, "Rollback")) return [];
  const cause = causeOf(conditions, progressType("Upgrade"));
  return [
    notice(object, "UpgradeFailed", `Upgrade failed: ${cause}`),
    notice(object, "UpgradeRolledBack", `rolled back automatically: ${cause}`),
  ];
}

function causeOf(conditions: Conditions, type: string): string {
  return conditionOf(conditions, type)?.message ?? "";
}

function notice({ spec }: ImageBasedUpgrade, reason: (typeof REASONS)[number], what: string): Event {
  const version = spec?.seedImageRef?.version;
  return {
    type: reason === "UpgradeStageCompleted" ? "Normal" : "Warning",
    reason,
    message: `Node upgrade${version ? ` to ${version}` : ""}: ${what}`,
  };
}
