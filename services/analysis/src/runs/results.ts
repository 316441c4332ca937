import {
  type AnalysisRunStatus,
  isCompleted,
  type Measurement,
  type Metric,
  type MetricResult,
  timestamp,
} from "@slipway/resources";
import type { MeasureResponse } from "./provider-kit/reply.ts";
import type { Report } from "./report.ts";

/** Everything that reads a run looks up each of its metrics, of which there can be hundreds. */
const resultsByName = new WeakMap<readonly MetricResult[], ReadonlyMap<string, MetricResult>>();

export function resultOf(status: AnalysisRunStatus | undefined, { name }: Metric): MetricResult | undefined {
  const results = status?.metricResults;
  if (results === undefined) return undefined;
  const byName = resultsByName.get(results) ?? new Map(results.map((result) => [result.name, result]));
  resultsByName.set(results, byName);
  return byName.get(name);
}

/** A run's first status says so, also of a metric that has yet to be measured. */
export function isDryRun(status: AnalysisRunStatus | undefined, metric: Metric): boolean {
  return resultOf(status, metric)?.dryRun === true;
}

/** The measurement that has started and not finished. */
export function inFlight(result: MetricResult | undefined): Measurement | undefined {
  const last = result?.measurements?.at(-1);
  return last?.finishedAt ? undefined : last;
}

/** When the last measurement began, if it is in flight or ended in an Error. */
export function unfinishedSince(result: MetricResult | undefined): number | undefined {
  const { phase, startedAt } = result?.measurements?.at(-1) ?? {};
  return startedAt && (phase === "Running" || phase === "Error") ? Date.parse(startedAt) : undefined;
}

/** The number of the measurement in flight, or else of the next one. */
export function nextOrdinal(result: MetricResult | undefined): number {
  return (result?.count ?? 0) + (result?.error ?? 0) + 1;
}

/** Adds a report, in place of the measurement in flight if there is one. Adding it again changes nothing. */
export function withReport(result: MetricResult, report: Report, retention: number): MetricResult {
  if (isCompleted(result.phase) || report.ordinal !== nextOrdinal(result)) return result;
  const { measurements = [] } = result;
  const finished = inFlight(result) === undefined ? measurements : measurements.slice(0, -1);
  return {
    ...result,
    ...countersAfter(result, report.response),
    metadata: result.metadata ?? report.metricMetadata,
    measurements: [...finished, measurementOf(report)].slice(-retention),
  };
}

function measurementOf({ response, startedAt, receivedAt }: Report): Measurement {
  const metadata = { ...response.metadata, ...response.locator };
  return {
    phase: response.phase,
    value: response.value || undefined,
    message: response.message || undefined,
    metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
    startedAt: timestamp(startedAt),
    ...(response.resumeAt !== undefined && { resumeAt: timestamp(response.resumeAt) }),
    finishedAt: isCompleted(response.phase) ? timestamp(receivedAt) : undefined,
  };
}

/** The counters that a measurement changes. Zero is stored as absent. */
function countersAfter(
  result: MetricResult,
  { phase, resumeAt }: MeasureResponse,
): Omit<MetricResult, "name" | "phase"> {
  const judged = { count: next(result.count), consecutiveError: undefined, consecutiveSuccess: undefined };
  switch (phase) {
    case "Running":
      // A resumed measurement that got an answer resets the count of consecutive Errors.
      return resumeAt === undefined ? {} : { consecutiveError: undefined };
    case "Successful":
      return {
        ...judged,
        successful: next(result.successful),
        consecutiveSuccess: next(result.consecutiveSuccess),
      };
    case "Failed":
      return { ...judged, failed: next(result.failed) };
    case "Inconclusive":
      return { ...judged, inconclusive: next(result.inconclusive) };
    case "Error":
      return {
        error: next(result.error),
        consecutiveError: next(result.consecutiveError),
        consecutiveSuccess: undefined,
      };
  }
}

function next(counter = 0): number {
  return counter + 1;
}
