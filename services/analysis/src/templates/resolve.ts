import type { AnalysisRun, AnalysisRunSpec, Metric } from "@slipway/resources";
import { argFiller, ArgumentError } from "./args.ts";
import { limitsOf } from "./metric.ts";
import { validationError } from "./validate.ts";

/** A run's metrics with its args filled in and stand-ins for its secrets, or the message that ends the run. */
type Resolution = { readonly metrics: readonly Metric[] } | { readonly error: string };

/** A cached run is read by its passes, its Rollout's, every scrape and every viewer. */
const resolutions = new WeakMap<AnalysisRunSpec, Resolution>();

export function resolveMetrics(spec: AnalysisRunSpec): Resolution {
  const resolution = resolutions.get(spec) ?? resolve(spec);
  resolutions.set(spec, resolution);
  return resolution;
}

function resolve(spec: AnalysisRunSpec): Resolution {
  const filled = withArgs(spec);
  if ("error" in filled) return filled;
  const invalid = validationError({ ...spec, metrics: filled.metrics });
  return invalid === undefined ? filled : { error: invalidSpecMessage(invalid) };
}

/** With their args filled in, where that can be done. */
export function metricsOf({ spec }: AnalysisRun): readonly Metric[] {
  const resolution = resolveMetrics(spec);
  return "metrics" in resolution ? resolution.metrics : spec.metrics;
}

/** The first metric that would run until it is stopped, with its `count` as written (`<nil>` if absent). */
export function endlessMetric(spec: AnalysisRunSpec): { name: string; count: string } | undefined {
  // A Rollout checks this for each of its steps in every pass, so only the fields that decide are filled in.
  const metrics = spec.metrics.flatMap(({ name, count, interval }) =>
    interval && !(Number.isInteger(count) && Number(count) > 0)
      ? [{ name, interval, count: count ?? "<nil>", provider: {} }]
      : [],
  );
  const filled = withArgs({ ...spec, metrics });
  if ("error" in filled) return undefined;
  const endless = filled.metrics.find((metric) => limitsOf(metric).count === Infinity);
  return endless && { name: endless.name, count: String(endless.count) };
}

export function invalidSpecMessage(cause: string): string {
  return `Analysis spec invalid: ${cause}`;
}

export function argumentErrorMessage({ message }: ArgumentError): string {
  return `Unable to resolve metric arguments: ${message}`;
}

function withArgs({ metrics, args }: AnalysisRunSpec): Resolution {
  try {
    return { metrics: metrics.map(argFiller(args)) };
  } catch (error) {
    if (error instanceof ArgumentError) return { error: argumentErrorMessage(error) };
    throw error;
  }
}
