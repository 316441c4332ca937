import type { BacktestResponse } from "@slipway/api/analysis-run-queries";
import { tryParseDuration } from "@slipway/expr/duration";
import { type AnalysisRunStatus, isCompleted, type Metric } from "@slipway/resources";
import { worstPhase } from "../assess.ts";
import { providerOf } from "../providers/index.ts";
import type { Report } from "../report.ts";
import { scheduleOf } from "../schedule.ts";
import { nextStatus, type RunState } from "../status.ts";

interface Replay extends Pick<RunState, "run" | "metrics" | "rules"> {
  readonly start: number;
  readonly end: number;
  readonly measure: (metric: Metric, status: AnalysisRunStatus, now: number) => Promise<Report>;
}

const DEFAULT_GAP_MS = 60_000;

/** Makes a real run's decisions, on a clock that jumps to each time at which the run would wake. */
export async function* replay({
  run: blank,
  metrics,
  rules,
  start,
  end,
  measure,
}: Replay): AsyncGenerator<NonNullable<BacktestResponse["item"]>> {
  const intervals = metrics.flatMap(({ interval }) => (interval ? (tryParseDuration(interval) ?? []) : []));
  const gapMs = intervals.length > 0 ? Math.max(Math.min(...intervals), 1000) : DEFAULT_GAP_MS;
  // Such a measurement covers all the time that it takes, so a rest between runs would go unjudged.
  const isContinuous = metrics.some((metric) => providerOf(metric)?.resumes);
  let run = blank;
  let reports: Report[] = [];

  for (let now = start; now <= end;) {
    const state = { run, metrics, rules, reports, awaited: new Set<string>() };
    const status = nextStatus(state, now);
    const { due, wakeAt } = scheduleOf(state, status, now);
    reports = await Promise.all(due.map((metric) => measure(metric, status, now)));
    for (const { metricName: metric, response } of reports) {
      const { phase, value = "", message = "" } = response;
      yield { $case: "measurement", value: { metric, time: new Date(now), phase, value, message } };
    }

    // A terminating run asks to wake at once, to stop a measurement in flight. A replay ends the run instead.
    const phase = isCompleted(status.phase)
      ? status.phase
      : wakeAt === now
        ? worstPhase(status.metricResults ?? [])
        : undefined;
    if (phase === undefined) {
      run = { ...run, status };
      if (reports.length === 0) now = wakeAt ?? Infinity;
    } else {
      const message =
        status.message ?? status.metricResults?.find((result) => result.phase === phase)?.message ?? "";
      const startedAt = new Date(status.startedAt ?? now);
      yield {
        $case: "run",
        value: { startedAt, completedAt: new Date(now), phase, message },
      };
      [run, now] = [blank, isContinuous && now - startedAt.getTime() >= 1000 ? now : now + gapMs];
    }
  }
}
