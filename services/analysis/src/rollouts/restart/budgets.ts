// Tells of the PodDisruptionBudgets that hold up a restart, in the condition RestartBlocked and in one Event.
import type { RolloutStatus } from "@slipway/resources";
import { type EvictionRejection, warning } from "../observed.ts";
import { conditionOf, withConditions } from "../status/conditions.ts";
import { type Update, withEvents, withWakeAt } from "../update.ts";

/** No event tells when a budget would allow an eviction, so it is retried, less often as the wait grows. */
const RETRY_MS = { least: 2000, most: 30_000 };
const REASON = "RestartBlocked";

/** A budget may hold up every pod in turn. So the condition stays, as False, and only its first time makes an Event. */
export function reportingBudgets(
  update: Update,
  rejections: readonly EvictionRejection[],
  isEvicting: boolean,
): Update {
  const { status, now } = update;
  const before = conditionOf(status, "RestartBlocked");
  const waited = before?.status === "True" ? now - Date.parse(before.lastTransitionTime) : 0;
  const retryMs =
    rejections.length === 0 ? RETRY_MS.most : Math.min(Math.max(waited, RETRY_MS.least), RETRY_MS.most);
  const waiting = withWakeAt(update, now + retryMs);

  if (rejections.length === 0) {
    if (before === undefined || isEvicting) return waiting;
    const RestartBlocked = {
      status: "False",
      reason: "RestartResumed",
      message: "The restart goes on",
    } as const;
    return { ...waiting, status: withConditions(status, { RestartBlocked }, now) };
  }
  const message = [...new Set(rejections.map(describe))].toSorted().join("; ");
  const RestartBlocked = {
    status: "True",
    reason: REASON,
    message,
    renew: before?.message !== message,
  } as const;
  const blocked = { ...waiting, status: withConditions(status, { RestartBlocked }, now) };
  return before ? blocked : withEvents(blocked, warning(REASON, `The restart is blocked: ${message}`));
}

export function withoutBudgetReport(update: Update): Update {
  const { status, now } = update;
  return conditionOf(status, "RestartBlocked")
    ? { ...update, status: withConditions(status, { RestartBlocked: undefined }, now) }
    : update;
}

export function restartBlockOf(status: RolloutStatus): string | undefined {
  const condition = conditionOf(status, "RestartBlocked");
  return condition?.status === "True" ? condition.message : undefined;
}

function describe({ budgets }: EvictionRejection): string {
  const names = budgets.toSorted().join(" and ");
  return budgets.length === 1
    ? `PodDisruptionBudget ${names} allows no eviction`
    : `PodDisruptionBudgets ${names} select the same pod, and Kubernetes evicts no such pod`;
}
