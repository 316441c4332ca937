// How a Promotion's status moves from step to step. Nothing here runs a step, or reads the clock.
import { tryParseDuration } from "@slipway/expr/duration";
import { headOf } from "@slipway/http";
import {
  KARGO,
  type Promotion,
  type PromotionStatus,
  type StepExecution,
  timestamp,
} from "@slipway/resources";
import type { Outcome, Output } from "../../steps/step.ts";
import { ledgerOf, restartsOf, withLedger } from "./ledger.ts";
import type { FinalPhase } from "./phase.ts";
import { type NamedStep, taskOf } from "./tasks.ts";

export type Result =
  /** A step that runs once also gives the digest of its config. */
  | (Outcome & { readonly digest?: string })
  | { readonly status: "Errored"; readonly message: string; readonly terminal: boolean };

export interface StepProgress {
  readonly status: PromotionStatus;
  /** Set while the step is unfinished: when to run it again. */
  readonly wakeAt?: number;
}

const POLL = { floorMs: 10_000, defaultMs: 300_000 };
const RETRY = { firstMs: 1000, maxMs: 60_000 };
export const MAX_MESSAGE_LENGTH = 4096;
/** The steps share this, so a Promotion with many messages has shorter ones. */
const MAX_MESSAGES_LENGTH = 64 * 1024;
const MAX_RESTARTS = 3;
/** The Stage keeps a copy of the status, and both must fit in etcd. */
const MAX_STATE_BYTES = 256 * 1024;
const WORST_FIRST = ["Errored", "Failed", "Aborted"] as const;

export function finishedSteps({ stepExecutionMetadata = [] }: PromotionStatus): readonly StepExecution[] {
  return stepExecutionMetadata.filter(({ finishedAt }) => finishedAt !== undefined);
}

/** The step that has begun, so that its `if` has been answered, and not ended. */
export function unfinishedStep({ stepExecutionMetadata }: PromotionStatus): StepExecution | undefined {
  return stepExecutionMetadata?.find(({ finishedAt }) => finishedAt === undefined);
}

export function hasFailed(status: PromotionStatus): boolean {
  return worstOf(status) !== undefined;
}

export function begin(status: PromotionStatus, step: NamedStep, now: number): PromotionStatus {
  return withStep(status, executionOf(status, step, now));
}

/** When the unfinished step runs out of time. */
export function deadlineOf(status: PromotionStatus, timeoutMs: number | undefined): number {
  const startedAt = unfinishedStep(status)?.startedAt;
  // The stored time is cut to whole seconds, and a step must never get less than it was promised.
  return startedAt && timeoutMs ? Date.parse(startedAt) + timeoutMs + 1000 : Infinity;
}

export function timeoutOf({ retry }: NamedStep, defaultMs: number | undefined): number | undefined {
  return retry?.timeout ? tryParseDuration(retry.timeout) : defaultMs;
}

/** Takes in the result of one attempt at the next step. */
export function record(
  before: PromotionStatus,
  step: NamedStep,
  result: Result,
  { now, deadline = Infinity }: { readonly now: number; readonly deadline?: number },
): StepProgress {
  const execution = executionOf(before, step, now);
  const state = stateAfter(before.state, step, result);
  const healthCheck = "healthCheck" in result ? result.healthCheck : undefined;
  const isGrowing = state !== before.state || healthCheck !== undefined;
  if (
    isGrowing &&
    Buffer.byteLength(JSON.stringify([state, before.healthChecks, healthCheck])) > MAX_STATE_BYTES
  ) {
    const message = `the steps' outputs exceed ${MAX_STATE_BYTES / 1024} KiB`;
    return record(before, step, { status: "Errored", message, terminal: true }, { now });
  }

  const status = withDigest({ ...before, state }, step, result);
  const isError = result.status === "Errored" || (result.status === "Failed" && result.mayPass);
  const errorCount = isError ? (execution.errorCount ?? 0) + 1 : undefined;
  const end = (outcome: string, message: string | undefined): PromotionStatus =>
    withStep(status, { ...execution, status: outcome, message, errorCount, finishedAt: timestamp(now) });
  const waitFor = (delayMs: number, message: string): StepProgress =>
    now >= deadline
      ? { status: end("Errored", `timed out: ${message}`) }
      : {
          status: withStep(status, { ...execution, message, errorCount }),
          wakeAt: Math.min(now + delayMs, deadline),
        };

  switch (result.status) {
    case "Running":
      return waitFor(Math.max(result.pollMs ?? POLL.defaultMs, POLL.floorMs), result.message);
    case "Errored":
    case "Failed": {
      const failures = errorCount ?? 1;
      if (failures >= attemptsFor(step, result)) return { status: end(result.status, result.message) };
      return waitFor(Math.min(RETRY.firstMs * 2 ** (failures - 1), RETRY.maxMs), result.message);
    }
    default: {
      const ended = end(result.status, result.message);
      return {
        status: healthCheck
          ? { ...ended, healthChecks: [...(ended.healthChecks ?? []), healthCheck] }
          : ended,
      };
    }
  }
}

function attemptsFor({ retry }: NamedStep, result: Result): number {
  if (result.status === "Errored") return result.terminal ? 1 : retry?.errorThreshold || 1;
  if (result.status !== "Failed" || !result.mayPass) return 1;
  return retry?.errorThreshold || (tryParseDuration(retry?.timeout ?? "") ? Infinity : 1);
}

/** After the last step. */
export function conclude(status: PromotionStatus, now: number): PromotionStatus {
  const worst = worstOf(status);
  return finish(status, worst?.phase ?? "Succeeded", worst?.message, now);
}

