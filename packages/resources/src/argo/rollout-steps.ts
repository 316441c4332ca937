import { z } from "zod";
import {
  type Described,
  int32,
  intOrString,
  labelsAndAnnotations,
  labelSelector,
  optionals,
  schemaless,
} from "../schema.ts";
import { ANALYSES, experimentAnalysis, experimentSettings, templateBasics } from "./experiment.ts";
import { analysisBlock, rolloutArguments } from "./rollout-analysis.ts";
import { headerRoute, mirrorRoute } from "./traffic-routing.ts";

const string = z.string();

const experimentTemplate = templateBasics.extend({
  specRef: string.describe("The revision whose pod template to run: `stable` or `canary`."),
  metadata: labelsAndAnnotations.optional().describe("Extra labels and annotations for these pods."),
  selector: labelSelector
    .optional()
    .describe(
      "The selector of the template's ReplicaSet. Defaults to the selector of the revision's ReplicaSet.",
    ),
  weight: int32
    .optional()
    .describe(
      "The share of requests that these pods take from the stable revision while the Experiment runs. It needs a router that supports experiment weights, and a container port.",
    ),
});

const experimentStep = optionals({
  ...experimentSettings,
  analyses: z.array(experimentAnalysis.extend({ args: rolloutArguments.optional() })).describe(ANALYSES),
}).extend({
  templates: z
    .array(experimentTemplate)
    .describe("The copies of the stable or new revision to run. There must be at least one."),
});

const canaryScale = optionals({
  weight: int32.describe(
    "Sizes the canary as if it had this weight, without changing its share of requests.",
  ),
  replicas: int32.describe("Gives the canary exactly this many pods. It takes precedence over `weight`."),
  matchTrafficWeight: z.boolean().describe("Makes the canary's size follow `setWeight` again."),
});

export const step = optionals({
  setWeight: int32.describe(
    "Sends this percentage of requests to the canary, or this share of `maxTrafficWeight` if that is set. Without `trafficRouting`, Slipway approximates it with pod counts.",
  ),
  pause: optionals({
    duration: intOrString.describe(
      "How long to wait, in seconds or as a duration such as `1h30m`. Without it, the update waits until somebody promotes it.",
    ),
  }).describe("Holds the update for a time, or until somebody promotes it."),
  experiment: experimentStep.describe(
    "Runs an Experiment and waits for it. Failed or Error aborts the update, and Inconclusive pauses it.",
  ),
  analysis: analysisBlock.describe(
    "Starts an AnalysisRun and waits for it. Failed or Error aborts the update, and Inconclusive pauses it.",
  ),
  setCanaryScale: canaryScale.describe(
    "Sets the canary's size apart from its weight, from this step on. It needs `trafficRouting`.",
  ),
  setHeaderRoute: headerRoute.describe(
    "Sends requests with certain headers to the canary, whatever its weight. It needs the Gateway API, Istio or ALB router.",
  ),
  setMirrorRoute: mirrorRoute.describe(
    "Sends the canary a copy of certain requests, whose responses are discarded. It needs the Gateway API or Istio router.",
  ),
  plugin: z
    .object({
      name: string.describe("Not supported: the name of a step plugin."),
      config: schemaless().optional().describe("Not supported: the settings of a step plugin."),
    })
    .describe("Not supported: a step plugin makes the Rollout invalid."),
});

export type ExperimentStep = Described<typeof experimentStep>;
export type Step = Described<typeof step>;
