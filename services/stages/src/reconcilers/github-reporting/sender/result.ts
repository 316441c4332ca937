import { isDeepStrictEqual } from "node:util";
import type { Event } from "@slipway/kube";
import type { Application } from "@slipway/resources";
import { deploymentAt } from "../addresses.ts";
import type { Host } from "../config.ts";
import type { ReportingState, Report } from "../state.ts";
import { failed, neverFound, notFound } from "../events.ts";
import { lastOperationAt } from "../sync.ts";

const NOT_FOUND_RETRY_MS = 30_000;
const NOT_FOUND_TIMEOUT_MS = 10 * 60_000;
const GIVE_UP_MS = 24 * 3_600_000;

export type SendResult =
  | { readonly kind: "done" | "rejected" | "notFound" }
  | { readonly kind: "unavailable"; readonly cause: string; readonly waitMs: number };

interface Attempt {
  readonly report: Report;
  readonly result: SendResult;
  readonly application: Application | undefined;
  readonly host: Host;
}

interface StateUpdate {
  readonly state: ReportingState;
  readonly event?: Event;
  /** Set if the report is still in the outbox. */
  readonly retryAt?: number;
}

/** The reporting state after an attempt to send a report. */
export function stateAfter(
  state: ReportingState,
  { report, result, application, host }: Attempt,
  now: number,
): StateUpdate {
  const without = (isDone: (each: Report) => boolean, from = state): ReportingState => ({
    ...from,
    outbox: from.outbox.filter((each) => !isDone(each)),
  });
  const isThisReport = ({ id }: Report): boolean => id === report.id;

  if (result.kind === "unavailable") {
    return now - report.queuedAt < GIVE_UP_MS
      ? {
          state,
          event: failed(report, `${result.cause}; it will be retried`),
          retryAt: now + result.waitMs,
        }
      : {
          state: without(isThisReport),
          event: failed(report, `${result.cause}; it is a day old, and is dropped`),
        };
  }
  if (report.kind === "comment") return { state: without(isThisReport) };

  const isCurrent = isDeepStrictEqual(report.deployment, deploymentAt(state.deployment.url ?? "", host));
  const deployment = { ...state.deployment, notFound: result.kind === "notFound" || undefined };
  const updated = isCurrent ? { ...state, deployment } : state;
  if (result.kind !== "notFound") return { state: without(isThisReport, updated) };

  if (isCurrent && now - lastOperationAt(application) < NOT_FOUND_TIMEOUT_MS)
    return { state: updated, event: notFound(report), retryAt: now + NOT_FOUND_RETRY_MS };
  const isForDeployment = (each: Report): boolean =>
    each.kind === "status" && isDeepStrictEqual(each.deployment, report.deployment);
  return { state: without(isForDeployment, updated), ...(isCurrent && { event: neverFound(report) }) };
}