/** Ends the Promotion, and with it the step that is running. */
export function finish(
  status: PromotionStatus,
  phase: FinalPhase,
  message: string | undefined,
  now: number,
): PromotionStatus {
  const running = unfinishedStep(status);
  const ending = { message, finishedAt: timestamp(now) };
  return {
    ...(running ? withStep(status, { ...running, ...ending, status: phase }) : status),
    ...ending,
    phase,
  };
}

/** Whether a replica that remembers `known` may go on from it: no other has taken the Promotion further. */
export function isUpToDate(known: PromotionStatus, stored: PromotionStatus): boolean {
  const lead = restartsOf(known) - restartsOf(stored);
  return lead === 0 ? finishedSteps(known).length >= finishedSteps(stored).length : lead > 0;
}

/**
 * For when the files are lost. The outputs stay, so that each step can adopt what it made before. The Promotion may be
 * why the service keeps stopping, so it ends after a few times.
 */
export function startOver(status: PromotionStatus, why: string, now: number): PromotionStatus {
  const hasFinishedSteps = finishedSteps(status).length > 0;
  // A first step that was waiting has lost nothing.
  if (!hasFinishedSteps && unfinishedStep(status)?.message) return status;
  const restarts = restartsOf(status) + 1;
  if (restarts > MAX_RESTARTS) {
    const message = `the Promotion has started over ${MAX_RESTARTS} times, and would have to again: ${why}`;
    return finish(status, "Errored", message, now);
  }
  const counted = withLedger(status, { restarts });
  return hasFinishedSteps
    ? { ...counted, currentStep: 0, stepExecutionMetadata: [], healthChecks: undefined, message: undefined }
    : counted;
}

/** A status that is fit to store, once its secrets are masked: half a secret would not be recognised. */
export function shortened(status: PromotionStatus): PromotionStatus {
  const count = status.stepExecutionMetadata?.filter(({ message }) => message).length ?? 0;
  const share = Math.min(Math.floor(MAX_MESSAGES_LENGTH / count), MAX_MESSAGE_LENGTH);
  return {
    ...status,
    message: status.message && cut(status.message),
    stepExecutionMetadata: status.stepExecutionMetadata?.map((each) => ({
      ...each,
      message: each.message && cut(each.message, share),
    })),
  };
}

export function cut(message: string, length = MAX_MESSAGE_LENGTH): string {
  return message.length > length ? `${headOf(message, length)}…` : message;
}

/** The least that says how a Promotion ended, for when the API server refuses the status that was `wanted`. */
export function unstorable(
  stored: PromotionStatus | undefined,
  wanted: PromotionStatus,
  refusal: string,
  now: number,
): PromotionStatus {
  const bare = { ...stored, state: undefined, stepExecutionMetadata: undefined, healthChecks: undefined };
  const message = cut(`the API server refuses the Promotion's status: ${refusal}`, 512);
  return finish(bare, wanted.phase === "Aborted" ? "Aborted" : "Errored", message, now);
}

export function outputIn(state: PromotionStatus["state"], alias: string): Output | undefined {
  return state && Object.hasOwn(state, alias) ? (state[alias] as Output) : undefined;
}

function executionOf(
  status: PromotionStatus,
  { as, continueOnError }: NamedStep,
  now: number,
): StepExecution {
  return (
    unfinishedStep(status) ?? {
      alias: as,
      status: "Running",
      startedAt: timestamp(now),
      ...(continueOnError && { continueOnError }),
    }
  );
}

function withStep(status: PromotionStatus, execution: StepExecution): PromotionStatus {
  const earlier = finishedSteps(status);
  return {
    ...status,
    message: execution.finishedAt === undefined ? execution.message : undefined,
    currentStep: earlier.length,
    stepExecutionMetadata: [...earlier, execution],
  };
}

function stateAfter(
  state: PromotionStatus["state"],
  { as, uses }: NamedStep,
  result: Result,
): PromotionStatus["state"] {
  const output = "output" in result ? result.output : undefined;
  if (output === undefined) {
    // What a step gave before the Promotion started over must not pass for the result of this run.
    const isOutdated =
      result.status === "Succeeded" || result.status === "Skipped" || result.status === "Failed";
    return isOutdated && state && Object.hasOwn(state, as)
      ? Object.fromEntries(Object.entries(state).filter(([alias]) => alias !== as))
      : state;
  }
  const task = uses === "compose-output" ? taskOf(as) : undefined;
  return { ...state, [as]: output, ...(task && { [task]: { ...outputIn(state, task), ...output } }) };
}

function withDigest(status: PromotionStatus, { as }: NamedStep, result: Result): PromotionStatus {
  if (result.status !== "Succeeded" || result.digest === undefined) return status;
  return withLedger(status, { succeeded: { ...ledgerOf(status).succeeded, [as]: result.digest } });
}

function worstOf(status: PromotionStatus): { phase: FinalPhase; message: string | undefined } | undefined {
  const counted = finishedSteps(status).filter(({ continueOnError }) => !continueOnError);
  for (const phase of WORST_FIRST) {
    const step = counted.find((each) => each.status === phase);
    if (step) return { phase, message: `step ${step.alias}: ${step.message}` };
  }
  return undefined;
}

export function withRefreshHandled({ metadata, status }: Promotion): PromotionStatus {
  return {
    ...status,
    lastHandledRefresh: metadata.annotations?.[KARGO.refresh] ?? status?.lastHandledRefresh,
  };
}
