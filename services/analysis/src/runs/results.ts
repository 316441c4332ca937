import { isCompleted, type Measurement, type MetricResult, timestamp } from "@slipway/resources";
import type { Reading, Report } from "./report.ts";

/** How much of a metric's history its status holds. */
export interface Retention {
  readonly measurements: number;
  readonly bytes: number;
}

/** The measurement that has started and not finished. */
export function inFlight(result: MetricResult | undefined): Measurement | undefined {
  const last = result?.measurements?.at(-1);
  return last?.finishedAt ? undefined : last;
}

/** When the last measurement began, if it is in flight or was broken off by an Error. */
export function unsettledSince(result: MetricResult | undefined): number | undefined {
  const { phase, startedAt } = result?.measurements?.at(-1) ?? {};
  return startedAt && (phase === "Running" || phase === "Error") ? Date.parse(startedAt) : undefined;
}

/** The number of the measurement in flight, or else of the next one. */
export function nextOrdinal(result: MetricResult | undefined): number {
  return (result?.count ?? 0) + (result?.error ?? 0) + 1;
}

/** Enters a report, in place of the measurement in flight if there is one. Entering it again changes nothing. */
export function withReport(result: MetricResult, report: Report, retention: Retention): MetricResult {
  if (isCompleted(result.phase) || report.ordinal !== nextOrdinal(result)) return result;
  const { measurements = [] } = result;
  const finished = inFlight(result) === undefined ? measurements : measurements.slice(0, -1);
  return {
    ...result,
    ...countersAfter(result, report.reading),
    metadata: result.metadata ?? report.metricMetadata,
    measurements: newest([...finished, measurementOf(report)], retention),
  };
}

function measurementOf({ reading, startedAt, readAt }: Report): Measurement {
  const metadata = { ...reading.metadata, ...reading.locator };
  return {
    phase: reading.phase,
    value: reading.value || undefined,
    message: reading.message || undefined,
    metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
    startedAt: timestamp(startedAt),
    ...(reading.resumeAt !== undefined && { resumeAt: timestamp(reading.resumeAt) }),
    finishedAt: isCompleted(reading.phase) ? timestamp(readAt) : undefined,
  };
}

/** The counters that a measurement changes. Zero is stored as absent. */
function countersAfter(
  result: MetricResult,
  { phase, resumeAt }: Reading,
): Omit<MetricResult, "name" | "phase"> {
  const judged = { count: next(result.count), consecutiveError: undefined, consecutiveSuccess: undefined };
  switch (phase) {
    case "Running":
      // A look that got an answer ends a run of Errors.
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

/** The last measurement always stays: the schedule runs from it. */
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
