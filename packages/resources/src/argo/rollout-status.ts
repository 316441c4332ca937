import { z } from "zod";
import { condition, type Described, int32, optionals, schemaless, time } from "../schema.ts";
import { phase } from "./analysis.ts";

export type PauseReason =
  "CanaryPauseStep" | "BlueGreenPause" | "InconclusiveAnalysisRun" | "InconclusiveExperiment";
export type RolloutPhase = "Healthy" | "Progressing" | "Paused" | "Degraded";

const string = z.string();

const pauseCondition = z.object({ reason: string as z.ZodType<PauseReason>, startTime: time });
const runReference = z.object({ name: string, status: phase, message: string.optional() });
const destination = optionals({ serviceName: string, podTemplateHash: string }).extend({ weight: int32 });

const weights = optionals({ additional: z.array(destination), verified: z.boolean() }).extend({
  canary: destination,
  stable: destination,
});

const updateDuration = optionals({
  rolloutStartedAt: time,
  finishedAt: time,
  manualPauseStartedAt: time,
  totalManualPauseDurationSeconds: z.int(),
  completionStatus: string,
});

const awsResource = optionals({ name: string, arn: string, fullName: string });
const albStatus = optionals({
  ingress: string,
  loadBalancer: awsResource,
  canaryTargetGroup: awsResource,
  stableTargetGroup: awsResource,
});

export const rolloutStatus = optionals({
  phase: string as z.ZodType<RolloutPhase>,
  message: string,
  conditions: z.array(condition),
  observedGeneration: string,
  workloadObservedGeneration: string,
  currentPodHash: string,
  stableRS: string,
  collisionCount: int32,
  currentStepHash: string,
  currentStepIndex: int32,
  replicas: int32,
  updatedReplicas: int32,
  readyReplicas: int32,
  availableReplicas: int32,
  HPAReplicas: int32,
  selector: string,
  pauseConditions: z.array(pauseCondition),
  controllerPause: z.boolean(),
  abort: z.boolean(),
  abortedAt: time,
  promoteFull: z.boolean(),
  restartedAt: time,
  duration: updateDuration,
  canary: optionals({
    currentStepAnalysisRunStatus: runReference,
    currentBackgroundAnalysisRunStatus: runReference,
    currentExperiment: string,
    stablePingPong: string,
    stepPluginStatuses: z.array(schemaless()),
    weights,
  }),
  blueGreen: optionals({
    activeSelector: string,
    previewSelector: string,
    scaleUpPreviewCheckPoint: z.boolean(),
    prePromotionAnalysisRunStatus: runReference,
    postPromotionAnalysisRunStatus: runReference,
  }),
  alb: albStatus,
  albs: z.array(albStatus),
});

export type PauseCondition = Described<typeof pauseCondition>;
export type RunReference = Described<typeof runReference>;
export type Destination = Described<typeof destination>;
export type Weights = Described<typeof weights>;
export type UpdateDuration = Described<typeof updateDuration>;
export type AlbStatus = Described<typeof albStatus>;
export type RolloutStatus = Described<typeof rolloutStatus>;
