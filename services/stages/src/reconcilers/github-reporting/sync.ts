// What an Application says about its latest sync.
import { isDeepStrictEqual } from "node:util";
import { type Application, type ApplicationResource, hasFailedInSync } from "@slipway/resources";
import { syncedRevisions } from "./commits.ts";
import {
  asHealth,
  asPhase,
  type Health,
  type Phase,
  type ReportingState,
  type ResourceError,
} from "./state.ts";

/** Just after a sync, the health may still be that of the release before. */
export const SETTLE_MS = 30_000;

export interface SyncProgress {
  readonly application: Application;
  /** The phase or the sync differs from what was last seen, and does not repeat the sync before. */
  readonly isNewPhase: boolean;
  readonly phase: Phase | undefined;
  /** Undefined until it describes this sync. */
  readonly health: Health | undefined;
  readonly now: number;
}

type Seen = Pick<ReportingState, "sync" | "phase" | "outcome">;

export function phaseOf({ status }: Application): Phase | undefined {
  return asPhase(status?.operationState?.phase);
}

/** A dry run deploys nothing, but replaces the last sync in the status. This puts that back, so its health is still reported. */
export function withoutDryRun(application: Application, { sync, phase, outcome }: Seen): Application {
  const { operationState: state, ...status } = application.status ?? {};
  if (!state?.operation.sync?.dryRun) return application;
  if (sync === undefined || outcome === undefined || outcome.phase !== phase)
    return { ...application, status };
  const syncResult = { revisions: outcome.revisions };
  return {
    ...application,
    status: { ...status, operationState: { ...state, operation: {}, phase, startedAt: sync, syncResult } },
  };
}

/** Self-heal syncs one revision again and again. Such a sync is news only if it ends otherwise than the one before. */
export function followSync(before: Seen, application: Application): { seen: Seen; isNewPhase: boolean } {
  const [phase, revisions] = [phaseOf(application), syncedRevisions(application)];
  const { outcome } = before;
  // A sync of a branch names its commit only after it has begun.
  if (phase === undefined || (phase === "Running" && revisions.length === 0))
    return { seen: { sync: before.sync, phase: before.phase, outcome }, isNewPhase: false };

  const sync = application.status?.operationState?.startedAt;
  const isRepeat =
    isDeepStrictEqual(revisions, outcome?.revisions) && (phase === "Running" || phase === outcome?.phase);
  return {
    seen: { sync, phase, outcome: phase === "Running" ? outcome : { phase, revisions } },
    isNewPhase: !isRepeat && (sync !== before.sync || phase !== before.phase),
  };
}

/** The health, if it is one that is reported, and the time from which it describes this sync. */
export function reportableHealth(application: Application): { health: Health; from: number } | undefined {
  const { status } = application;
  const health = asHealth(status?.health?.status);
  // The pods that are healthy may be those of the release before.
  if (health === "Healthy" && (status?.sync?.status ?? "Synced") !== "Synced") return undefined;
  const from = Date.parse(status?.operationState?.finishedAt ?? "") + SETTLE_MS;
  return health && phaseOf(application) === "Succeeded" && from ? { health, from } : undefined;
}

/** NaN with no operation, which makes every comparison false. */
export function lastOperationAt(application: Application | undefined): number {
  const { finishedAt, startedAt = "" } = application?.status?.operationState ?? {};
  return Date.parse(finishedAt ?? startedAt);
}

/** The resources and hooks that failed in the last sync, and those with one of these statuses. */
export function syncErrors({ status }: Application, ...statuses: readonly string[]): ResourceError[] {
  return (status?.operationState?.syncResult?.resources ?? [])
    .filter((each) => hasFailedInSync(each) || statuses.includes(each.status ?? ""))
    .map((each) => {
      const failed = each.hookType ? `${each.hookType} hook failed` : "Failed";
      return resourceErrorOf(each, each.status === "Synced" ? { ...each, status: failed } : each);
    });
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
