import { z } from "zod";
import { type Described, int32, intOrString, optionals } from "../schema.ts";
import { provider } from "./providers.ts";

const string = z.string();

const metricName = string.describe(
  "An RE2 pattern for the names of the metrics. It matches anywhere in a name, unless you anchor it.",
);
const dryRunRule = z.object({ metricName });
const retentionRule = z.object({
  metricName,
  limit: int32.describe("How many of each metric's newest measurements to keep."),
});

export const dryRun = z
  .array(dryRunRule)
  .describe("Chooses metrics that are measured and awaited, but never decide the AnalysisRun's result.");
export const measurementRetention = z
  .array(retentionRule)
  .describe(
    "Changes how many measurements an AnalysisRun's status keeps for a metric, which is otherwise 10. The last matching rule applies.",
  );

export const templateRef = optionals({
  templateName: string.describe("The name of the AnalysisTemplate or ClusterAnalysisTemplate."),
  clusterScope: z
    .boolean()
    .describe("Set this to true if `templateName` names a ClusterAnalysisTemplate. Defaults to `false`."),
});

export const argumentName = string.describe("The name of the arg, which metrics use as `{{args.NAME}}`.");

export const argument = optionals({
  value: string.describe(
    "The value of the arg. In a template, it is a default that the template's user can override.",
  ),
  valueFrom: optionals({
    fieldRef: z
      .object({ fieldPath: string.describe("Not supported: Slipway does not read this path.") })
      .describe("Not supported: Slipway resolves a `fieldRef` only in the args of a Rollout."),
    secretKeyRef: z
      .object({
        name: string.describe("The name of the Secret."),
        key: string.describe("The key of the Secret that holds the value."),
      })
      .describe(
        "Reads the value from a Secret in the AnalysisRun's namespace. Slipway masks the value in status, Events and logs.",
      ),
  }).describe("Reads the value from elsewhere, instead of `value`."),
}).extend({ name: argumentName });

const metric = optionals({
  initialDelay: string.describe(
    "How long after the AnalysisRun starts to take the first measurement, such as `1m`.",
  ),
  interval: string.describe(
    "The wait from the end of one measurement to the next, such as `30s`, and at least 1 second. After an Error, the wait is always 10 seconds.",
  ),
  count: intOrString.describe(
    "How many measurements to take, not counting Errors. 0 means one, or no end if `interval` is set. Defaults to `0`.",
  ),
  successCondition: string.describe(
    "An expression over `result` that makes a measurement Successful, such as `result[0] >= 0.99`. If this is the only condition, a measurement that misses it is Failed.",
  ),
  failureCondition: string.describe(
    "An expression over `result` that makes a measurement Failed. If both conditions are set, a measurement that meets neither is Inconclusive.",
  ),
  failureLimit: intOrString.describe(
    "How many Failed measurements are tolerated before the metric fails, or -1 for any number. Defaults to `0`.",
  ),
  inconclusiveLimit: intOrString.describe(
    "How many Inconclusive measurements are tolerated before the metric ends as Inconclusive. Defaults to `0`.",
  ),
  consecutiveErrorLimit: intOrString.describe(
    "How many Errors in a row are tolerated before the metric ends in Error. Defaults to `4`.",
  ),
  consecutiveSuccessLimit: intOrString.describe(
    "How many successes in a row end the metric as Successful. A metric that reaches `count` first is Inconclusive, or Failed if `failureLimit` is -1.",
  ),
}).extend({
  name: string.describe("The name of the metric, which must be unique in the AnalysisRun."),
  provider: provider.describe("Where the measurements come from. Set exactly one provider."),
});

const metrics = z.array(metric).describe("What to measure, how often, and which values pass.");

const inputs = {
  args: z.array(argument).describe("Named values that replace `{{args.NAME}}` in every string of a metric."),
  dryRun,
  measurementRetention,
};

export const analysisTemplateSpec = optionals({
  ...inputs,
  metrics,
  templates: z
    .array(templateRef)
    .describe("Other templates whose metrics, args and rules this template includes."),
}).describe("The metrics and args that an AnalysisRun gets from this template.");

export const analysisRunSpec = optionals({
  ...inputs,
  terminate: z
    .boolean()
    .describe(
      "Stops the AnalysisRun early. A Rollout or Stage that waits for it does not count it as a pass. Defaults to `false`.",
    ),
  ttlStrategy: optionals({
    secondsAfterCompletion: int32.describe(
      "How many seconds to keep an AnalysisRun that has ended, if neither of the other two fields applies.",
    ),
    secondsAfterFailure: int32.describe("How many seconds to keep an AnalysisRun that ended as Failed."),
    secondsAfterSuccess: int32.describe("How many seconds to keep an AnalysisRun that ended as Successful."),
  }).describe("Has Slipway delete the AnalysisRun some time after it ends."),
})
  .extend({ metrics })
  .describe("The metrics to measure, and the args that they use.");

export type Argument = Described<typeof argument>;
export type DryRunRule = Described<typeof dryRunRule>;
export type RetentionRule = Described<typeof retentionRule>;
export type TemplateRef = Described<typeof templateRef>;
export type Metric = Described<typeof metric>;
export type AnalysisTemplateSpec = Described<typeof analysisTemplateSpec>;
export type AnalysisRunSpec = Described<typeof analysisRunSpec>;
