// Checks on whether an Application's status is up to date.
import type { Application, ApplicationResource } from "@slipway/resources";

const ENDED = new Set(["Succeeded", "Failed", "Error"]);
const MAX_NAMED = 5;

export function isSyncing({ operation, status }: Application): boolean {
  const phase = status?.operationState?.phase;
  return operation !== undefined || (phase !== undefined && !ENDED.has(phase));
}

/** Whether the health was last assessed before the sync ended, and so describes the previous release. */
export function isBehindItsSync(status: Application["status"]): boolean {
  const finishedAt = status?.operationState?.finishedAt;
  return finishedAt !== undefined && !(Date.parse(status?.reconciledAt ?? "") >= Date.parse(finishedAt));
}

/** Both times are whole seconds, so an assessment in the second in which the sync ended may have begun before that. */
export function mayPredateItsSync(status: Application["status"]): boolean {
  const finishedAt = status?.operationState?.finishedAt;
  return finishedAt !== undefined && !(Date.parse(status?.reconciledAt ?? "") > Date.parse(finishedAt));
}

/** Describes the sync status and the resources that differ from their source. Undefined if it is Synced. */
export function outOfSync({ status }: Application): string | undefined {
  const state = status?.sync?.status || "Unknown";
  if (state === "Synced") return undefined;
  const differing = status?.resources?.filter((each) => each.status === "OutOfSync") ?? [];
  const named = differing.slice(0, MAX_NAMED).map(describe);
  if (differing.length > MAX_NAMED) named.push(`and ${differing.length - MAX_NAMED} more`);
  return `is ${state}, not Synced${named.length > 0 ? `: ${named.join(", ")}` : ""}`;
}

function describe({ kind, namespace, name, requiresPruning }: ApplicationResource): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}${requiresPruning ? " (needs pruning)" : ""}`;
}
