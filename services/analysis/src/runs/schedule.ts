import { parseDuration } from "@slipway/expr/duration";
import { type AnalysisRunStatus, isCompleted, type Metric, type MetricResult } from "@slipway/resources";
import { providerOf } from "./providers/index.ts";
import { inFlight, resultOf } from "./results.ts";
import { isTerminating, type RunState } from "./status.ts";

interface Schedule {
  /** The metrics to measure now. */
  readonly due: readonly Metric[];
  readonly wakeAt?: number | undefined;
}

const ERROR_RETRY_MS = 10_000;
/** Stored times have whole seconds, so a shorter wait would be over as soon as it was written. */
const MIN_WAIT_MS = 1000;

/** What a run measures next, once it has this status. */
export function scheduleOf(state: RunState, status: AnalysisRunStatus, now: number): Schedule {
  if (isCompleted(status.phase)) return { due: [] };
  const unfinished = state.metrics
    .map((metric) => ({ metric, result: resultOf(status, metric) }))
    .filter(({ metric, result }) => !isCompleted(result?.phase) && !state.awaited.has(metric.name));
  if (isTerminating(state, status.metricResults))
    return { due: [], wakeAt: unfinished.some(({ result }) => inFlight(result)) ? now : undefined };

  const due: Metric[] = [];
  const wakeTimes: number[] = [];
  for (const { metric, result } of unfinished) {
    const polled = providerOf(metric)?.resumes ? undefined : inFlight(result);
    const at = polled
      ? nextPollAt(timeOr(polled.startedAt, now), now)
      : dueAt(metric, result, timeOr(status.startedAt, now));
    if (at <= now) due.push(metric);
    else wakeTimes.push(at);
  }
  return { due, wakeAt: wakeTimes.length > 0 ? Math.min(...wakeTimes) : undefined };
}

/** When an unfinished metric is to be measured, or its measurement resumed. */
function dueAt(metric: Metric, result: MetricResult | undefined, runStartedAt: number): number {
  const last = result?.measurements?.at(-1);
  if (last?.resumeAt && !last.finishedAt) return Date.parse(last.resumeAt);
  if (!last?.finishedAt) return runStartedAt + parseDuration(metric.initialDelay || "0");
  const wait = last.phase === "Error" ? ERROR_RETRY_MS : parseDuration(metric.interval || "0");
  return Date.parse(last.finishedAt) + Math.max(wait, MIN_WAIT_MS);
}

/** A measurement in flight is polled after √(2 × its age) seconds, so less often as it gets older. */
function nextPollAt(startedAt: number, now: number): number {
  const ageSeconds = Math.max(now - startedAt, 0) / 1000;
  return now + Math.max(Math.sqrt(2 * ageSeconds) * 1000, MIN_WAIT_MS);
}

function timeOr(time: string | undefined, fallback: number): number {
  return time ? Date.parse(time) : fallback;
}
