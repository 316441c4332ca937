import {
  type AnalysisRun,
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
import { limitsOf } from "../templates/metric.ts";
import type { RuleMatches } from "../templates/rules.ts";
import { assess, concluded, worstPhase } from "./assess.ts";
import { fitted, roomIn, shortened } from "./fit.ts";
import { providerOf } from "./providers/index.ts";
import { MAX_TEXT_LENGTH, type Report } from "./report.ts";
import { inFlight, resultOf, withReport } from "./results.ts";

/** A run, and what is known of it beyond its status. */
export interface RunState {
  readonly run: AnalysisRun;
  /** With args filled in and stand-ins for secrets. Empty when the spec is invalid. */
  readonly metrics: readonly Metric[];
  readonly rules: RuleMatches;
  /** Ends the run in Error. */
  readonly error?: string | undefined;
  /** Responses of providers that the status may not hold yet. */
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

/** Whether a run is to end now, without waiting for its metrics. */
export function isTerminating(
  { run, error }: Pick<RunState, "run" | "error">,
  results: readonly MetricResult[] = run.status?.metricResults ?? [],
): boolean {
  return run.spec.terminate === true || error !== undefined || worstPhase(results) !== "Successful";
}

export function nextStatus(runState: RunState, now: number): AnalysisRunStatus {
  const { run, metrics, awaited } = runState;
  const reports = new Map<string, Report[]>();
  for (const report of runState.reports)
    reports.set(report.metricName, [...(reports.get(report.metricName) ?? []), report]);
  const measured = metrics.map((metric) => withReports(metric, reports.get(metric.name) ?? [], runState));
  const terminating = isTerminating(runState, resultsOf(measured));
  // A query can be abandoned, but a Job that is being created has to be recorded and then deleted.
  const isInProgress = ({ metric, result }: MetricState): boolean =>
    inFlight(result) !== undefined ||
    (providerOf(metric)?.createsObjects === true && awaited.has(metric.name));

  const states = measured.map((state) => {
    if (!terminating || state.result === undefined || isInProgress(state)) return state;
    return { ...state, result: concluded(state.result, limitsOf(state.metric), true) };
  });
  const share = roomIn(run) / metrics.length;
  const results = states.flatMap(entryOf).map((result) => fitted(result, share));
  const status: AnalysisRunStatus = {
    ...run.status,
    phase: "Running",
    startedAt: run.status?.startedAt ?? timestamp(now),
    ...(results.length > 0 && { metricResults: results }),
    runSummary: summaryOf(states.filter(({ dryRun }) => !dryRun)),
    dryRunSummary: summaryOf(states.filter(({ dryRun }) => dryRun)),
  };

  const done = terminating
    ? !states.some(isInProgress)
    : states.every(({ result }) => isCompleted(result?.phase));
  if (!done) return status;
  const { phase, message } = endingOf(states, runState);
  return {
    ...status,
    phase,
    message: message && shortened(message, MAX_TEXT_LENGTH),
    completedAt: timestamp(now),
  };
}

/** A dry-run metric is listed from the start, so that readers of the status need not match the run's rules. */
function entryOf({ metric: { name }, dryRun, result }: MetricState): MetricResult[] {
  if (result !== undefined) return [result];
  return dryRun ? [{ name, phase: "Pending", dryRun }] : [];
}

function endingOf(states: readonly MetricState[], { run, error }: RunState): RunResult {
  if (error !== undefined) return { phase: "Error", message: error };
  const phase = worstPhase(resultsOf(states));
  const unmeasured = states.find(({ dryRun, result }) => !dryRun && result === undefined);
  if (phase === "Successful" && unmeasured)
    return {
      phase: "Inconclusive",
      message: `${RUN_TERMINATED} before metric "${unmeasured.metric.name}" was measured`,
    };
  return { phase, message: causeOf(states, phase) ?? (run.spec.terminate ? RUN_TERMINATED : undefined) };
}

function withReports(metric: Metric, reports: readonly Report[], { run, rules }: RunState): MetricState {
  const stored = resultOf(run.status, metric);
  const dryRun = stored === undefined ? rules.dryRun.has(metric.name) : stored.dryRun === true;
  const isUnmeasured = stored === undefined || (stored.phase === "Pending" && !stored.measurements?.length);
  if (isUnmeasured && reports.length === 0) return { metric, dryRun, result: undefined };

  const limit = rules.retention.get(metric.name) ?? 0;
  const result = reports.reduce<MetricResult>(
    (result, report) => withReport(result, report, limit > 0 ? limit : DEFAULT_RETENTION),
    stored ?? { name: metric.name, phase: "Running", dryRun: dryRun || undefined },
  );
  return { metric, dryRun, result: concluded(result, limitsOf(metric), false) };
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

/** Names the first metric that gave the run its phase, and the limit that it exceeded. */
function causeOf(states: readonly MetricState[], phase: CompletedPhase): string | undefined {
  const candidates = states.filter(({ dryRun, result }) => !dryRun && result?.phase === phase);
  // A metric that was only stopped early did not end the run.
  const cause =
    candidates.find(
      ({ metric, result }) => result && assess(result, limitsOf(metric), false).phase === phase,
    ) ?? candidates[0];
  if (cause?.result === undefined) return undefined;
  const { metric, result } = cause;
  const { reason } = assess(result, limitsOf(metric), true);
  if (reason === undefined) return undefined;
  const detail = result.message ? `: "Error Message: ${result.message}"` : "";
  return `Metric "${metric.name}" assessed ${phase} due to ${reason}${detail}`;
}
