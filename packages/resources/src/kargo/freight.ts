import { z } from "zod";
import { anyJson, type Described, immutable, optionals, type CelRule, stringMap, time } from "../schema.ts";

const text = z.string();

/** The API server refuses a rule whose cost it cannot bound, so whatever rules compare has a longest length. */
export const boundedName = text.max(253);

export const origin = z.object({ kind: z.enum(["Warehouse"]), name: boundedName });

const commit = optionals({
  repoURL: text,
  id: text,
  branch: text,
  tag: text,
  message: text,
  author: text,
  committer: text,
  subscriptionName: text,
});
const image = optionals({
  repoURL: text,
  tag: text,
  digest: text,
  annotations: stringMap,
  subscriptionName: text,
});
const chart = optionals({ repoURL: text, name: text, version: text, subscriptionName: text });

export const artifact = z.object({
  artifactType: text.optional(),
  subscriptionName: text,
  version: text,
  metadata: anyJson.optional(),
});

const lists = {
  commits: z.array(commit),
  images: z.array(image),
  charts: z.array(chart),
  artifacts: z.array(artifact),
};
const contents = optionals(lists);

/** Freight has no spec. These are its top-level fields. */
export const freightBody = optionals({
  commits: immutable(lists.commits),
  images: immutable(lists.images),
  charts: immutable(lists.charts),
  artifacts: immutable(lists.artifacts),
  alias: text,
  discoveredAt: time,
}).extend({ origin: immutable(origin) });

const holds = (object: string, list: string): string =>
  `(has(${object}.${list}) && size(${object}.${list}) > 0)`;

export const freightRules: readonly CelRule[] = [
  {
    rule: Object.keys(lists)
      .map((list) => holds("self", list))
      .join(" || "),
    message: "Freight needs at least one commit, image, chart or artifact",
  },
  ...Object.keys(lists).map((list) => ({
    rule: `${holds("self", list)} == ${holds("oldSelf", list)}`,
    message: `${list} cannot be changed`,
  })),
];

/** Each map is keyed by Stage. */
export const freightStatus = optionals({
  currentlyIn: z.record(text, optionals({ since: time })),
  verifiedIn: z.record(text, optionals({ verifiedAt: time, longestSoak: text })),
  approvedFor: z.record(text, optionals({ approvedAt: time })),
  metadata: z.record(text, anyJson),
});

export const freightReference = contents.extend({ name: text.optional(), origin: origin.optional() });

const verification = optionals({
  id: text,
  actor: text,
  startTime: time,
  finishTime: time,
  phase: text,
  message: text,
  analysisRun: z.object({ namespace: text, name: text, phase: text }),
});

export const freightCollection = z.object({
  id: text,
  /** By origin, as `Warehouse/NAME`. */
  items: z.record(text, freightReference).optional(),
  /** Newest first. */
  verificationHistory: z.array(verification).optional(),
});

export type Origin = Described<typeof origin>;
export type FreightContents = Described<typeof contents>;
export type FreightBody = Described<typeof freightBody>;
export type FreightStatus = Described<typeof freightStatus>;
export type FreightReference = Described<typeof freightReference>;
export type FreightCollection = Described<typeof freightCollection>;
export type Verification = Described<typeof verification>;
