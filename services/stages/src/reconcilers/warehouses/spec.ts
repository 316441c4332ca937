import type { WarehouseSpec } from "@slipway/resources";
import { defineTask } from "@slipway/workers/task";
import { z } from "zod";
import { goDuration } from "../../model/go-duration.ts";
import { regexMatcher } from "../../model/patterns.ts";
import { normalizeChartUrl, normalizeGitUrl, normalizeImageUrl } from "../../model/repository-urls.ts";
import { pathMatcher } from "./git/paths.ts";
import {
  type ChartSubscription,
  type GitSubscription,
  type ImageSubscription,
  parsedBy,
  subscription,
} from "./subscriptions.ts";

export interface Named {
  readonly subscriptionName?: string | undefined;
}

/** A Warehouse's spec, checked and with its defaults. */
export interface ParsedSpec {
  readonly intervalMs: number;
  readonly isAutomatic: boolean;
  readonly criteria: string | undefined;
  readonly git: readonly (GitSubscription & Named)[];
  readonly images: readonly (ImageSubscription & Named)[];
  readonly charts: readonly (ChartSubscription & Named)[];
}

const DEFAULT_INTERVAL_MS = 300_000;
/** The time of a discovery is stored in whole seconds. */
const SHORTEST_INTERVAL_MS = 1000;

const schema = z.object({
  interval: goDuration.default(0),
  subscriptions: z
    .array(subscription)
    .min(1, "must not be empty")
    .superRefine(
      (subscriptions, context) => {
        for (const [index, first] of repeatsIn(subscriptions.map(repositoryKey)))
          context.addIssue({
            code: "custom",
            path: [index],
            message: `names the same repository as subscriptions[${first}]`,
          });
        for (const [index, first] of repeatsIn(subscriptions.map(({ name }) => name)))
          context.addIssue({
            code: "custom",
            path: [index, "name"],
            message: `is also the name of subscriptions[${first}]`,
          });
      },
      { when: ({ issues }) => issues.length === 0 },
    ),
});

/** Only the fields that hold patterns. Whatever else is wrong with them is for `schema` to say. */
const patterns = z
  .object({
    allowTags: parsedBy(regexMatcher),
    allowTagsRegexes: z.array(parsedBy(regexMatcher)),
    ignoreTagsRegexes: z.array(parsedBy(regexMatcher)),
    includePaths: z.array(parsedBy(pathMatcher)),
    excludePaths: z.array(parsedBy(pathMatcher)),
  })
  .partial()
  .optional();
const patternSchema = z.object({ subscriptions: z.array(z.object({ git: patterns, image: patterns })) });

export const PARSE_SPEC = defineTask("checking the subscriptions", parseSpec);

export function parseSpec(spec: WarehouseSpec): ParsedSpec | { readonly error: string } {
  const { data, error } = schema.safeParse(spec);
  const badPatterns =
    patternSchema.safeParse(spec).error?.issues.filter(({ code }) => code === "custom") ?? [];
  if (error || badPatterns.length > 0) {
    const issues = [...(error?.issues ?? []), ...badPatterns];
    return {
      error: issues.map(({ path, message }) => `spec.${z.core.toDotPath(path)}: ${message}`).join("; "),
    };
  }
  const { interval, subscriptions } = data;
  return {
    // Go clients write an interval that was never set as 0s.
    intervalMs: Math.max(interval || DEFAULT_INTERVAL_MS, SHORTEST_INTERVAL_MS),
    isAutomatic: spec.freightCreationPolicy !== "Manual",
    criteria: spec.freightCreationCriteria?.expression?.trim() || undefined,
    git: subscriptions.flatMap(({ name, git }) => (git ? { ...git, subscriptionName: name } : [])),
    images: subscriptions.flatMap(({ name, image }) => (image ? { ...image, subscriptionName: name } : [])),
    charts: subscriptions.flatMap(({ name, chart }) => (chart ? { ...chart, subscriptionName: name } : [])),
  };
}

/** The index of each key that came before, and the index of its first use. */
function* repeatsIn(keys: readonly (string | undefined)[]): Generator<[number, number]> {
  const firstUses = new Map<string, number>();
  for (const [index, key] of keys.entries()) {
    if (key === undefined) continue;
    const first = firstUses.get(key);
    if (first === undefined) firstUses.set(key, index);
    else yield [index, first];
  }
}

function repositoryKey({ git, image, chart }: z.output<typeof subscription>): string {
  if (git) return `git ${normalizeGitUrl(git.repoURL)}`;
  if (image) return `image ${normalizeImageUrl(image.repoURL)}`;
  // The normal form of an http(s) URL loses its port unless it has a path.
  return `chart ${normalizeChartUrl(`${chart?.repoURL.replace(/\/$/, "")}/${chart?.name ?? ""}`)}`;
}
