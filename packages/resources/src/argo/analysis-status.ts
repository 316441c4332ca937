import { z } from "zod";
import { type Described, int32, optionals, stringMap, time } from "../schema.ts";
import type { Phase } from "./phase.ts";

const string = z.string();

/** Not an enum in the CRD: Argo Rollouts stores an empty phase in a new run. */
export function phaseOf(subject: string): z.ZodType<Phase | ""> {
  return string.describe(
    `The phase of ${subject}: \`Pending\`, \`Running\`, \`Successful\`, \`Inconclusive\`, \`Error\` or \`Failed\`.`,
  ) as z.ZodType<Phase | "">;
}

const measurement = optionals({
  message: string.describe("Details of the outcome, such as the cause of an Error."),
  value: string.describe("The measured value, as text. Secrets are masked, and a long value is truncated."),
  metadata: stringMap.describe("Details from the provider, such as the name of a Job or a query's warnings."),
  startedAt: time.describe("When the measurement started."),
  finishedAt: time.describe("When the measurement ended."),
  resumeAt: time.describe("When Slipway will next check a measurement that is still running."),
}).extend({ phase: phaseOf("the measurement") });

const metricResult = optionals({
  count: int32.describe("How many measurements have ended, not counting Errors."),
  successful: int32.describe("How many measurements were Successful."),
  failed: int32.describe("How many measurements were Failed."),
  inconclusive: int32.describe("How many measurements were Inconclusive."),
  error: int32.describe("How many measurements ended in Error."),
  consecutiveError: int32.describe("How many of the latest measurements in a row ended in Error."),
  consecutiveSuccess: int32.describe("How many of the latest measurements in a row were Successful."),
  message: string.describe("Details of the metric's outcome, such as the cause of an Error."),
  dryRun: z
    .boolean()
    .describe("True if a `dryRun` rule matches the metric, so that it does not decide the result."),
  metadata: stringMap.describe(
    "Details from the provider, such as the Prometheus query with its args filled in.",
  ),
  measurements: z
    .array(measurement)
    .describe(
      "The newest measurements, oldest first. Slipway keeps 10, unless `measurementRetention` says otherwise.",
    ),
}).extend({ name: string.describe("The name of the metric."), phase: phaseOf("the metric") });

const runSummary = optionals({
  count: int32.describe("How many metrics there are."),
  successful: int32.describe("How many metrics ended as Successful."),
  failed: int32.describe("How many metrics ended as Failed."),
  inconclusive: int32.describe("How many metrics ended as Inconclusive."),
  error: int32.describe("How many metrics ended in Error."),
});

export const analysisRunStatus = optionals({
  message: string.describe("Why the AnalysisRun ended as it did, such as which metric passed which limit."),
  startedAt: time.describe("When Slipway started the AnalysisRun."),
  completedAt: time.describe("When the AnalysisRun ended. `spec.ttlStrategy` counts from this time."),
  metricResults: z.array(metricResult).describe("The measurements and the result of each metric so far."),
  runSummary: runSummary.describe("Counts the metrics that decide the result, by outcome."),
  dryRunSummary: runSummary.describe("Counts the dry-run metrics, by outcome."),
})
  .extend({ phase: phaseOf("the AnalysisRun") })
  .describe("The measurements so far, and the result. Slipway writes this.");

export type Measurement = Described<typeof measurement>;
export type MetricResult = Described<typeof metricResult>;
export type RunSummary = Described<typeof runSummary>;
export type AnalysisRunStatus = Described<typeof analysisRunStatus>;
