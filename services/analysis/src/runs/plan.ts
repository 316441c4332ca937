import { type MergePatch, mergePatch, sameJson } from "@slipway/kube";
import { type AnalysisRun, type AnalysisRunStatus, isCompleted, type Metric } from "@slipway/resources";
import type { Effect as DriverEffect, Plan } from "@slipway/runtime";
import { eventsOf } from "./events.ts";
import { expiresAt } from "./expiry.ts";
import { isLarge } from "./fit.ts";
import type { Observed } from "./observe.ts";
import { refusalEvent, statusAfterRefusal } from "./refusal.ts";
import { inFlight, nextOrdinal, resultOf } from "./results.ts";
import { scheduleOf } from "./schedule.ts";
import { isTerminating, nextStatus } from "./status.ts";

export type Effect = DriverEffect &
  (
    | { readonly kind: "stopMeasurements" }
    | {
        readonly kind: "storeStatus";
        readonly status: AnalysisRunStatus;
        readonly change: MergePatch;
        /** The run is large, and the write decides nothing, so it waits for its namespace's turn. */
        readonly isPaced: boolean;
      }
    /** The stored status has the observed reports, so they need not be kept in memory. */
    | { readonly kind: "releaseReports" }
    /** The metric's provider may hold work, such as Jobs, that the status no longer mentions. */
    | { readonly kind: "prune"; readonly metric: Metric; readonly status: AnalysisRunStatus }
    | { readonly kind: "measure"; readonly metrics: readonly Metric[]; readonly status: AnalysisRunStatus }
    | { readonly kind: "delete" }
    /** Only records its Events. */
    | { readonly kind: "warn" }
  );

/** The status is stored first, since every later effect acts on what it says. */
export function plan(observed: Observed, now: number): Plan<Effect> {
  const { run, metrics, reports, stopped, refusals = [], lastFailure } = observed;
  const [refusal] = refusals;
  if (isCompleted(run.status?.phase)) return planExpiry(run, now);
  const isEnding = refusal !== undefined || isTerminating(observed);
  if (!stopped && isEnding && metrics.some((metric) => inFlight(resultOf(run.status, metric))))
    return { effects: [{ kind: "stopMeasurements" }] };

  const warning = refusal === undefined ? undefined : refusalEvent(refusal);
  const status = refusal === undefined ? nextStatus(observed, now) : statusAfterRefusal(run, refusals, now);
  if (status === undefined) {
    const events = warning && warning.message !== lastFailure ? [warning] : [];
    return { effects: [{ kind: "warn", writes: false, events }], error: new Error(warning?.message) };
  }
  const change = statusChange(run.status, status);
  const { due, wakeAt } = scheduleOf(observed, status, now);
  const effects: Effect[] = [];
  if (change)
    effects.push({
      kind: "storeStatus",
      status,
      change,
      isPaced: !isCompleted(status.phase) && isLarge(run, status),
      events: [...(warning ? [warning] : []), ...eventsOf(run.status, status)],
    });
  if (reports.length > 0) effects.push({ kind: "releaseReports", writes: false });
  for (const metric of metrics) {
    if (isCompleted(status.phase) || trimmedCount(status, metric) > trimmedCount(run.status, metric))
      effects.push({ kind: "prune", metric, status });
  }
  if (due.length > 0) effects.push({ kind: "measure", metrics: due, status });
  return { effects, wakeAt: isCompleted(status.phase) ? expiresAt({ ...run, status }) : wakeAt };
}

/** The results can be half a megabyte, so they are compared only as far as the first that differs. */
function statusChange(
  { metricResults: old = [], ...before }: Partial<AnalysisRunStatus> = {},
  { metricResults: wanted = [], ...after }: AnalysisRunStatus,
): MergePatch | undefined {
  const change = mergePatch(before, after);
  if (old.length === wanted.length && old.every((result, index) => sameJson(result, wanted[index])))
    return change;
  return { ...change, metricResults: wanted.length > 0 ? wanted : null };
}

function planExpiry(run: AnalysisRun, now: number): Plan<Effect> {
  const wakeAt = expiresAt(run);
  return wakeAt === undefined || now < wakeAt ? { effects: [], wakeAt } : { effects: [{ kind: "delete" }] };
}

/** How many of a metric's measurements have been trimmed from its history. */
function trimmedCount(status: AnalysisRunStatus | undefined, metric: Metric): number {
  const result = resultOf(status, metric);
  const started = nextOrdinal(result) - (inFlight(result) === undefined ? 1 : 0);
  return started - (result?.measurements?.length ?? 0);
}
