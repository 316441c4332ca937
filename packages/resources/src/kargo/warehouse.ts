import { z } from "zod";
import {
  type Described,
  observedGeneration,
  optionals,
  schemaless,
  standardConditions,
  time,
} from "../schema.ts";
import {
  artifact,
  chartName,
  chartUrl,
  commitFields,
  gitUrl,
  imageFields,
  imageUrl,
  subscriptionName,
} from "./freight.ts";
import { lastHandledRefresh } from "./refresh.ts";

const text = z.string();

export const warehouseSpec = z
  .object({
    shard: text
      .optional()
      .describe(
        "The Slipway instance that handles this Warehouse, which must equal that instance's `--instance-id`. It takes precedence over the label `kargo.akuity.io/shard`.",
      ),
    interval: text
      .optional()
      .describe("The time between two checks of the repositories, at least 1 second. Defaults to `5m`."),
    freightCreationPolicy: z
      .enum(["Automatic", "Manual"])
      .optional()
      .describe(
        "`Automatic` creates Freight from the newest artifacts. `Manual` only lists them in `status.discoveredArtifacts`. Defaults to `Automatic`.",
      ),
    freightCreationCriteria: optionals({
      expression: text.describe(
        "An expression that must be true of the newest artifacts. It can call `commitFrom`, `imageFrom` and `chartFrom`.",
      ),
    })
      .optional()
      .describe("A condition for creating Freight automatically, such as that two images have the same tag."),
    subscriptions: z
      .array(schemaless())
      .describe(
        "The repositories to watch. Each entry has one of the keys `image`, `git` and `chart`, which holds a `repoURL` and the rules for choosing versions, and may have a `name`.",
      ),
  })
  .describe("The repositories to watch, and when to create Freight.");

const commit = optionals({
  ...commitFields,
  subject: text.describe("The first line of the commit message."),
  creatorDate: time.describe("When the commit, or the tag by which it was found, was created."),
});

const observedRefs = optionals({
  branchHead: text.describe("The commit that the branch pointed at."),
  tags: z
    .array(
      z.object({
        name: text.describe("The name of the tag."),
        id: text.describe("The hash that the tag pointed at."),
      }),
    )
    .describe("The tags that passed the subscription's filters."),
});

const discoveredCommits = z.object({
  repoURL: gitUrl,
  subscriptionName: subscriptionName.optional(),
  commits: z.array(commit).optional().describe("The commits that were found, best match first."),
  observedRefs: observedRefs
    .optional()
    .describe("The repository's refs at the last check. Slipway fetches nothing while they stay the same."),
});

const image = z.object({
  ...imageFields,
  createdAt: time.optional().describe("When the image was built. It can be missing for older tags."),
});

const discoveredImages = z.object({
  repoURL: imageUrl,
  subscriptionName: subscriptionName.optional(),
  platform: text.optional().describe("The platform that the subscription asks for, such as `linux/arm64`."),
  references: z.array(image).optional().describe("The images that were found, best match first."),
});

const discoveredCharts = z.object({
  repoURL: chartUrl,
  subscriptionName: subscriptionName.optional(),
  name: chartName.optional(),
  semverConstraint: text.optional().describe("The version constraint of the subscription."),
  versions: z.array(text).optional().describe("The versions that were found, highest first."),
});

const otherResult = z.object({
  name: text.describe("Not supported: the name of the subscription."),
  artifactReferences: z
    .array(artifact)
    .optional()
    .describe("Not supported: the artifacts that the subscription found."),
});

const discoveredArtifacts = optionals({
  discoveredAt: time.describe("When Slipway found these artifacts."),
  git: z.array(discoveredCommits).describe("What each `git` subscription found."),
  images: z.array(discoveredImages).describe("What each `image` subscription found."),
  charts: z.array(discoveredCharts).describe("What each `chart` subscription found."),
  results: z
    .array(otherResult)
    .describe("Not supported: Slipway has no other kinds of subscription, and does not write this field."),
});

export const warehouseStatus = optionals({
  conditions: standardConditions.describe(
    "Conditions such as `Ready`, `Healthy` and `FreightCreated`, which say how the last check went.",
  ),
  observedGeneration,
  lastHandledRefresh,
  lastFreightID: text.describe(
    "The name of the Freight that the Warehouse last created from its newest artifacts.",
  ),
  discoveredArtifacts: discoveredArtifacts.describe(
    "The artifacts that the last successful check found, up to each subscription's `discoveryLimit`.",
  ),
}).describe("What the Warehouse has found. Slipway writes this.");

export type WarehouseSpec = Described<typeof warehouseSpec>;
export type WarehouseStatus = Described<typeof warehouseStatus>;
export type DiscoveredArtifacts = Described<typeof discoveredArtifacts>;
export type DiscoveredCommits = Described<typeof discoveredCommits>;
export type DiscoveredImages = Described<typeof discoveredImages>;
export type DiscoveredCharts = Described<typeof discoveredCharts>;
