import { z } from "zod";
import { podTemplateSchema } from "../layouts/schemas.ts";
import {
  condition,
  type Described,
  int32,
  labelsAndAnnotations,
  labelSelector,
  optionals,
  time,
} from "../schema.ts";
import { phaseOf } from "./analysis-status.ts";
import { argument, dryRun, measurementRetention, templateRef } from "./analysis.ts";

const string = z.string();

/** The fields that an Experiment's template shares with a template of a Rollout's `experiment` step. */
export const templateBasics = optionals({
  replicas: int32.describe("How many pods to run. Defaults to `1`."),
  service: optionals({
    name: string.describe("The name of the Service. Defaults to the name of the ReplicaSet."),
  }).describe(
    "Creates a Service for these pods, with the ports that their containers declare. `{}` is enough.",
  ),
}).extend({
  name: string.describe("A name that is unique in the Experiment. It is part of the ReplicaSet's name."),
});

const template = templateBasics.extend({
  minReadySeconds: int32
    .optional()
    .describe("How many seconds a pod must be ready before it counts as available. Defaults to `0`."),
  selector: labelSelector.describe("The selector of the ReplicaSet. It must match the labels of `template`."),
  template: podTemplateSchema.describe(
    "The pods to run. Changes do not reach a ReplicaSet that already exists.",
  ),
});

export const experimentAnalysis = optionals({
  args: z
    .array(argument)
    .describe(
      "Values for the template's args. A value may contain placeholders such as `{{templates.NAME.podTemplateHash}}`.",
    ),
  clusterScope: templateRef.shape.clusterScope.unwrap(),
  requiredForCompletion: z
    .boolean()
    .describe(
      "Makes the Experiment last until this AnalysisRun ends, whatever its `duration`. Defaults to `false`.",
    ),
}).extend({
  name: string.describe("A name that is unique in the Experiment. It is part of the AnalysisRun's name."),
  templateName: templateRef.shape.templateName.unwrap(),
});

/** The fields that a Rollout's `experiment` step passes to its Experiment as they are. */
export const experimentSettings = {
  duration: string.describe(
    "How long the Experiment runs once all its pods are available, such as `10m`. With no duration and no required analysis, it runs until it fails or is terminated.",
  ),
  scaleDownDelaySeconds: int32.describe(
    "How many seconds the pods stay after the Experiment ends. Defaults to `30`.",
  ),
  analysisRunMetadata: labelsAndAnnotations.describe(
    "Labels and annotations for the Experiment's AnalysisRuns.",
  ),
  dryRun,
};

export const ANALYSES = "The AnalysisRuns to start once the pods of every template are available.";

export const experimentSpec = optionals({
  ...experimentSettings,
  progressDeadlineSeconds: int32.describe(
    "How many seconds a template may be short of pods without making progress, before the Experiment fails. Defaults to `600`.",
  ),
  terminate: z
    .boolean()
    .describe("Ends the Experiment now, and terminates its AnalysisRuns. Defaults to `false`."),
  analyses: z.array(experimentAnalysis).describe(ANALYSES),
  measurementRetention,
})
  .extend({
    templates: z
      .array(template)
      .describe("The versions to run, each in its own ReplicaSet. There must be at least one."),
  })
  .describe("The pods to run, for how long, and how to analyse them.");

const templateStatus = optionals({
  status: string.describe(
    "The state of the template: `Progressing`, `Running`, `Successful`, `Failed` or `Error`.",
  ) as z.ZodType<"Progressing" | "Running" | "Successful" | "Failed" | "Error">,
  message: string.describe("Why the template is in that state."),
  collisionCount: int32.describe(
    "How often the ReplicaSet's name was already taken. Slipway adds the number to the name.",
  ),
  lastTransitionTime: time.describe("When the template last changed its state or made progress."),
  podTemplateHash: string.describe(
    "The value of the label `rollouts-pod-template-hash` on the template's pods.",
  ),
  serviceName: string.describe("The name of the Service that Slipway created for the template, if any."),
}).extend({
  name: string.describe("The name of the template in `spec.templates`."),
  replicas: int32.describe("How many pods the template's ReplicaSet has."),
  updatedReplicas: int32.describe(
    "The same number as `replicas`, because a template has only one ReplicaSet.",
  ),
  readyReplicas: int32.describe("How many of the pods are ready."),
  availableReplicas: int32.describe("How many of the pods have been ready for `minReadySeconds`."),
});

const runStatus = z.object({
  name: string.describe("The name of the entry in `spec.analyses`."),
  analysisRun: string.describe("The name of the AnalysisRun that Slipway created for the entry."),
  phase: phaseOf("the AnalysisRun"),
  message: string.optional().describe("The AnalysisRun's message, or why it could not start."),
});

export const experimentStatus = optionals({
  phase: phaseOf("the Experiment"),
  message: string.describe("Why the Experiment is in that phase."),
  availableAt: time.describe(
    "When the pods of every template were first available. `spec.duration` counts from here.",
  ),
  conditions: z.array(condition).describe("The conditions `Progressing`, `BestProgress` and `InvalidSpec`."),
  templateStatuses: z.array(templateStatus).describe("The state of each template's pods."),
  analysisRuns: z.array(runStatus).describe("The state of each entry of `spec.analyses`."),
}).describe("How far the Experiment has come, and its result. Slipway writes this.");

export type ExperimentTemplate = Described<typeof template>;
export type ExperimentAnalysis = Described<typeof experimentAnalysis>;
export type ExperimentTemplateStatus = Described<typeof templateStatus>;
export type ExperimentRunStatus = Described<typeof runStatus>;
export type ExperimentSpec = Described<typeof experimentSpec>;
export type ExperimentStatus = Described<typeof experimentStatus>;
