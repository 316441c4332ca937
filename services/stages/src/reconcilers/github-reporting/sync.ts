// What an Application says about its latest sync.
import type { Application, ApplicationResource } from "@slipway/resources";
import { asHealth, asPhase, type Health, type Phase, type Problem } from "./ledger.ts";

/** Just after a sync, the health may still be that of the release before. */
export const SETTLE_MS = 30_000;

export interface News {
  readonly application: Application;
  /** The phase or the sync differs from what was last seen. */
  readonly isNewPhase: boolean;
  readonly phase: Phase | undefined;
  /** Only once it can be believed. */
  readonly health: Health | undefined;
  readonly now: number;
}

export function phaseOf({ status }: Application): Phase | undefined {
  return asPhase(status?.operationState?.phase);
}

/** The health, if it is worth a report, and the time from which it speaks of this sync. */
export function verdictOn({ status }: Application): { health: Health; from: number } | undefined {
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

export function syncProblems({ status }: Application, ...statuses: readonly string[]): Problem[] {
  const results = status?.operationState?.syncResult?.resources ?? [];
  return results.map((each) => problemOf(each, each)).filter((each) => statuses.includes(each.status));
}

export function healthProblems({ status }: Application): Problem[] {
  return (status?.resources ?? [])
    .map((each) => problemOf(each, each.health ?? {}))
    .filter((each) => each.status === "Degraded" || each.status === "Missing");
}

function problemOf(
  { namespace = "", name = "" }: ApplicationResource,
  { status = "", message = "" }: Pick<ApplicationResource, "status" | "message">,
): Problem {
  return { status, resource: `${namespace}/${name}`, message };
}
