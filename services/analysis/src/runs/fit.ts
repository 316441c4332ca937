// A run that outgrew the API server's limit could never store its verdict, so its results are cut to fit.
import { headOf } from "@slipway/http";
import type { AnalysisRun, AnalysisRunStatus, Measurement, MetricResult } from "@slipway/resources";
import { entriesWithin, storedSize } from "./provider-kit/size.ts";
import { MAX_TEXT_LENGTH } from "./report.ts";

const MAX_RESULTS_BYTES = 512 * 1024;
/** etcd takes 1.5 MiB. The rest is for what the cache does not hold, such as the last-applied annotation. */
const MAX_RUN_BYTES = 1200 * 1024;
const LARGE_RUN_BYTES = 64 * 1024;
/** What a measurement takes beside its texts, roughly. */
const MEASUREMENT_BYTES = 100;
const TEXT_LENGTHS = [4096, 2048, 1024, 512, 256, 128, 64, 0];
/** Enough for the entries by which a provider finds its work again. */
const MIN_METADATA_BYTES = 256;

/** How many bytes the results of all of a run's metrics may take. */
export function roomIn({ metadata, spec }: AnalysisRun): number {
  return Math.min(MAX_RESULTS_BYTES, MAX_RUN_BYTES - storedSize({ metadata, spec }));
}

/** The longest text that a run with this many metrics has room for. */
export function textLengthFor(metrics: number): number {
  return Math.min(MAX_TEXT_LENGTH, Math.floor(MAX_RESULTS_BYTES / metrics / 2));
}

/** Whether the run is costly to write with this status. An estimate is enough, and is much quicker. */
export function isLarge({ spec }: AnalysisRun, { metricResults = [] }: AnalysisRunStatus): boolean {
  const bytes = metricResults
    .flatMap(({ measurements = [] }) => measurements)
    .reduce(
      (sum, { value = "", message = "" }) => sum + MEASUREMENT_BYTES + value.length + message.length,
      0,
    );
  return bytes > LARGE_RUN_BYTES || bytes + storedSize(spec) > LARGE_RUN_BYTES;
}

/** Drops the oldest measurements, and then shortens the texts. The counters and the last measurement always stay. */
export function fitted(result: MetricResult, bytes: number): MetricResult {
  let excess = storedSize(result) - bytes;
  if (excess <= 0) return result;
  const measurements = (result.measurements ?? []).filter((measurement, index, { length }) => {
    if (excess <= 0 || index === length - 1) return true;
    excess -= storedSize(measurement) + 1;
    return false;
  });
  const whole = { ...result, ...(measurements.length > 0 && { measurements }) };
  if (excess <= 0) return whole;
  const length = TEXT_LENGTHS.find((each) => each < bytes && storedSize(withTextsOf(whole, each)) <= bytes);
  return withTextsOf(whole, length ?? 0);
}

export function shortened(text: string, length: number): string {
  return text.length > length + 1 ? `${headOf(text, length)}…` : text;
}

function withTextsOf(result: MetricResult, length: number): MetricResult {
  const cut = (text: string | undefined): string | undefined => text && shortened(text, length);
  const cutMeasurement = (measurement: Measurement): Measurement => ({
    ...measurement,
    value: cut(measurement.value),
    message: cut(measurement.message),
    metadata:
      measurement.metadata && entriesWithin(measurement.metadata, Math.max(length, MIN_METADATA_BYTES)),
  });
  const { message, metadata, measurements } = result;
  return {
    ...result,
    message: cut(message),
    metadata:
      metadata &&
      Object.fromEntries(Object.entries(metadata).map(([key, text]) => [key, shortened(text, length)])),
    measurements: measurements?.map(cutMeasurement),
  };
}
