import { z } from "zod";
import { type Described, optionals, schemaless, standardConditions, stringMap, time } from "../schema.ts";
import { artifact } from "./freight.ts";

const text = z.string();

export const warehouseSpec = z.object({
  shard: text.optional(),
  interval: text.optional(),
  freightCreationPolicy: z.enum(["Automatic", "Manual"]).optional(),
  freightCreationCriteria: optionals({ expression: text }).optional(),
  subscriptions: z.array(schemaless()),
});

const discoveredCommits = z.object({
  repoURL: text,
  subscriptionName: text.optional(),
  commits: z
    .array(
      optionals({
        id: text,
        branch: text,
        tag: text,
        subject: text,
        author: text,
        committer: text,
        creatorDate: time,
      }),
    )
    .optional(),
  observedRefs: optionals({ branchHead: text, tags: z.array(z.object({ name: text, id: text })) }).optional(),
});

const discoveredImages = z.object({
  repoURL: text,
  subscriptionName: text.optional(),
  platform: text.optional(),
  references: z
    .array(
      z.object({ tag: text, digest: text, annotations: stringMap.optional(), createdAt: time.optional() }),
    )
    .optional(),
});

const discoveredCharts = z.object({
  repoURL: text,
  subscriptionName: text.optional(),
  name: text.optional(),
  semverConstraint: text.optional(),
  versions: z.array(text).optional(),
});

const discoveredArtifacts = optionals({
  discoveredAt: time,
  git: z.array(discoveredCommits),
  images: z.array(discoveredImages),
  charts: z.array(discoveredCharts),
  results: z.array(z.object({ name: text, artifactReferences: z.array(artifact).optional() })),
});

export const warehouseStatus = optionals({
  conditions: standardConditions,
  observedGeneration: z.int(),
  lastHandledRefresh: text,
  lastFreightID: text,
  discoveredArtifacts,
});

export type WarehouseSpec = Described<typeof warehouseSpec>;
export type WarehouseStatus = Described<typeof warehouseStatus>;
export type DiscoveredArtifacts = Described<typeof discoveredArtifacts>;
export type DiscoveredCommits = Described<typeof discoveredCommits>;
export type DiscoveredImages = Described<typeof discoveredImages>;
export type DiscoveredCharts = Described<typeof discoveredCharts>;
