import {
  type AnalysisRun,
  type AnalysisRunSpec,
  type AnalysisRunStatus,
  type CompletedPhase,
  isCompleted,
  type Metric,
  type MetricResult,
  RUN_TERMINATED,
  type RunResult,
  type RunSummary,
  timestamp,
} from "@slipway/resources";
import { limitsOf, matcherOf } from "../templates/metric.ts";
import type { Report } from "./report.ts";
import { inFlight, type Retention, withReport } from "./results.ts";
import { assess, concluded, worstPhase } from "./assess.ts";

/** A run that has not completed, and what is known of it beyond its status. */
export interface Observed {
  readonly run: AnalysisRun;
  /** With args filled in and stand-ins for secrets. Empty when the spec is invalid. */
  readonly metrics: readonly Metric[];
  /** Ends the run in Error. */
  readonly problem?: string | undefined;
  /** What providers have said that the status may not hold yet. */
  readonly reports: readonly Report[];
  /** The metrics whose provider has been asked and has not answered. */
  readonly awaited: ReadonlySet<string>;
}

interface MetricState {
  readonly metric: Metric;
  readonly dryRun: boolean;
  /** Absent until the metric is first measured. */
  readonly result: MetricResult | undefined;
}

const DEFAULT_RETENTION = 10;
/** A run that outgrew the API server's size limit could never record its verdict. */
const MAX_HISTORY_BYTES = 512 * 1024;

/** Whether a run is to end now, without waiting for its metrics. */
export function isTerminating(
  { run, problem }: Pick<Observed, "run" | "problem">,
  results: readonly MetricResult[] = run.status?.metricResults ?? [],
): boolean {
  return run.spec.terminate === true || problem !== undefined || worstPhase(results) !== "Successful";
}

export function nextStatus(observed: Observed, now: number): AnalysisRunStatus {
  const { run, metrics, awaited } = observed;
  const measured = metrics.map((metric) => withReports(metric, observed));
  const terminating = isTerminating(observed, resultsOf(measured));
  // A query can be abandoned, but a Job that is being created has to be recorded and then deleted.
  const isHeld = ({ metric, result }: MetricState): boolean =>
    inFlight(result) !== undefined || (metric.provider.job !== undefined && awaited.has(metric.name));

  const states = measured.map((state) => {
    if (!terminating || state.result === undefined || isHeld(state)) return state;
    return { ...state, result: concluded(state.result, limitsOf(state.metric), true) };
  });
  const results = resultsOf(states);
  const status: AnalysisRunStatus = {
    ...run.status,
    phase: "Running",
    startedAt: run.status?.startedAt ?? timestamp(now),
    ...(results.length > 0 && { metricResults: results }),
    runSummary: summaryOf(states.filter(({ dryRun }) => !dryRun)),
    dryRunSummary: summaryOf(states.filter(({ dryRun }) => dryRun)),
  };

  const done = terminating ? !states.some(isHeld) : states.every(({ result }) => isCompleted(result?.phase));
  if (!done) return status;
  return { ...status, ...endingOf(states, observed), completedAt: timestamp(now) };
}

function endingOf(states: readonly MetricState[], { run, problem }: Observed): RunResult {
  if (problem !== undefined) return { phase: "Error", message: problem };
  const phase = worstPhase(resultsOf(states));
  const unmeasured = states.find(({ dryRun, result }) => !dryRun && result === undefined);
  if (phase === "Successful" && unmeasured)
    return {
      phase: "Inconclusive",
      message: `${RUN_TERMINATED} before metric "${unmeasured.metric.name}" was measured`,
    };
  return { phase, message: blame(states, phase) ?? (run.spec.terminate ? RUN_TERMINATED : undefined) };
}

export function resultOf(status: AnalysisRunStatus | undefined, { name }: Metric): MetricResult | undefined {
  return status?.metricResults?.find((result) => result.name === name);
}

export function isDryRun({ dryRun = [] }: AnalysisRunSpec, metric: Metric): boolean {
  return dryRun.some((rule) => matcherOf(rule)(metric));
}

function withReports(metric: Metric, { run, reports }: Observed): MetricState {
  const stored = resultOf(run.status, metric);
  const dryRun = stored === undefined ? isDryRun(run.spec, metric) : stored.dryRun === true;
  const news = reports.filter(({ metricName }) => metricName === metric.name);
  if (stored === undefined && news.length === 0) return { metric, dryRun, result: undefined };

  const result = news.reduce<MetricResult>(
    (result, report) => withReport(result, report, retentionOf(run.spec, metric)),
    stored ?? { name: metric.name, phase: "Running", dryRun: dryRun || undefined },
  );
  return { metric, dryRun, result: concluded(result, limitsOf(metric), false) };
}

function retentionOf({ metrics, measurementRetention = [] }: AnalysisRunSpec, metric: Metric): Retention {
  const limit = measurementRetention.findLast((rule) => matcherOf(rule)(metric))?.limit ?? 0;
  return { measurements: limit > 0 ? limit : DEFAULT_RETENTION, bytes: MAX_HISTORY_BYTES / metrics.length };
}

function resultsOf(states: readonly MetricState[]): MetricResult[] {
  return states.flatMap(({ result }) => result ?? []);
}

function summaryOf(states: readonly MetricState[]): RunSummary {
  const tally = (phase: CompletedPhase): number | undefined =>
    states.filter(({ result }) => result?.phase === phase).length || undefined;
  return {
    count: states.length || undefined,
    successful: tally("Successful"),
    failed: tally("Failed"),
    inconclusive: tally("Inconclusive"),
    error: tally("Error"),
  };
}

/** Names the first metric that gave the run its phase, and the limit that it broke. */
function blame(states: readonly MetricState[], phase: CompletedPhase): string | undefined {
  const suspects = states.filter(({ dryRun, result }) => !dryRun && result?.phase === phase);
  // One that was only cut short did not end the run.
  const culprit =
    suspects.find(
      ({ metric, result }) => result && assess(result, limitsOf(metric), false).phase === phase,
    ) ?? suspects[0];
  if (culprit?.result === undefined) return undefined;
  const { metric, result } = culprit;
  const { reason } = assess(result, limitsOf(metric), true);
  if (reason === undefined) return undefined;
  const detail = result.message ? `: "Error Message: ${result.message}"` : "";
  return `Metric "${metric.name}" assessed ${phase} due to ${reason}${detail}`;
}
