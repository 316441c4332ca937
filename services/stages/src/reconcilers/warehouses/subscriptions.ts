// The CRD gives subscriptions no schema, so their checks and defaults are here.
import { messageOf } from "@slipway/async";
import { z } from "zod";
import { parseRepository } from "../../clients/registries/repository.ts";
import { parseConstraint } from "../../model/constraint.ts";

const text = z.string({
  error: ({ input }) => (input === undefined ? "is required" : "must be a string; put it in quotes"),
});

/** Text that `parse` does not throw on. */
export function parsedBy(parse: (text: string) => unknown): z.ZodString {
  return text.superRefine((value, context) => {
    try {
      parse(value);
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error), continue: false });
    }
  });
}

/** YAML's `branch:` and a template's `branch: ""` both mean that there is none. */
function withoutBlanks(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null && field !== ""));
}

const common = {
  // The URL is copied into status and Freight.
  repoURL: text.trim().refine((url) => !/^\w+:\/\/[^/:]*:[^/]*@/.test(url), {
    error: "must not hold a password; put it in a Secret",
    abort: true,
  }),
  discoveryLimit: z.int().min(1).max(100).default(20),
  insecureSkipTLSVerify: z.boolean().default(false),
};

// Compiling a pattern can be slow, so `parseSpec` does that, in a worker.
const tagFilters = z.object({
  strictSemvers: z.boolean().default(true),
  allowTagsRegexes: z.array(text).default([]),
  ignoreTagsRegexes: z.array(text).default([]),
  allowTags: text.optional(),
  ignoreTags: z.array(text).default([]),
});

/** Folds the older `allowTags` into the field that replaced it. */
function withTagRegexes<T extends z.output<typeof tagFilters>>({
  allowTags,
  ...rest
}: T): Omit<T, "allowTags"> {
  return {
    ...rest,
    allowTagsRegexes: [...rest.allowTagsRegexes, ...(allowTags === undefined ? [] : [allowTags])],
  };
}

const git = z
  .strictObject({
    ...common,
    ...tagFilters.shape,
    repoURL: common.repoURL.regex(
      /^(?:(?:https?|ssh):\/\/[^\s/-]\S*|\w[\w.-]*@\w[\w.-]*:\S+)$/i,
      "must be an http(s):// or ssh:// URL, or USER@HOST:PATH",
    ),
    commitSelectionStrategy: z
      .enum(["NewestFromBranch", "SemVer", "Lexical", "NewestTag"])
      .default("NewestFromBranch"),
    branch: text.optional(),
    since: z.iso.datetime({ offset: true, error: "must be a time such as 2025-01-31T00:00:00Z" }).optional(),
    semverConstraint: parsedBy(parseConstraint).optional(),
    includePaths: z.array(text).default([]),
    excludePaths: z.array(text).default([]),
    expressionFilter: text.optional(),
    blobless: z.boolean().default(false),
  })
  .transform(withTagRegexes);

const image = z
  .strictObject({
    ...common,
    ...tagFilters.shape,
    repoURL: common.repoURL.pipe(parsedBy(parseRepository)),
    imageSelectionStrategy: z.enum(["SemVer", "Lexical", "NewestBuild", "Digest"]).default("SemVer"),
    constraint: text.optional(),
    semverConstraint: text.optional(),
    platform: text.regex(/^[^/\s]+(\/[^/\s]+){1,2}$/, "must be OS/ARCH or OS/ARCH/VARIANT").optional(),
    cacheByTag: z.boolean().default(false),
    /** Older versions of Kargo made links from it. It selects nothing. */
    gitRepoURL: text.optional(),
  })
  .transform(({ semverConstraint, constraint = semverConstraint, ...rest }, context) => {
    const rule = {
      SemVer: parsedBy(parseConstraint).optional(),
      Digest: text.regex(/^\w[\w.-]{0,127}$/, "must be the name of a tag"),
      Lexical: text.optional(),
      NewestBuild: text.optional(),
    }[rest.imageSelectionStrategy];
    for (const { message } of rule.safeParse(constraint).error?.issues ?? [])
      context.addIssue({ code: "custom", path: ["constraint"], message });
    return withTagRegexes({ ...rest, constraint });
  });

const chart = z
  .strictObject({
    ...common,
    repoURL: common.repoURL.pipe(parsedBy(checkChartUrl)),
    name: text.optional(),
    semverConstraint: parsedBy(parseConstraint).optional(),
  })
  .refine(({ repoURL, name }) => repoURL.startsWith("oci://") === (name === undefined), {
    path: ["name"],
    error: "is required with an http(s):// repoURL, and must be empty with an oci:// one",
  });

function checkChartUrl(url: string): void {
  if (url.startsWith("oci://")) parseRepository(url.slice("oci://".length));
  else if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new Error("must be an http(s):// or oci:// URL");
}

export const gitSubscription = z.preprocess(withoutBlanks, git);
export const imageSubscription = z.preprocess(withoutBlanks, image);
export const chartSubscription = z.preprocess(withoutBlanks, chart);

export const subscription = z.preprocess(
  withoutBlanks,
  z
    .strictObject(
      {
        name: text
          .regex(
            /^[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?$/,
            "must be up to 63 lower-case letters, digits and inner hyphens",
          )
          .optional(),
        git: gitSubscription.optional(),
        image: imageSubscription.optional(),
        chart: chartSubscription.optional(),
      },
      {
        error: (issue) =>
          issue.code === "unrecognized_keys"
            ? `"${issue.keys.join('", "')}" is not supported; the kinds are git, image and chart`
            : undefined,
      },
    )
    .refine((each) => [each.git, each.image, each.chart].filter(Boolean).length === 1, {
      error: "must have exactly one of git, image and chart",
      when: ({ issues }) => issues.length === 0,
    }),
);

export type GitSubscription = z.output<typeof gitSubscription>;
export type ImageSubscription = z.output<typeof imageSubscription>;
export type ChartSubscription = z.output<typeof chartSubscription>;
