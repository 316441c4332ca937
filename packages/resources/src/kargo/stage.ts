import { z } from "zod";
import {
  anyJson,
  checked,
  type Described,
  labelsAndAnnotations,
  observedGeneration,
  optionals,
  standardConditions,
  time,
} from "../schema.ts";
import { freightCollection, freightReference, origin } from "./freight.ts";
import { promotionStatus, templateSteps, variables } from "./promotion.ts";
import { lastHandledRefresh } from "./refresh.ts";

const text = z.string();

const sources = optionals({
  direct: z
    .boolean()
    .describe("Makes Freight available as soon as the Warehouse creates it. Defaults to `false`."),
  stages: z
    .array(text)
    .describe("The upstream Stages. Freight is available once it has been verified and has soaked in them."),
  availabilityStrategy: z
    .enum(["All", "OneOf", ""])
    .describe(
      "Whether Freight must pass in all the upstream Stages (`All`) or in any one of them (`OneOf`). Defaults to `OneOf`.",
    ),
  requiredSoakTime: text.describe(
    "How long Freight must have stayed in an upstream Stage, such as `30m`. Separate stays do not add up.",
  ),
  autoPromotionOptions: optionals({
    selectionPolicy: z
      .enum(["NewestFreight", "MatchUpstream"])
      .describe(
        "`NewestFreight` takes the newest available Freight. `MatchUpstream` takes what the upstream Stage has now, and needs exactly one upstream Stage and no `direct`. Defaults to `NewestFreight`.",
      ),
  }).describe("How Freight is chosen when the Project's policy promotes to this Stage automatically."),
});

const freightRequest = z.object({
  origin: origin.describe("The Warehouse whose Freight the Stage takes."),
  sources: checked(sources, {
    rule: [
      "!has(self.autoPromotionOptions)",
      "!has(self.autoPromotionOptions.selectionPolicy)",
      "self.autoPromotionOptions.selectionPolicy != 'MatchUpstream'",
      "(has(self.stages) && size(self.stages) == 1 && !(has(self.direct) && self.direct))",
    ].join(" || "),
    message: "MatchUpstream needs exactly one upstream Stage, and no direct",
  }).describe(
    "What makes the Warehouse's Freight available to this Stage. Freight that is approved for the Stage is always available.",
  ),
});

const analysisTemplate = z.object({
  name: text.describe("The name of the template."),
  kind: z
    .enum(["AnalysisTemplate", "ClusterAnalysisTemplate"])
    .optional()
    .describe("The kind of the template. Defaults to `AnalysisTemplate`."),
});

const argument = z.object({
  name: text.describe("The name of an arg that the templates declare."),
  value: text.describe("The value of the arg. It may contain expressions, but they cannot call `secret()`."),
});

const verification = optionals({
  analysisTemplates: z
    .array(analysisTemplate)
    .describe("The analysis templates whose metrics Slipway merges into one AnalysisRun."),
  analysisRunMetadata: labelsAndAnnotations.describe("Labels and annotations for the AnalysisRun."),
  args: z.array(argument).describe("Values for the args that the analysis templates declare."),
});

const promotionTemplate = z.object({
  spec: optionals({
    vars: variables.describe(
      "Variables for the steps. They override the Stage's variables of the same name.",
    ),
    steps: templateSteps,
  }).describe("The steps and variables that Slipway copies into each Promotion."),
});

export const stageSpec = z
  .object({
    shard: text
      .optional()
      .describe(
        "The Slipway instance that handles this Stage, which must equal that instance's `--instance-id`. It takes precedence over the label `kargo.akuity.io/shard`.",
      ),
    requestedFreight: checked(z.array(freightRequest).min(1).max(64), {
      rule: "[self.map(r, r.origin.name)].all(l, l.all(a, l.indexOf(a) == l.lastIndexOf(a)))",
      message: "an origin is requested twice",
    }).describe(
      "The Freight that the Stage takes, with one entry for each Warehouse, from 1 to 64. The Stage holds one piece of Freight from each.",
    ),
    vars: variables
      .optional()
      .describe("Variables for the expressions in the promotion steps and in the verification's args."),
    promotionTemplate: promotionTemplate.optional().describe("How Freight is deployed to this Stage."),
    verification: verification
      .optional()
      .describe(
        "The analysis that must pass after each Promotion, once the Stage is healthy, before later Stages may take the Freight. Without it, being healthy is enough.",
      ),
  })
  .describe("Which Freight the Stage takes, how it is deployed, and how it is verified.");

const promotionReference = z.object({
  name: text.describe("The name of the Promotion."),
  freight: freightReference.optional().describe("The Freight that the Promotion brings."),
  status: promotionStatus.optional().describe("A copy of the Promotion's status."),
  finishedAt: time.optional().describe("When the Promotion ended."),
});

const hold = z.object({
  freightName: text.describe("The name of the Freight whose Promotion caused the hold."),
  origin: origin.describe("The Warehouse whose Freight is not promoted automatically."),
  promotionName: text.optional().describe("The name of the Promotion that caused the hold."),
  actor: text.optional().describe("Who asked for that Promotion."),
  createdAt: time.optional().describe("When that Promotion was created."),
});

const health = optionals({
  status: text.describe("The health of the Stage: `Healthy`, `Progressing`, `Unhealthy` or `Unknown`."),
  issues: z.array(text).describe("The reasons why the Stage is not healthy."),
  config: anyJson.describe("Not supported: Slipway does not write this field."),
  output: anyJson.describe("What the health checks saw, such as the state of each Argo CD Application."),
});

export const stageStatus = optionals({
  conditions: standardConditions.describe(
    "The conditions `Ready`, `Healthy` and `Verified`, and, while they apply, `Promoting`, `Held` and `Reconciling`.",
  ),
  observedGeneration,
  lastHandledRefresh,
  freightHistory: z
    .array(freightCollection)
    .describe(
      "The last 10 combinations of Freight that the Stage has had, newest first. The first entry is what it has now.",
    ),
  freightSummary: text.describe(
    "The name of the Stage's Freight, for `kubectl get`. With several origins or no Freight, it is a count such as `1/2 Fulfilled`.",
  ),
  health: health.describe("The health of the Argo CD Applications that the last Promotion synced."),
  currentPromotion: promotionReference.describe("The Promotion whose turn it is, if there is one."),
  lastPromotion: promotionReference.describe(
    "The last Promotion that ran and ended, whether or not it succeeded.",
  ),
  autoPromotionEnabled: z
    .boolean()
    .describe("True if the Project's policy promotes to this Stage automatically."),
  autoPromotionHolds: z
    .record(text, hold)
    .describe(
      "The origins whose automatic promotion is suspended because older Freight was promoted, under the key `Warehouse/NAME`. Promoting the newest Freight ends a hold.",
    ),
  effectiveAutoPromotionHolds: z
    .record(text, hold)
    .describe(
      "The holds that apply now: `autoPromotionHolds`, with the changes that unfinished Promotions will make.",
    ),
  metadata: z.record(text, anyJson).describe("Values that `set-metadata` steps have stored on the Stage."),
}).describe("The Stage's Freight, health, verifications and Promotions. Slipway writes this.");

export type FreightRequest = Described<typeof freightRequest>;
export type StageSpec = Described<typeof stageSpec>;
export type StageStatus = Described<typeof stageStatus>;
export type StageHealth = Described<typeof health>;
export type PromotionReference = Described<typeof promotionReference>;
export type Hold = Described<typeof hold>;
