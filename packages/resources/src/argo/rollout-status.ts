import { z } from "zod";
import { condition, type Described, int32, optionals, schemaless, time } from "../schema.ts";
import { phaseOf } from "./analysis-status.ts";

export type PauseReason =
  "CanaryPauseStep" | "BlueGreenPause" | "InconclusiveAnalysisRun" | "InconclusiveExperiment";
export type RolloutPhase = "Healthy" | "Progressing" | "Paused" | "Degraded";

const string = z.string();

const pauseCondition = z.object({
  reason: string.describe(
    "The cause of the pause: `CanaryPauseStep`, `BlueGreenPause`, `InconclusiveAnalysisRun` or `InconclusiveExperiment`.",
  ) as z.ZodType<PauseReason>,
  startTime: time.describe("When the pause began. A timed pause counts from here."),
});

const runReference = z.object({
  name: string.describe("The name of the AnalysisRun."),
  status: phaseOf("the AnalysisRun"),
  message: string.optional().describe("The AnalysisRun's message."),
});

const destination = optionals({
  serviceName: string.describe("The Service that leads to these pods."),
  podTemplateHash: string.describe("The value of the label `rollouts-pod-template-hash` on these pods."),
}).extend({
  weight: int32.describe("The share of requests, out of `maxTrafficWeight`, which is usually 100."),
});

const weights = optionals({
  additional: z.array(destination).describe("The share of each weighted template of the running Experiment."),
  verified: z
    .boolean()
    .describe(
      "Whether the router has confirmed these weights. While it is false, the current step does not end.",
    ),
}).extend({
  canary: destination.describe("The share of the new revision."),
  stable: destination.describe("The share of the stable revision."),
});

const updateDuration = optionals({
  rolloutStartedAt: time.describe("When the update started, or was last retried."),
  finishedAt: time.describe("When the update was aborted, or was promoted with all its pods available."),
  manualPauseStartedAt: time.describe("When the update began to wait for a person, if it is waiting now."),
  totalManualPauseDurationSeconds: z
    .int()
    .describe("How many seconds the update has waited for people, not counting the current wait."),
  completionStatus: string.describe(
    "How the update ended: `Promoted`, `FastPromoted`, `RolledBack`, `FastRolledBack` or `Aborted`.",
  ),
});

const awsResource = optionals({
  name: string.describe("The resource's name in AWS."),
  arn: string.describe("The resource's ARN."),
  fullName: string.describe("The end of the ARN, by which CloudWatch's dimensions identify the resource."),
});
const albStatus = optionals({
  ingress: string.describe("The name of the Ingress."),
  loadBalancer: awsResource.describe("The load balancer that serves the Ingress."),
  canaryTargetGroup: awsResource.describe("The target group of the canary Service."),
  stableTargetGroup: awsResource.describe("The target group of the stable Service."),
});

const canaryStatus = optionals({
  currentStepAnalysisRunStatus: runReference.describe("The AnalysisRun of the current `analysis` step."),
  currentBackgroundAnalysisRunStatus: runReference.describe("The background AnalysisRun of this update."),
  currentExperiment: string.describe("The name of the Experiment of the current `experiment` step."),
  stablePingPong: string.describe(
    "Which Service of `pingPong` is the stable one: `ping` or `pong`. No value means `pong`.",
  ),
  stepPluginStatuses: z
    .array(schemaless())
    .describe("Not supported: Slipway runs no step plugins, and adds no entries."),
  weights: weights.describe("The weights that Slipway has given to the routers."),
});

const blueGreenStatus = optionals({
  activeSelector: string.describe("The hash of the revision that `activeService` selects."),
  previewSelector: string.describe("The hash of the revision that `previewService` selects."),
  scaleUpPreviewCheckPoint: z
    .boolean()
    .describe(
      "True once the new revision may grow from `previewReplicaCount` to full size, ahead of the switch.",
    ),
  prePromotionAnalysisRunStatus: runReference.describe("The AnalysisRun of `prePromotionAnalysis`."),
  postPromotionAnalysisRunStatus: runReference.describe("The AnalysisRun of `postPromotionAnalysis`."),
});

