import type { IbuStage, ImageBasedUpgrade } from "@slipway/resources";
import { replaceConditions } from "@slipway/resources/conditions";
import { completionType, type Conditions, failed, progressType } from "./conditions.ts";
import { validNextStages } from "./machine.ts";

export function desiredStage({ spec }: ImageBasedUpgrade): IbuStage {
  return spec?.stage ?? "Idle";
}

export function conditionsOf({ status }: ImageBasedUpgrade): Conditions {
  return status?.conditions ?? [];
}

/** The object with these conditions, and with the status fields that follow from them. */
export function withConditions(
  object: ImageBasedUpgrade,
  conditions: Conditions,
  afterPivot: boolean,
  now: number,
): ImageBasedUpgrade {
  const { generation: observedGeneration = 1 } = object.metadata;
  const desired = desiredStage(object);
  const { validNextStages: _, ...status } = object.status ?? {};
  const next = validNextStages(conditions, afterPivot);
  const ofDesiredStage = [progressType(desired), completionType(desired)];
  const wanted = conditions.map((condition) =>
    ofDesiredStage.includes(condition.type) ? { ...condition, observedGeneration } : condition,
  );
  return {
    ...object,
    status: {
      ...status,
      observedGeneration,
      conditions: replaceConditions(status.conditions, wanted, now),
      ...(next.length > 0 && { validNextStages: next }),
    },
  };
}

/** The object as the old stateroot restores it after a rollback that no user requested. */
export function markUpgradeFailed(object: ImageBasedUpgrade, cause: string, now: number): ImageBasedUpgrade {
  return withConditions(object, failed(conditionsOf(object), "Upgrade", cause), false, now);
}
