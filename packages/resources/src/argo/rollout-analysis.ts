// How a Rollout asks for an AnalysisRun.
import { z } from "zod";
import { type Described, labelsAndAnnotations, optionals } from "../schema.ts";
import { argumentName, dryRun, measurementRetention, templateRef } from "./analysis.ts";

const string = z.string();

const rolloutArgument = optionals({
  value: string.describe("The value of the arg."),
  valueFrom: optionals({
    podTemplateHashValue: string.describe(
      "Uses the `rollouts-pod-template-hash` label of the stable revision (`Stable`) or of the new revision (`Latest`).",
    ),
    fieldRef: z
      .object({
        fieldPath: string.describe(
          "The path of the field, such as `metadata.name` or `metadata.labels['app']`.",
        ),
      })
      .describe("Uses the value of a field of the Rollout."),
  }).describe("Takes the value from the Rollout, instead of `value`."),
}).extend({ name: argumentName });

export const rolloutArguments = z
  .array(rolloutArgument)
  .describe("Values for the args that the analysis templates declare.");

export const analysisBlock = optionals({
  templates: z
    .array(templateRef)
    .describe("The analysis templates whose metrics Slipway merges into one AnalysisRun."),
  args: rolloutArguments,
  dryRun,
  measurementRetention,
  analysisRunMetadata: labelsAndAnnotations.describe("Labels and annotations for the AnalysisRun."),
});

export type RolloutArgument = Described<typeof rolloutArgument>;
export type AnalysisBlock = Described<typeof analysisBlock>;