export const rolloutStatus = optionals({
  phase: string.describe(
    "The state of the Rollout: `Healthy`, `Progressing`, `Paused` or `Degraded`.",
  ) as z.ZodType<RolloutPhase>,
  message: string.describe("Why the Rollout is in that phase."),
  conditions: z
    .array(condition)
    .describe(
      "Conditions such as `Available`, `Progressing`, `Completed`, `Paused` and `InvalidSpec`, and a record of each waived step.",
    ),
  observedGeneration: string.describe("The `metadata.generation` that this status describes, as a string."),
  workloadObservedGeneration: string.describe(
    "The generation of the `workloadRef` object that this status describes, as a string.",
  ),
  currentPodHash: string.describe(
    "The hash of the newest revision, which its pods have in the label `rollouts-pod-template-hash`.",
  ),
  stableRS: string.describe(
    "The hash of the stable revision, to which an abort returns. It equals `currentPodHash` after the promotion.",
  ),
  collisionCount: int32.describe(
    "How often a new ReplicaSet's name was already taken. Slipway mixes the number into the next hash.",
  ),
  currentStepHash: string.describe(
    "A hash of the canary's steps, by which Slipway notices that they have changed.",
  ),
  currentStepIndex: int32.describe(
    "The index of the current canary step, counted from 0. It equals the number of steps once all are done.",
  ),
  replicas: int32.describe("How many pods the Rollout has, in all its revisions."),
  updatedReplicas: int32.describe("How many pods belong to the newest revision."),
  readyReplicas: int32.describe(
    "How many pods are ready. With `blueGreen`, only the active revision counts.",
  ),
  availableReplicas: int32.describe(
    "How many pods have been ready for `minReadySeconds`. With `blueGreen`, only the active revision counts.",
  ),
  HPAReplicas: int32.describe(
    "The number of pods that the `/scale` subresource reports to autoscalers. It leaves out an update's extra pods.",
  ),
  selector: string.describe(
    "The label selector that the `/scale` subresource reports. It covers the revisions that have a share of the requests.",
  ),
  pauseConditions: z
    .array(pauseCondition)
    .describe("The reasons for which Slipway has paused the update. Clearing the list ends the pause."),
  controllerPause: z
    .boolean()
    .describe(
      "True if Slipway paused the update. With no `pauseConditions` left, it means that somebody has resumed it.",
    ),
  abort: z
    .boolean()
    .describe(
      "True while the update is aborted. Setting it returns to the stable revision, and clearing it retries.",
    ),
  abortedAt: time.describe("When Slipway acted on the abort."),
  promoteFull: z
    .boolean()
    .describe(
      "Setting this skips the update's remaining steps, pauses and analysis. `slipway promote --full` sets it.",
    ),
  restartedAt: time.describe("The latest `spec.restartAt` that Slipway has finished carrying out."),
  duration: updateDuration.describe("The timing and the outcome of the latest update."),
  canary: canaryStatus.describe("The state of a canary update."),
  blueGreen: blueGreenStatus.describe("The state of a blue-green update."),
  alb: albStatus.describe("A copy of the last entry of `albs`."),
  albs: z
    .array(albStatus)
    .describe(
      "The AWS resources of each ALB Ingress. Slipway fills this only if the `traffic` service runs with `--aws-verify-target-group`.",
    ),
}).describe(
  "The state of the Rollout and of its latest update. Slipway writes this, and commands such as promote and abort patch it.",
);

export type PauseCondition = Described<typeof pauseCondition>;
export type RunReference = Described<typeof runReference>;
export type Destination = Described<typeof destination>;
export type Weights = Described<typeof weights>;
export type UpdateDuration = Described<typeof updateDuration>;
export type AlbStatus = Described<typeof albStatus>;
export type RolloutStatus = Described<typeof rolloutStatus>;
