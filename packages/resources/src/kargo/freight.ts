import { z } from "zod";
import { anyJson, type Described, immutable, optionals, type CelRule, stringMap, time } from "../schema.ts";

const text = z.string();

/** The API server refuses a rule whose cost it cannot bound, so whatever rules compare has a longest length. */
export const boundedName = text.max(253);

export const origin = z.object({
  kind: z.enum(["Warehouse"]).describe("The kind of the origin, which is always `Warehouse`."),
  name: boundedName.describe("The name of a Warehouse in the same Project."),
});

export const subscriptionName = text.describe("The name of the Warehouse's subscription, if it has one.");

/** What is known of a commit, both in Freight and in a Warehouse's status. */
export const commitFields = {
  id: text.describe("The hash of the commit."),
  branch: text.describe("The branch on which the commit was found, if the subscription names one."),
  tag: text.describe("The tag by which the commit was found, if the subscription selects tags."),
  author: text.describe("The name and email address of the commit's author."),
  committer: text.describe("The name and email address of the committer."),
};

export const imageFields = {
  tag: text.describe("The tag of the image."),
  digest: text.describe("The digest that the tag pointed at when the image was found."),
  annotations: stringMap.optional().describe("The OCI annotations of the image."),
};

export const gitUrl = text.describe("The URL of the git repository.");
export const imageUrl = text.describe("The image's repository, without a tag.");
export const chartUrl = text.describe(
  "The URL of the chart repository, or of the chart itself in an OCI registry.",
);
export const chartName = text.describe("The name of the chart. A chart in an OCI registry has none.");

const commit = optionals({
  repoURL: gitUrl,
  ...commitFields,
  message: text.describe("The first line of the commit message."),
  subscriptionName,
});
const image = optionals({ repoURL: imageUrl, ...imageFields, subscriptionName });
const chart = optionals({
  repoURL: chartUrl,
  name: chartName,
  version: text.describe("The version of the chart."),
  subscriptionName,
});

export const artifact = z.object({
  artifactType: text.optional().describe("The type of the artifact."),
  subscriptionName: text.describe("The name of the subscription that the artifact belongs to."),
  version: text.describe("The version of the artifact."),
  metadata: anyJson.optional().describe("Any further data about the artifact."),
});

const lists = {
  commits: z.array(commit).describe("The git commits in the Freight."),
  images: z.array(image).describe("The container images in the Freight."),
  charts: z.array(chart).describe("The Helm charts in the Freight."),
  artifacts: z
    .array(artifact)
    .describe(
      "Artifacts of other types. Slipway stores and shows them, but its Warehouses do not discover any.",
    ),
};
const contents = optionals(lists);

const freightOrigin = origin.describe("The Warehouse that the Freight comes from.");

/** Freight has no spec. These are its top-level fields. */
export const freightBody = optionals({
  commits: immutable(lists.commits),
  images: immutable(lists.images),
  charts: immutable(lists.charts),
  artifacts: immutable(lists.artifacts),
  alias: text.describe(
    "A readable name that is unique in the Project. You can change it, and the label `kargo.akuity.io/alias` follows. Defaults to a generated name, such as `calm-otter`.",
  ),
  discoveredAt: time.describe(
    "When the Freight was discovered, which decides which Freight is the newest. Defaults to the time of its creation.",
  ),
}).extend({ origin: immutable(freightOrigin) });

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

export const freightStatus = optionals({
  currentlyIn: z
    .record(
      text,
      optionals({
        since: time.describe("When the Freight arrived in the Stage. Its soak time counts from here."),
      }),
    )
    .describe("The Stages that have this Freight now, by name."),
  verifiedIn: z
    .record(
      text,
      optionals({
        verifiedAt: time.describe("When the Freight was verified in the Stage."),
        longestSoak: text.describe(
          "The Freight's longest finished stay in the Stage, as a duration. Slipway compares it with `requiredSoakTime`.",
        ),
      }),
    )
    .describe(
      "The Stages in which this Freight has been verified, by name. A later failure does not remove an entry.",
    ),
  approvedFor: z
    .record(text, optionals({ approvedAt: time.describe("When the approval was given.") }))
    .describe(
      "The Stages for which somebody has approved this Freight, by name. Those Stages may take it without upstream verification or a soak.",
    ),
  metadata: z.record(text, anyJson).describe("Values that `set-metadata` steps have stored on the Freight."),
}).describe("Where the Freight is, and where it has been verified or approved.");

export const freightReference = contents.extend({
  name: text.optional().describe("The name of the Freight."),
  origin: freightOrigin.optional(),
});

const verification = optionals({
  id: text.describe(
    "The ID of the verification. The annotations `kargo.akuity.io/reverify` and `kargo.akuity.io/abort` refer to it.",
  ),
  actor: text.describe("Who asked for the verification, if a person did."),
  startTime: time.describe("When the verification started."),
  finishTime: time.describe("When the verification ended."),
  phase: text.describe(
    "The phase of the verification: `Pending`, `Running`, `Successful`, `Inconclusive`, `Error` or `Failed`.",
  ),
  message: text.describe("Why the verification ended as it did."),
  analysisRun: z
    .object({
      namespace: text.describe("The namespace of the AnalysisRun."),
      name: text.describe("The name of the AnalysisRun."),
      phase: text.describe("The phase in which Slipway last saw the AnalysisRun."),
    })
    .describe("The AnalysisRun that decides the verification, if the Stage has analysis templates."),
});

export const freightCollection = z.object({
  id: text.describe("An ID that is computed from the names of the Freight in `items`."),
  items: z
    .record(text, freightReference)
    .optional()
    .describe("One piece of Freight for each origin, under the key `Warehouse/NAME`."),
  verificationHistory: z
    .array(verification)
    .optional()
    .describe("The last 10 verifications of this combination of Freight, newest first."),
});

export type Origin = Described<typeof origin>;
export type FreightContents = Described<typeof contents>;
export type FreightBody = Described<typeof freightBody>;
export type FreightStatus = Described<typeof freightStatus>;
export type FreightReference = Described<typeof freightReference>;
export type FreightCollection = Described<typeof freightCollection>;
export type Verification = Described<typeof verification>;
