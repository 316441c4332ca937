import { defineTask } from "@slipway/workers/task";
import { byBytes } from "../../model/freight-identity.ts";
import { regexMatcher } from "../../model/patterns.ts";
import { parseConstraint } from "../../model/constraint.ts";
import type { GitSubscription, ImageSubscription } from "./subscriptions.ts";
import { compareVersions, parseVersion } from "../../model/version.ts";

export const SELECT_TAGS = defineTask(
  "choosing among the image's tags",
  ({ tags, subscription }: { tags: readonly string[]; subscription: ImageSubscription }) =>
    selectTags(tags, subscription),
  { timeoutSeconds: 30 },
);

export const SELECT_VERSIONS = defineTask(
  "choosing among the chart's versions",
  ({ versions, limit, ...rule }: { versions: readonly string[]; limit: number } & VersionRule) =>
    selectVersions(versions, rule).slice(0, limit),
  { timeoutSeconds: 30 },
);

interface VersionRule {
  readonly constraint: string | undefined;
  readonly strict: boolean;
}

/** Where Cosign, and a registry without the referrers API, keep what is attached to the image with this digest. */
const ATTACHMENT_TAG = /^sha(?:256|512)-[\da-f]{64}/;

/**
 * Every tag that a subscription admits, best first: by version for `SemVer`, and otherwise by name, descending.
 * A strategy that goes by date sorts the result again, which leaves that order to break its ties.
 */
export function selectTags(
  tags: readonly string[],
  subscription: GitSubscription | ImageSubscription,
): string[] {
  const allowed = subscription.allowTagsRegexes.map(regexMatcher);
  const ignored = subscription.ignoreTagsRegexes.map(regexMatcher);
  const ignoredNames = new Set(subscription.ignoreTags);
  const admitted = [...new Set(tags)].filter(
    (tag) =>
      !ignoredNames.has(tag) &&
      !("imageSelectionStrategy" in subscription && ATTACHMENT_TAG.test(tag)) &&
      !ignored.some((matches) => matches(tag)) &&
      (allowed.length === 0 || allowed.some((matches) => matches(tag))),
  );
  const [strategy, constraint] =
    "commitSelectionStrategy" in subscription
      ? [subscription.commitSelectionStrategy, subscription.semverConstraint]
      : [subscription.imageSelectionStrategy, subscription.constraint];
  return strategy === "SemVer"
    ? selectVersions(admitted, { constraint, strict: subscription.strictSemvers })
    : admitted.sort((a, b) => byBytes(b, a));
}

/** Those that are versions and meet the constraint, highest first. */
export function selectVersions(texts: readonly string[], { constraint, strict }: VersionRule): string[] {
  const admits = constraint === undefined ? () => true : parseConstraint(constraint);
  return texts
    .flatMap((text) => {
      const version = parseVersion(text, { strict });
      return version !== undefined && admits(version) ? [{ text, version }] : [];
    })
    .sort((a, b) => compareVersions(b.version, a.version) || byBytes(b.text, a.text))
    .map(({ text }) => text);
}
