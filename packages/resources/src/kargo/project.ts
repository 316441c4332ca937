import { z } from "zod";
import {
  type Described,
  labelSelector,
  observedGeneration,
  optionals,
  schemaless,
  standardConditions,
} from "../schema.ts";
import { lastHandledRefresh } from "./refresh.ts";

const text = z.string();

const autoRollback = optionals({
  onPromotion: z
    .array(text)
    .describe("The Promotion results that cause a rollback: `Failed`, `Errored` or both. Defaults to none."),
  onVerification: z
    .array(text)
    .describe(
      "The verification results that cause a rollback: `Failed`, `Error` or both. Defaults to `[Failed]`.",
    ),
});

const promotionPolicy = optionals({
  stage: text.describe(
    "The exact name of the Stage that the policy applies to. This is the older form of `stageSelector.name`.",
  ),
  stageSelector: labelSelector
    .extend({
      name: text
        .optional()
        .describe("The name of a Stage, or a pattern after `glob:`, `regex:` or `regexp:`."),
    })
    .describe(
      "Chooses the Stages that the policy applies to. If you give both a name and labels, both must match.",
    ),
  autoPromotionEnabled: z
    .boolean()
    .describe("Promotes Freight to these Stages as soon as it is available to them. Defaults to `false`."),
  autoRollback: autoRollback.describe(
    "After a failure, promotes the Freight that last passed verification in the Stage. `{}` turns it on.",
  ),
});

const promotionPolicies = z
  .array(promotionPolicy)
  .describe(
    "Which Stages are promoted or rolled back automatically. The first policy that matches a Stage applies.",
  );

const link = z.object({
  title: text.describe("Not supported: the text of the link."),
  url: text.describe("Not supported: the address of the link."),
  description: text.optional().describe("Not supported: a longer text about the link."),
  if: text.optional().describe("Not supported: the condition for showing the link."),
});
const links = z.array(link).describe("Not supported: Slipway stores these links, but does not show them.");

const sharedByConfigs = {
  webhookReceivers: z
    .array(
      z.looseObject({
        name: text.describe("A unique name for the receiver, under which the status lists its URL."),
      }),
    )
    .describe(
      "Endpoints at which git hosts and registries tell Slipway about a push, so that Warehouses need not wait for their next poll. Beside `name`, each has one key for its sender, such as `github` or `generic`, with a `secretRef`.",
    ),
  freightLinks: links,
  stageLinks: links,
};

export const projectSpec = optionals({ promotionPolicies }).describe(
  "The older place for promotion policies. It applies only while the Project has no ProjectConfig.",
);

const tally = optionals({
  count: z.int().describe("How many there are in the Project."),
  health: optionals({
    healthy: z.int().describe("How many have the condition `Healthy` set to True."),
  }).describe("A summary of their health."),
});

export const projectStatus = optionals({
  conditions: standardConditions.describe(
    "The condition `Ready`, which says whether the Project is valid and has its namespace.",
  ),
  stats: optionals({
    warehouses: tally.describe("Counts the Warehouses."),
    stages: tally.describe("Counts the Stages."),
  }).describe("Counts what the Project holds."),
}).describe("The state of the Project. Slipway writes this.");

export const projectConfigSpec = optionals({ promotionPolicies, ...sharedByConfigs }).describe(
  "The settings of the Project. Its webhook receivers reach only this Project.",
);

const gitClient = z.object({
  name: text.describe("The name of the committer."),
  email: text.describe("The email address of the committer."),
  signingKeySecret: schemaless()
    .optional()
    .describe(
      "Signs commits with the key `signingKey` of a Secret in the `stages` service's `--system-namespace`. Give the Secret's `name`.",
    ),
});

export const clusterConfigSpec = optionals({
  ...sharedByConfigs,
  gitClient: gitClient.describe(
    "Who promotion steps commit as, unless a step names an author. Without it, they commit as Slipway.",
  ),
}).describe("The settings for all Projects. These webhook receivers reach every Project.");

const receiverStatus = optionals({
  name: text.describe("The name of the receiver in the spec."),
  path: text.describe("The path part of `url`."),
  url: text.describe(
    "The URL to enter at the sender. It contains a hash of the receiver's Secret, so treat it as a password.",
  ),
});

export const configStatus = optionals({
  conditions: standardConditions.describe(
    "The condition `Ready`, which says whether the settings are valid.",
  ),
  observedGeneration,
  lastHandledRefresh,
  webhookReceivers: z.array(receiverStatus).describe("The address of each webhook receiver."),
}).describe("Whether the settings are in effect. Slipway writes this.");

export type PromotionPolicy = Described<typeof promotionPolicy>;
export type ProjectSpec = Described<typeof projectSpec>;
export type ProjectStatus = Described<typeof projectStatus>;
export type ProjectConfigSpec = Described<typeof projectConfigSpec>;
export type ClusterConfigSpec = Described<typeof clusterConfigSpec>;
export type ConfigStatus = Described<typeof configStatus>;
