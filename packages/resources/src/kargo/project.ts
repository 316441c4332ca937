import { z } from "zod";
import { type Described, labelSelector, optionals, schemaless, standardConditions } from "../schema.ts";

const text = z.string();

const promotionPolicy = optionals({
  stage: text,
  stageSelector: labelSelector.extend({ name: text.optional() }),
  autoPromotionEnabled: z.boolean(),
  autoRollback: optionals({ onPromotion: z.array(text), onVerification: z.array(text) }),
});

const links = z.array(
  z.object({ title: text, url: text, description: text.optional(), if: text.optional() }),
);

const sharedByConfigs = {
  webhookReceivers: z.array(z.looseObject({ name: text })),
  freightLinks: links,
  stageLinks: links,
};

/** The older place for policies, from before ProjectConfigs. */
export const projectSpec = optionals({ promotionPolicies: z.array(promotionPolicy) });

const tally = optionals({ count: z.int(), health: optionals({ healthy: z.int() }) });

export const projectStatus = optionals({
  conditions: standardConditions,
  stats: optionals({ warehouses: tally, stages: tally }),
});

export const projectConfigSpec = projectSpec.extend(optionals(sharedByConfigs).shape);

export const clusterConfigSpec = optionals({
  ...sharedByConfigs,
  gitClient: z.object({ name: text, email: text, signingKeySecret: schemaless().optional() }),
});

export const configStatus = optionals({
  conditions: standardConditions,
  observedGeneration: z.int(),
  lastHandledRefresh: text,
  webhookReceivers: z.array(optionals({ name: text, path: text, url: text })),
});

export type PromotionPolicy = Described<typeof promotionPolicy>;
export type ProjectSpec = Described<typeof projectSpec>;
export type ProjectStatus = Described<typeof projectStatus>;
export type ProjectConfigSpec = Described<typeof projectConfigSpec>;
export type ClusterConfigSpec = Described<typeof clusterConfigSpec>;
export type ConfigStatus = Described<typeof configStatus>;
