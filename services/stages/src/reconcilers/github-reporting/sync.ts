// What an Application says about its latest sync.
import type { Application, ApplicationResource } from "@slipway/resources";
import { asHealth, asPhase, type Health, type Phase, type ResourceError } from "./state.ts";

/** Just after a sync, the health may still be that of the release before. */
export const SETTLE_MS = 30_000;

export interface SyncProgress {
  readonly application: Application;
  /** The phase or the sync differs from what was last seen. */
  readonly isNewPhase: boolean;
  readonly phase: Phase | undefined;
  /** Undefined until it describes this sync. */
  readonly health: Health | undefined;
  readonly now: number;
}

export function phaseOf({ status }: Application): Phase | undefined {
  return asPhase(status?.operationState?.phase);
}

/** The health, if it is one that is reported, and the time from which it describes this sync. */
export function reportableHealth({ status }: Application): { health: Health; from: number } | undefined {
  const health = asHealth(status?.health?.status);
  // The pods that are healthy may be those of the release before.
  if (health === "Healthy" && (status?.sync?.status ?? "Synced") !== "Synced") return undefined;
  const from = Date.parse(status?.operationState?.finishedAt ?? "") + SETTLE_MS;
  return health && status?.operationState?.phase === "Succeeded" && from ? { health, from } : undefined;
}

/** NaN with no operation, which makes every comparison false. */
export function lastOperationAt(application: Application | undefined): number {
  const { finishedAt, startedAt = "" } = application?.status?.operationState ?? {};
  return Date.parse(finishedAt ?? startedAt);
}

export function syncErrors({ status }: Application, ...statuses: readonly string[]): ResourceError[] {
  const results = status?.operationState?.syncResult?.resources ?? [];
  return results.map((each) => resourceErrorOf(each, each)).filter((each) => statuses.includes(each.status));
}

export function healthErrors({ status }: Application): ResourceError[] {
  return (status?.resources ?? [])
    .map((each) => resourceErrorOf(each, each.health ?? {}))
    .filter((each) => each.status === "Degraded" || each.status === "Missing");
}

function resourceErrorOf(
  { namespace = "", name = "" }: ApplicationResource,
  { status = "", message = "" }: Pick<ApplicationResource, "status" | "message">,
): ResourceError {
  return { status, resource: `${namespace}/${name}`, message };
}
