// What becomes of a run when the API server will never accept its status.
import type { Event } from "@slipway/kube";
import { type AnalysisRun, type AnalysisRunStatus, timestamp } from "@slipway/resources";
import { shortened } from "./fit.ts";

const MAX_CAUSE_LENGTH = 512;

/**
 * Ends the run in Error: at first with the results that are stored already, and then without them. Undefined once both
 * have been refused too.
 */
export function statusAfterRefusal(
  { status }: AnalysisRun,
  refusals: readonly string[],
  now: number,
): AnalysisRunStatus | undefined {
  if (refusals.length > 2) return undefined;
  return {
    ...(refusals.length === 1 && status),
    phase: "Error",
    message: messageFor(refusals[0] ?? ""),
    startedAt: status?.startedAt ?? timestamp(now),
    completedAt: timestamp(now),
  };
}

export function refusalEvent(cause: string): Event {
  return { type: "Warning", reason: "StatusRefused", message: messageFor(cause) };
}

function messageFor(cause: string): string {
  return `The API server refused to store the run's results: ${shortened(cause, MAX_CAUSE_LENGTH)}`;
}
