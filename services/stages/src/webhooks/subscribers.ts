import { selects, type Warehouse } from "@slipway/resources";
import { normalizeChartUrl, normalizeGitUrl, normalizeImageUrl } from "../model/repository-urls.ts";
import { parseSpec, type ParsedSpec } from "../reconcilers/warehouses/spec.ts";
import { selectTags, selectVersions } from "../reconcilers/warehouses/tags.ts";
import type { Selection } from "./delivery.ts";

type Subscriber = Pick<Warehouse, "metadata" | "spec">;
type Subscriptions = Pick<ParsedSpec, "git" | "images" | "charts">;

export function isSelected({ metadata, spec }: Subscriber, selection: Selection): boolean {
  const parsed = parseSpec(spec);
  const subscriptions = "error" in parsed ? { git: [], images: [], charts: [] } : parsed;
  switch (selection.kind) {
    case "gitPush":
      return wantsRef(subscriptions, selection.urls, selection.ref);
    case "registryPush":
      return wantsTag(subscriptions, selection.reference, selection.tag);
    case "targets":
      return selection.targets.some(
        ({ name, selector, urls }) =>
          (name === undefined || metadata.name === name) &&
          selects(selector, metadata.labels) &&
          urls.every(({ url, isWanted }) => subscribedUrls(subscriptions).includes(url) === isWanted),
      );
  }
}

/** Whether a push of this ref can give the subscriptions something new. */
function wantsRef(subscriptions: Subscriptions, urls: readonly string[], ref: string): boolean {
  const repositories = new Set(urls.map(normalizeGitUrl));
  const [, namespace, name = ""] = /^refs\/(heads|tags)\/(.+)$/.exec(ref) ?? [];
  return subscriptions.git.some(
    (git) =>
      repositories.has(normalizeGitUrl(git.repoURL)) &&
      (git.commitSelectionStrategy === "NewestFromBranch"
        ? namespace === "heads" && (git.branch ?? name) === name
        : namespace === "tags" && selectTags([name], git).length > 0),
  );
}

/** Whether an image or a chart with this tag can give them something new. Without a tag, any subscription to it can. */
function wantsTag({ images, charts }: Subscriptions, reference: string, tag: string | undefined): boolean {
  const repository = normalizeImageUrl(reference.toLowerCase());
  const wantsImage = images
    .filter(({ repoURL }) => normalizeImageUrl(repoURL) === repository)
    .some(
      (image) =>
        !tag ||
        (image.imageSelectionStrategy === "Digest"
          ? image.constraint === tag
          : selectTags([tag], image).length > 0),
    );
  const wantsChart = charts
    .filter(({ repoURL }) => normalizeChartUrl(repoURL) === repository)
    .some(
      ({ semverConstraint: constraint }) =>
        !tag || selectVersions([tag.replaceAll("_", "+")], { constraint, strict: true }).length > 0,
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
