import {
  type Condition,
  findCondition,
  type RolloutStatus,
  setCondition,
  timestamp,
} from "@slipway/resources";

type ConditionType =
  | "Available"
  | "BestProgress"
  | "Completed"
  | "Healthy"
  | "InvalidSpec"
  | "Paused"
  | "Progressing"
  | "ReplicaFailure"
  | "RestartBlocked"
  | "RouteOverwritten"
  | "ScaledToZero";

export interface ConditionChange {
  readonly status: "True" | "False" | "Unknown";
  readonly reason: string;
  readonly message: string;
  /** Rewrites the condition even if its status and reason are unchanged. */
  readonly renew?: boolean;
  /** Its `lastUpdateTime`, if that is not now. */
  readonly updatedAt?: number;
}

export function conditionOf({ conditions }: RolloutStatus, type: ConditionType): Condition | undefined {
  return findCondition(conditions, type);
}

/** Sets conditions, or with undefined removes them. One whose status and reason are unchanged is left as it is. */
export function withConditions(
  status: RolloutStatus,
  changes: Partial<Record<ConditionType, ConditionChange | undefined>>,
  now: number,
): RolloutStatus {
  const conditions = Object.entries(changes).reduce((stored, [type, change]) => {
    if (change === undefined) return stored.filter((condition) => condition.type !== type);
    const { renew, updatedAt = now, ...wanted } = change;
    return setCondition(stored, { type, ...wanted, lastUpdateTime: timestamp(updatedAt) }, now, {
      rewrite: renew ? "always" : "onNewReason",
    });
  }, status.conditions ?? []);
  return { ...status, conditions };
}

export function truth(holds: boolean): "True" | "False" {
  return holds ? "True" : "False";
}
