// What an Application's status says, and whether it is up to date.
import { type Application, type ApplicationResource, hasFailedInSync } from "@slipway/resources";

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
  const named = firstFew(
    differing.map((each) => `${titleOf(each)}${each.requiresPruning ? " (needs pruning)" : ""}`),
  );
  return `is ${state}, not Synced${named.length > 0 ? `: ${named.join(", ")}` : ""}`;
}

/** Describes the condition that keeps Argo CD from comparing it. Its health is then that of what was there before. */
export function comparisonError({ status }: Application): string | undefined {
  const error = status?.conditions?.find(
    ({ type }) => type === "ComparisonError" || type === "InvalidSpecError",
  );
  return error && `has the condition ${error.type}: ${error.message}`;
}

/** Describes the last sync, if that failed. */
export function syncFailure(application: Application): string | undefined {
  const phase = application.status?.operationState?.phase;
  if (phase !== "Failed" && phase !== "Error") return undefined;
  return `failed to sync: ${syncMessage(application) || phase}`;
}

/** Argo CD's message about the last sync, with the resources and hooks that failed, which that does not name. */
export function syncMessage({ status }: Application): string {
  const { message = "", syncResult } = status?.operationState ?? {};
  const failures = (syncResult?.resources ?? []).filter(hasFailedInSync).map((each) => {
    const cause = message.includes(each.message ?? "") ? "" : ` (${each.message})`;
    return `${titleOf(each)} failed${cause}`;
  });
  return [...firstFew(failures), message].filter(Boolean).join("; ");
}

function titleOf({ hookType, kind, namespace, name }: ApplicationResource): string {
  return `${hookType ? `${hookType} ` : ""}${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

function firstFew(items: readonly string[]): string[] {
  const more = items.length - MAX_NAMED;
  return [...items.slice(0, MAX_NAMED), ...(more > 0 ? [`and ${more} more`] : [])];
}
