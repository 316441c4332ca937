import {
  type AnalysisRunSpec,
  type AnalysisRunStatus,
  isCompleted,
  type Measurement,
  type Metric,
  type MetricResult,
  timestamp,
} from "@slipway/resources";
import { matcherOf } from "../templates/metric.ts";
import type { MeasureResponse } from "./provider-kit/provider.ts";
import type { Report } from "./report.ts";

/** How much of a metric's history its status holds. */
export interface Retention {
  readonly measurements: number;
  readonly bytes: number;
}

export function resultOf(status: AnalysisRunStatus | undefined, { name }: Metric): MetricResult | undefined {
  return status?.metricResults?.find((result) => result.name === name);
}

export function isDryRun({ dryRun = [] }: AnalysisRunSpec, metric: Metric): boolean {
  return dryRun.some((rule) => matcherOf(rule)(metric));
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
export function withReport(result: MetricResult, report: Report, retention: Retention): MetricResult {
  if (isCompleted(result.phase) || report.ordinal !== nextOrdinal(result)) return result;
  const { measurements = [] } = result;
  const finished = inFlight(result) === undefined ? measurements : measurements.slice(0, -1);
  return {
    ...result,
    ...countersAfter(result, report.response),
    metadata: result.metadata ?? report.metricMetadata,
    measurements: newest([...finished, measurementOf(report)], retention),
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

/** The last measurement always stays: the next one is scheduled from it. */
function newest(measurements: readonly Measurement[], retention: Retention): Measurement[] {
  const kept: Measurement[] = [];
  let bytes = 0;
  for (const measurement of measurements.slice(-retention.measurements).reverse()) {
    bytes += Buffer.byteLength(JSON.stringify(measurement));
    if (bytes > retention.bytes && kept.length > 0) break;
    kept.push(measurement);
  }
  return kept.reverse();
}
