import type { IntOrString, Metric } from "@slipway/resources";

/** A metric's count and limits as numbers, with their defaults. */
export interface Limits {
  /** Measurements wanted, Errors aside. Infinity for a metric that runs until it is stopped. */
  readonly count: number;
  readonly failureLimit: number;
  readonly inconclusiveLimit: number;
  readonly consecutiveErrorLimit: number;
  /** 0 when no streak is asked for. */
  readonly consecutiveSuccessLimit: number;
}

/** The `failureLimit` that tolerates any number of failures. */
export const NO_FAILURE_LIMIT = -1;

export function limitsOf(metric: Metric): Limits {
  const count = integerOf(metric.count);
  const byDefault = metric.interval ? Infinity : 1;
  return {
    count: count > 0 ? count : byDefault,
    failureLimit: integerOf(metric.failureLimit),
    inconclusiveLimit: integerOf(metric.inconclusiveLimit),
    consecutiveErrorLimit: integerOf(metric.consecutiveErrorLimit ?? 4),
    consecutiveSuccessLimit: integerOf(metric.consecutiveSuccessLimit),
  };
}

/** A string that is not an integer counts as 0. */
export function integerOf(value: IntOrString = 0): number {
  if (typeof value === "number") return value;
  return /^[-+]?\d+$/.test(value) ? Number(value) : 0;
}

/** The providers that a metric configures, each plugin under its own name. A valid metric has one. */
export function providerNamesOf({ provider: { plugin, ...builtIn } }: Metric): string[] {
  return [...Object.keys(builtIn), ...Object.keys(plugin ?? {}).map((name) => `plugin ${name}`)];
}
