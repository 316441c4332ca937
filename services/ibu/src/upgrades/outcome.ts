// How an upgrade ended. Going to Idle erases the conditions that say so, which is why it is recorded apart from them.
import { findCondition } from "@slipway/resources";
import { z } from "zod";
import { TerminalError } from "../host/host.ts";
import type { HostState } from "../host/state.ts";
import {
  cleanupStateOf,
  type Conditions,
  isCompleted,
  isFailed,
  isInProgress,
  progressType,
  type WorkStage,
} from "../transitions/index.ts";

const RESULTS = {
  Completed: "completed",
  RolledBackAutomatically: "was rolled back automatically",
  RolledBackOnRequest: "was rolled back on request",
  Aborted: "was aborted",
  Failed: "failed",
} as const;

/** One upgrade, from its Prep until Idle. A version that is not known is empty. */
export const attemptSchema = z.object({ from: z.string(), to: z.string(), startedAt: z.string() });
export type Attempt = z.infer<typeof attemptSchema>;

export const outcomeSchema = z.object({
  result: z.enum(Object.keys(RESULTS) as (keyof typeof RESULTS)[]),
  ...attemptSchema.shape,
  endedAt: z.iso.datetime(),
  cause: z.string().optional(),
});
export type Outcome = z.infer<typeof outcomeSchema>;
type Ending = Pick<Outcome, "result" | "cause">;

/** All of an object's annotations share 256 KiB. */
const MAX_CAUSE_LENGTH = 2000;

/** Undefined while the upgrade, or a rollback of it, is under way. */
export function endingOf(conditions: Conditions, host: HostState): Ending | undefined {
  const causeOf = (stage: WorkStage): string =>
    (findCondition(conditions, progressType(stage))?.message ?? "").slice(0, MAX_CAUSE_LENGTH);

  // Rollback comes first, because asking for one marks Upgrade as failed.
  if (isCompleted(conditions, "Rollback")) return { result: "RolledBackOnRequest" };
  if (isFailed(conditions, "Rollback"))
    return { result: "Failed", cause: `the rollback failed: ${causeOf("Rollback")}` };
  if (isInProgress(conditions, "Rollback")) return undefined;
  if (isCompleted(conditions, "Upgrade")) return { result: "Completed" };
  if (isFailed(conditions, "Upgrade"))
    return { result: hasReturned(host) ? "RolledBackAutomatically" : "Failed", cause: causeOf("Upgrade") };
  if (isFailed(conditions, "Prep")) return { result: "Failed", cause: causeOf("Prep") };
  return cleanupStateOf(conditions)?.startsWith("Abort") ? { result: "Aborted" } : undefined;
}

/** Whether the node has rebooted since the pivot, and runs the old stateroot. */
function hasReturned({ boot, record }: HostState): boolean {
  if (boot instanceof TerminalError || record?.pivotBootId === undefined) return false;
  return boot.stateroot === record.from && boot.id !== record.pivotBootId;
}

/** What to record, given what was recorded last. */
export function nextOutcome(
  last: Outcome | undefined,
  attempt: Attempt,
  ending: Ending | undefined,
  now: string,
): Outcome | undefined {
  if (ending === undefined) return last;
  const { result, cause } = ending;
  const isSameAttempt = last?.startedAt === attempt.startedAt && last.to === attempt.to;
  // A failure is judged once: a later reboot, or the clean-up, changes what the host says of it.
  if (isSameAttempt && (cause === undefined ? last.result === result : last.cause === cause)) return last;
  // A request for a rollback overwrites the failure that led to it.
  return { result, ...attempt, endedAt: now, cause: cause ?? (isSameAttempt ? last.cause : undefined) };
}

/** Such as "from 2.0.0 to 3.0.0 was rolled back automatically: …". */
export function summaryOf({ result, from, to, cause }: Outcome): string {
  const words = [from && `from ${from}`, to && `to ${to}`, RESULTS[result]].filter(Boolean).join(" ");
  return cause ? `${words}: ${cause}` : words;
}
