import type { Event } from "@slipway/kube";
import { type AnalysisRunStatus, isCompleted, type Metric } from "@slipway/resources";
import { isJudged } from "../templates/metric.ts";
import { expiresAt } from "./expiry.ts";
import { noticesOf } from "./events.ts";
import { inFlight, nextOrdinal } from "./results.ts";
import { dueAt, followAt } from "./schedule.ts";
import { isTerminating, nextStatus, type Observed, resultOf } from "./status.ts";

/** To be carried out in this order. Nothing after the status may happen unless it is stored. */
export interface Plan {
  readonly status: AnalysisRunStatus;
  readonly notices: readonly Event[];
  /** Metrics whose providers may hold work that the status no longer mentions. */
  readonly prune: readonly Metric[];
  readonly measure: readonly Metric[];
  readonly wakeAt?: number | undefined;
}

export function planRun(observed: Observed, now: number): Plan {
  const { run, metrics, awaited } = observed;
  const status = nextStatus(observed, now);
  const notices = noticesOf(run.status, status);
  if (isCompleted(status.phase))
    return { status, notices, prune: metrics, measure: [], wakeAt: expiresAt({ ...run, status }) };

  const prune = metrics.filter(
    (metric) => forgottenCount(status, metric) > forgottenCount(run.status, metric),
  );
  const unfinished = metrics
    .map((metric) => ({ metric, result: resultOf(status, metric) }))
    .filter(({ metric, result }) => !isCompleted(result?.phase) && !awaited.has(metric.name));
  const isInFlight = unfinished.some(({ result }) => inFlight(result) !== undefined);
  if (isTerminating(observed, status.metricResults))
    return { status, notices, prune, measure: [], wakeAt: isInFlight ? now : undefined };

  const idle = unfinished
    .filter(({ metric, result }) => inFlight(result) === undefined || isJudged(metric))
    .map(({ metric, result }) => ({ metric, at: dueAt(metric, result, timeOr(status.startedAt, now)) }));
  const wakeTimes = [
    ...idle.map(({ at }) => at).filter((at) => at > now),
    ...unfinished
      .flatMap(({ metric, result }) => (isJudged(metric) ? [] : (inFlight(result) ?? [])))
      .map(({ startedAt }) => followAt(timeOr(startedAt, now), now)),
  ];
  return {
    status,
    notices,
    prune,
    measure: idle.filter(({ at }) => at <= now).map(({ metric }) => metric),
    wakeAt: wakeTimes.length > 0 ? Math.min(...wakeTimes) : undefined,
  };
}

/** How many of a metric's measurements have been trimmed from its history. */
function forgottenCount(status: AnalysisRunStatus | undefined, metric: Metric): number {
  const result = resultOf(status, metric);
  const started = nextOrdinal(result) - (inFlight(result) === undefined ? 1 : 0);
  return started - (result?.measurements?.length ?? 0);
}

function timeOr(time: string | undefined, fallback: number): number {
  return time ? Date.parse(time) : fallback;
}
