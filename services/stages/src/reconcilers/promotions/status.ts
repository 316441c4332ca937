// How a Promotion's status moves from step to step. Nothing here runs a step, or reads the clock.
import { tryParseDuration } from "@slipway/expr/duration";
import {
  KARGO,
  type Promotion,
  type PromotionStatus,
  type StepExecution,
  timestamp,
} from "@slipway/resources";
import type { Outcome, Output } from "../../steps/step.ts";
import type { FinalPhase } from "./phase.ts";
import { type NamedStep, taskOf } from "./tasks.ts";

export type Result =
  Outcome | { readonly status: "Errored"; readonly message: string; readonly terminal: boolean };

export interface StepProgress {
  readonly status: PromotionStatus;
  /** Set while the step is unfinished: when to run it again. */
  readonly wakeAt?: number;
}

const POLL = { floorMs: 10_000, defaultMs: 300_000 };
const RETRY = { firstMs: 1000, maxMs: 60_000 };
const MAX_MESSAGE_LENGTH = 4096;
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
  if (Buffer.byteLength(JSON.stringify(state ?? {})) > MAX_STATE_BYTES) {
    const message = `the steps' outputs exceed ${MAX_STATE_BYTES / 1024} KiB`;
    return record(
      { ...before, state: undefined },
      step,
      { status: "Errored", message, terminal: true },
      { now },
    );
  }

  const status = { ...before, state };
  const errorCount = result.status === "Errored" ? (execution.errorCount ?? 0) + 1 : undefined;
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
    case "Errored": {
      const failures = errorCount ?? 1;
      if (result.terminal || failures >= (step.retry?.errorThreshold || 1))
        return { status: end("Errored", result.message) };
      return waitFor(Math.min(RETRY.firstMs * 2 ** (failures - 1), RETRY.maxMs), result.message);
    }
    case "Failed":
      return { status: end("Failed", result.message) };
    default: {
      const ended = end(result.status, result.message);
      const { healthCheck } = result;
      return {
        status: healthCheck
          ? { ...ended, healthChecks: [...(ended.healthChecks ?? []), healthCheck] }
          : ended,
      };
    }
  }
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

/** For when the files are lost. The outputs stay, so that each step can adopt what it made before. */
export function startOver(status: PromotionStatus): PromotionStatus {
  if (finishedSteps(status).length === 0) return status;
  return {
    ...status,
    currentStep: 0,
    stepExecutionMetadata: [],
    healthChecks: undefined,
    message: undefined,
  };
}

/** A status that is fit to store, once its secrets are masked: half a secret would not be recognised. */
export function shortened(status: PromotionStatus): PromotionStatus {
  const cut = (message: string | undefined): string | undefined =>
    message && message.length > MAX_MESSAGE_LENGTH ? `${message.slice(0, MAX_MESSAGE_LENGTH)}…` : message;
  return {
    ...status,
    message: cut(status.message),
    stepExecutionMetadata: status.stepExecutionMetadata?.map((each) => ({
      ...each,
      message: cut(each.message),
    })),
  };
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
    return isOutdated && state
      ? Object.fromEntries(Object.entries(state).filter(([alias]) => alias !== as))
      : state;
  }
  const task = uses === "compose-output" ? taskOf(as) : undefined;
  return { ...state, [as]: output, ...(task && { [task]: { ...outputIn(state, task), ...output } }) };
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
