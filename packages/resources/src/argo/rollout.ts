import { z } from "zod";
import { podTemplateSchema } from "../layouts/schemas.ts";
import {
  checked,
  type Described,
  int32,
  intOrString,
  labelsAndAnnotations,
  labelSelector,
  optionals,
  schemaless,
  time,
} from "../schema.ts";
import { dryRunRule, fieldRef, retentionRule, templateRef } from "./analysis.ts";
import { experimentAnalysis } from "./experiment.ts";
import { headerRoute, mirrorRoute, trafficRoutingWith } from "./traffic-routing.ts";

const string = z.string();

const rolloutArgument = optionals({
  value: string,
  valueFrom: optionals({ podTemplateHashValue: string, fieldRef }),
}).extend({ name: string });

const analysisBlock = optionals({
  templates: z.array(templateRef),
  args: z.array(rolloutArgument),
  dryRun: z.array(dryRunRule),
  measurementRetention: z.array(retentionRule),
  analysisRunMetadata: labelsAndAnnotations,
});

const experimentStep = optionals({
  duration: string,
  analyses: z.array(experimentAnalysis.extend({ args: z.array(rolloutArgument).optional() })),
  dryRun: z.array(dryRunRule),
  analysisRunMetadata: labelsAndAnnotations,
  scaleDownDelaySeconds: int32,
}).extend({
  templates: z.array(
    optionals({
      replicas: int32,
      metadata: labelsAndAnnotations,
      selector: labelSelector,
      weight: int32,
      service: optionals({ name: string }),
    }).extend({ name: string, specRef: string }),
  ),
});

const step = optionals({
  setWeight: int32,
  pause: optionals({ duration: intOrString }),
  experiment: experimentStep,
  analysis: analysisBlock,
  setCanaryScale: optionals({ weight: int32, replicas: int32, matchTrafficWeight: z.boolean() }),
  setHeaderRoute: headerRoute,
  setMirrorRoute: mirrorRoute,
  plugin: z.object({ name: string, config: schemaless().optional() }),
});

const antiAffinity = optionals({
  preferredDuringSchedulingIgnoredDuringExecution: z.object({ weight: int32 }),
  requiredDuringSchedulingIgnoredDuringExecution: z.object({}),
});

const bothStrategies = {
  maxUnavailable: intOrString,
  scaleDownDelaySeconds: int32,
  scaleDownDelayRevisionLimit: int32,
  abortScaleDownDelaySeconds: int32,
  antiAffinity,
};

const canary = optionals({
  ...bothStrategies,
  steps: z.array(step),
  maxSurge: intOrString,
  canaryService: string,
  stableService: string,
  pingPong: z.object({ pingService: string, pongService: string }),
  trafficRouting: trafficRoutingWith({}),
  analysis: analysisBlock.extend({ startingStep: int32.optional() }),
  canaryMetadata: labelsAndAnnotations,
  stableMetadata: labelsAndAnnotations,
  dynamicStableScale: z.boolean(),
  minPodsPerReplicaSet: int32,
  replicaProgressThreshold: z.object({ type: string, value: int32 }),
});

const blueGreen = optionals({
  ...bothStrategies,
  previewService: string,
  previewReplicaCount: int32,
  autoPromotionEnabled: z.boolean(),
  autoPromotionSeconds: int32,
  prePromotionAnalysis: analysisBlock,
  postPromotionAnalysis: analysisBlock,
  previewMetadata: labelsAndAnnotations,
  activeMetadata: labelsAndAnnotations,
}).extend({ activeService: string });

const workloadRef = optionals({ apiVersion: string, kind: string, name: string, scaleDown: string });

const rolloutSpec = optionals({
  replicas: int32,
  // Under another selector, the Rollout would lose the ReplicaSets that serve.
  selector: checked(labelSelector, { rule: "self == oldSelf", message: ".spec.selector is immutable" }),
  template: podTemplateSchema,
  workloadRef,
  strategy: optionals({ canary, blueGreen }),
  minReadySeconds: int32,
  revisionHistoryLimit: int32,
  paused: z.boolean(),
  progressDeadlineSeconds: int32,
  progressDeadlineAbort: z.boolean(),
  restartAt: time,
  rollbackWindow: optionals({ revisions: int32 }),
  analysis: optionals({ successfulRunHistoryLimit: int32, unsuccessfulRunHistoryLimit: int32 }),
});

/** The whole schema. The routers' part is passed in, because their package depends on this one. */
export function rolloutSpecWith(routers: z.ZodRawShape): z.ZodType {
  const routed = canary.extend({ trafficRouting: trafficRoutingWith(routers).optional() });
  return rolloutSpec.extend({ strategy: optionals({ canary: routed, blueGreen }).optional() });
}

export type RolloutArgument = Described<typeof rolloutArgument>;
export type AnalysisBlock = Described<typeof analysisBlock>;
export type ExperimentStep = Described<typeof experimentStep>;
export type Step = Described<typeof step>;
export type AntiAffinity = Described<typeof antiAffinity>;
export type CanaryStrategy = Described<typeof canary>;
export type BlueGreenStrategy = Described<typeof blueGreen>;
export type WorkloadRef = Described<typeof workloadRef>;
export type RolloutSpec = Described<typeof rolloutSpec>;
