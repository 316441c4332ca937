import { selects, type Warehouse } from "@slipway/resources";
import { normalizeChartUrl, normalizeGitUrl, normalizeImageUrl } from "../model/repository-urls.ts";
import { parseSpec, type ParsedSpec } from "../reconcilers/warehouses/spec.ts";
import { selectTags, selectVersions } from "../reconcilers/warehouses/tags.ts";
import type { WarehouseSelection } from "./delivery.ts";
import { locationOf } from "./location.ts";

type Subscriber = Pick<Warehouse, "metadata" | "spec">;
type Subscriptions = Pick<ParsedSpec, "git" | "images" | "charts">;

export function isSelected({ metadata, spec }: Subscriber, selection: WarehouseSelection): boolean {
  const parsed = parseSpec(spec);
  const subscriptions = "error" in parsed ? { git: [], images: [], charts: [] } : parsed;
  switch (selection.kind) {
    case "gitPush":
      return wantsRefs(subscriptions, selection.urls, selection.refs);
    case "registryPush":
      return wantsTags(subscriptions, selection.references, selection.tags);
    case "targets":
      return selection.targets.some(
        ({ name, selector, urls }) =>
          (name === undefined || metadata.name === name) &&
          selects(selector, metadata.labels) &&
          urls.every(({ url, isWanted }) => subscribedUrls(subscriptions).includes(url) === isWanted),
      );
  }
}

/** Whether a push of these refs can give the subscriptions something new. */
function wantsRefs({ git }: Subscriptions, urls: readonly string[], refs: readonly string[]): boolean {
  const repositories = new Set(urls.map(locationOf));
  const under = (prefix: string): string[] =>
    refs.filter((ref) => ref.startsWith(prefix)).map((ref) => ref.slice(prefix.length));
  return git
    .filter(({ repoURL }) => repositories.has(locationOf(repoURL)))
    .some((each) =>
      each.commitSelectionStrategy === "NewestFromBranch"
        ? under("refs/heads/").some((name) => (each.branch ?? name) === name)
        : selectTags(under("refs/tags/"), each).length > 0,
    );
}

/** Whether an image or a chart with these tags can give them something new. Without tags, any subscription to it can. */
function wantsTags(
  { images, charts }: Subscriptions,
  references: readonly string[],
  tags: readonly string[],
): boolean {
  const repositories = new Set(references.map((reference) => normalizeImageUrl(reference.toLowerCase())));
  const versions = tags.map((tag) => tag.replaceAll("_", "+"));
  const wantsImage = images
    .filter(({ repoURL }) => repositories.has(normalizeImageUrl(repoURL)))
    .some(
      (image) =>
        tags.length === 0 ||
        (image.imageSelectionStrategy === "Digest"
          ? tags.some((tag) => tag === image.constraint)
          : selectTags(tags, image).length > 0),
    );
  const wantsChart = charts
    .filter(({ repoURL }) => repositories.has(normalizeChartUrl(repoURL)))
    .some(
      ({ semverConstraint: constraint }) =>
        tags.length === 0 || selectVersions(versions, { constraint, strict: true }).length > 0,
    );
  return wantsImage || wantsChart;
}

function subscribedUrls({ git, images, charts }: Subscriptions): string[] {
  return [
    ...git.map(({ repoURL }) => normalizeGitUrl(repoURL)),
    ...images.map(({ repoURL }) => normalizeImageUrl(repoURL)),
    ...charts.map(({ repoURL }) => normalizeChartUrl(repoURL)),
  ];
}
