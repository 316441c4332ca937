import { z } from "zod";
import { type Described, int32, intOrString, labelsAndAnnotations, optionals } from "../schema.ts";
import { analysisBlock } from "./rollout-analysis.ts";
import { step } from "./rollout-steps.ts";
import { trafficRoutingWith } from "./traffic-routing.ts";

const string = z.string();

const antiAffinity = optionals({
  preferredDuringSchedulingIgnoredDuringExecution: z
    .object({ weight: int32.describe("How much the preference counts for the scheduler, from 1 to 100.") })
    .describe("Asks the scheduler to avoid nodes that have stable pods, where it can."),
  requiredDuringSchedulingIgnoredDuringExecution: z
    .object({})
    .describe("Forbids nodes that have stable pods. Write it as `{}`."),
});

const bothStrategies = {
  scaleDownDelayRevisionLimit: int32.describe(
    "How many old ReplicaSets may wait out `scaleDownDelaySeconds` at once. Slipway scales down older ones immediately. Defaults to no limit.",
  ),
  antiAffinity: antiAffinity.describe(
    "Keeps the new revision's pods off the nodes of the stable pods. Set exactly one of the two fields.",
  ),
};

const progressThreshold = z.object({
  type: string.describe("The unit of `value`: `Percent` of the pods that the step needs, or `Pods`."),
  value: int32.describe("How many of the canary's pods must be available, in the unit that `type` names."),
});

const pingPong = z.object({
  pingService: string.describe("The name of the first Service."),
  pongService: string.describe("The name of the second Service."),
});

const canary = optionals({
  ...bothStrategies,
  steps: z
    .array(step)
    .describe(
      "The steps of each update, in order, up to 1,000. Each step sets exactly one field. After the last step, Slipway promotes the new revision to stable.",
    ),
  maxSurge: intOrString.describe(
    "How many pods there may be above `replicas` in a restart, or in an update without `trafficRouting`. A percentage is rounded up. Defaults to `25%`.",
  ),
  maxUnavailable: intOrString.describe(
    "How many pods may be unavailable in a restart, or in an update without `trafficRouting`. A percentage is rounded down. Defaults to `25%`.",
  ),
  canaryService: string.describe(
    "A Service that Slipway points at the new revision's pods, by adding their hash to its selector. Most routers need it.",
  ),
  stableService: string.describe(
    "A Service that Slipway points at the stable revision's pods, by adding their hash to its selector. Most routers need it.",
  ),
  pingPong: pingPong.describe(
    "Two Services that swap the stable and canary roles at each promotion, so that the Service with the requests keeps its pods. It needs `trafficRouting`.",
  ),
  trafficRouting: trafficRoutingWith({}),
  analysis: analysisBlock
    .extend({
      startingStep: int32
        .optional()
        .describe("The index of the step at which the AnalysisRun starts, counted from 0. Defaults to `0`."),
    })
    .describe(
      "An AnalysisRun that runs in the background until the promotion. Failed or Error aborts the update, and Inconclusive pauses it.",
    ),
  canaryMetadata: labelsAndAnnotations.describe(
    "Labels and annotations that pods have while their revision is the canary. Slipway changes running pods in place.",
  ),
  stableMetadata: labelsAndAnnotations.describe(
    "Labels and annotations that pods have while their revision is stable. Slipway changes running pods in place.",
  ),
  scaleDownDelaySeconds: int32.describe(
    "How many seconds the old stable pods stay after a promotion. It needs `trafficRouting`, and excludes `dynamicStableScale`. Defaults to `30`.",
  ),
  abortScaleDownDelaySeconds: int32.describe(
    "With `trafficRouting`, how many seconds the canary's pods stay after an abort has taken their requests away. 0 keeps the pods. Defaults to `30`.",
  ),
  dynamicStableScale: z
    .boolean()
    .describe(
      "Scales the stable revision down as its weight falls, instead of keeping it at full size. It needs `trafficRouting`. Defaults to `false`.",
    ),
  minPodsPerReplicaSet: int32.describe(
    "With `trafficRouting`, the fewest pods that a revision gets when its weight gives it any, up to `replicas`.",
  ),
  replicaProgressThreshold: progressThreshold.describe(
    "Lets a step finish before all the canary pods that it needs are available.",
  ),
});

const blueGreen = optionals({
  ...bothStrategies,
  previewService: string.describe(
    "A Service that Slipway points at the new revision from the start of an update, so that you can test it.",
  ),
  previewReplicaCount: int32.describe(
    "How many pods the new revision has until it is cleared for the switch. Defaults to `spec.replicas`.",
  ),
  autoPromotionEnabled: z
    .boolean()
    .describe(
      "Set this to false to pause before the switch until somebody promotes the update. Defaults to `true`.",
    ),
  autoPromotionSeconds: int32.describe(
    "How many seconds to pause before the switch. It is ignored if `autoPromotionEnabled` is false. Defaults to `0`.",
  ),
  prePromotionAnalysis: analysisBlock.describe(
    "An AnalysisRun that must succeed before `activeService` switches to the new revision.",
  ),
  postPromotionAnalysis: analysisBlock.describe(
    "An AnalysisRun that starts after the switch. If it fails, Slipway aborts the update and switches back.",
  ),
  previewMetadata: labelsAndAnnotations.describe(
    "Labels and annotations that pods have while their revision is the preview. Slipway changes running pods in place.",
  ),
  activeMetadata: labelsAndAnnotations.describe(
    "Labels and annotations that pods have while their revision is active. Slipway changes running pods in place.",
  ),
  maxUnavailable: intOrString.describe(
    "How many pods may be unavailable in a restart. A percentage is rounded down. Defaults to `25%`.",
  ),
  scaleDownDelaySeconds: int32.describe(
    "How many seconds the old revision's pods stay after it has been replaced. Defaults to `30`.",
  ),
  abortScaleDownDelaySeconds: int32.describe(
    "How many seconds the new revision's pods stay after an abort. 0 keeps the pods. Defaults to `30`.",
  ),
}).extend({
  activeService: string.describe(
    "The Service that takes production requests. Slipway switches its selector from the old revision to the new one.",
  ),
});

const CANARY =
  "Moves requests to the new revision in steps. With no steps and no `trafficRouting`, this is a rolling update.";

export const strategy = optionals({
  canary: canary.describe(CANARY),
  blueGreen: blueGreen.describe(
    "Starts the new revision beside the old one, and then switches all requests to it at once.",
  ),
});

/** `strategy`, with the settings of each router. */
export function strategyWith(routers: z.ZodRawShape): z.ZodType {
  const routed = canary.extend({ trafficRouting: trafficRoutingWith(routers).optional() });
  return strategy
    .extend({ canary: routed.optional().describe(CANARY) })
    .describe("How a new revision replaces the stable one. Set exactly one of `canary` and `blueGreen`.");
}

export type AntiAffinity = Described<typeof antiAffinity>;
export type CanaryStrategy = Described<typeof canary>;
export type BlueGreenStrategy = Described<typeof blueGreen>;
