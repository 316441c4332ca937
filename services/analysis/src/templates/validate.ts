import { messageOf } from "@slipway/async";
import { LIMITS } from "@slipway/expr";
import { parseDuration } from "@slipway/expr/duration";
import type { AnalysisRunSpec, Metric } from "@slipway/resources";
import { integerOf, limitsOf, NO_FAILURE_LIMIT, providerNamesOf } from "./metric.ts";

const MAX_METRICS = 500;
const MAX_RULES = 1000;
const MAX_SECRET_ARGS = 100;

/** The first thing wrong with a spec whose args are filled in. */
export function validationError(spec: AnalysisRunSpec): string | undefined {
  const { metrics } = spec;
  if (metrics.length === 0) return "no metrics specified";
  if (metrics.length > MAX_METRICS)
    return `a run can have at most ${MAX_METRICS} metrics, and this has ${metrics.length}`;

  const names = new Set<string>();
  for (const [index, metric] of metrics.entries()) {
    const error = names.has(metric.name) ? `duplicate name '${metric.name}'` : metricError(metric);
    if (error !== undefined) return `metrics[${index}]: ${error}`;
    names.add(metric.name);
  }

  for (const field of ["dryRun", "measurementRetention"] as const) {
    const rules = spec[field] ?? [];
    if (rules.length > MAX_RULES)
      return `${field} can have at most ${MAX_RULES} rules, and has ${rules.length}`;
    const index = rules.findIndex(({ metricName }) => metricName.length > LIMITS.patternLength);
    if (index >= 0)
      return `${field}[${index}]: the pattern is longer than ${LIMITS.patternLength} characters`;
  }
  const { length } = (spec.args ?? []).filter(({ valueFrom }) => valueFrom?.secretKeyRef);
  return length > MAX_SECRET_ARGS
    ? `a run can have at most ${MAX_SECRET_ARGS} args from Secrets, and this has ${length}`
    : undefined;
}

export function metricError(metric: Metric): string | undefined {
  return (
    limitError(metric) ??
    countError(metric) ??
    durationError("interval", metric.interval) ??
    durationError("startDelay", metric.initialDelay) ??
    providerError(metric)
  );
}

function limitError(metric: Metric): string | undefined {
  const { failureLimit, inconclusiveLimit, consecutiveErrorLimit, consecutiveSuccessLimit } =
    limitsOf(metric);
  if (consecutiveSuccessLimit < 0) return "consecutiveSuccessLimit must be >= 0";
  if (failureLimit < NO_FAILURE_LIMIT) return "failureLimit must be >= 0, or -1 to be disabled";
  if (failureLimit === NO_FAILURE_LIMIT && consecutiveSuccessLimit === 0)
    return "failureLimit and consecutiveSuccessLimit cannot both be disabled";
  if (inconclusiveLimit < 0) return "inconclusiveLimit must be >= 0";
  if (consecutiveErrorLimit < 0) return "consecutiveErrorLimit must be >= 0";
  return undefined;
}

function countError(metric: Metric): string | undefined {
  const count = integerOf(metric.count);
  if (count <= 0) return undefined;

  const { failureLimit, inconclusiveLimit, consecutiveSuccessLimit: streak } = limitsOf(metric);
  if (failureLimit === NO_FAILURE_LIMIT) {
    if (count < streak) return "count must be >= consecutiveSuccessLimit";
  } else if (count < failureLimit + streak) {
    return `count (${count}) must be >= failureLimit + consecutiveSuccessLimit (${failureLimit} + ${streak}) if both >= 0`;
  }
  if (count < inconclusiveLimit) return "count must be >= inconclusiveLimit";
  if (count > 1 && !metric.interval) return "interval must be specified when count > 1";
  return undefined;
}

function durationError(label: string, text: string | undefined): string | undefined {
  try {
    if (text) parseDuration(text);
    return undefined;
  } catch (error) {
    return `invalid ${label} string: ${messageOf(error)}`;
  }
}

function providerError(metric: Metric): string | undefined {
  const { length } = providerNamesOf(metric);
  if (length === 0) return "no provider specified";
  return length > 1 ? "multiple providers specified" : undefined;
}
