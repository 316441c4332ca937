import type { AnalysisRun, AnalysisRunSpec, Metric } from "@slipway/resources";
import { ArgumentError, fillArgs } from "./args.ts";
import { limitsOf } from "./metric.ts";
import { validationError } from "./validate.ts";

/** A run's metrics with its args filled in and stand-ins for its secrets, or the message that ends the run. */
type Resolution = { readonly metrics: readonly Metric[] } | { readonly error: string };

export function resolveMetrics(spec: AnalysisRunSpec): Resolution {
  const filled = withArgs(spec);
  if ("error" in filled) return filled;
  const invalid = validationError({ ...spec, metrics: filled.metrics });
  return invalid === undefined ? filled : { error: `Analysis spec invalid: ${invalid}` };
}

/** With their args filled in, where that can be done. */
export function metricsOf({ spec }: AnalysisRun): readonly Metric[] {
  const resolution = resolveMetrics(spec);
  return "metrics" in resolution ? resolution.metrics : spec.metrics;
}

/** The first metric that would run until it is stopped, with its `count` as written (`<nil>` if absent). */
export function endlessMetric(spec: AnalysisRunSpec): { name: string; count: string } | undefined {
  const filled = withArgs(spec);
  if ("error" in filled) return undefined;
  const endless = filled.metrics.find((metric) => limitsOf(metric).count === Infinity);
  return endless && { name: endless.name, count: String(endless.count ?? "<nil>") };
}

export function argumentErrorMessage({ message }: ArgumentError): string {
  return `Unable to resolve metric arguments: ${message}`;
}

function withArgs({ metrics, args }: AnalysisRunSpec): Resolution {
  try {
    return { metrics: fillArgs(metrics, args) };
  } catch (error) {
    if (error instanceof ArgumentError) return { error: argumentErrorMessage(error) };
    throw error;
  }
}
