import type { Warehouse } from "@slipway/resources";
import { normalizeChartUrl, normalizeGitUrl, normalizeImageUrl } from "../model/repository-urls.ts";
import { parseSpec, type ParsedSpec } from "../reconcilers/warehouses/spec.ts";
import { selectTags, selectVersions } from "../reconcilers/warehouses/tags.ts";
import type { Selection } from "./delivery.ts";

/** Warehouses that a push of this ref can give something new. */
export function gitSubscribers(urls: readonly string[], ref: string): Selection {
  const repositories = new Set(urls.map(normalizeGitUrl));
  const [, namespace, name = ""] = /^refs\/(heads|tags)\/(.+)$/.exec(ref) ?? [];
  return (warehouse) =>
    subscriptionsOf(warehouse).git.some(
      (git) =>
        repositories.has(normalizeGitUrl(git.repoURL)) &&
        (git.commitSelectionStrategy === "NewestFromBranch"
          ? namespace === "heads" && (git.branch ?? name) === name
          : namespace === "tags" && selectTags([name], git).length > 0),
    );
}

/** Warehouses that an image or a chart with this tag can give something new. Without a tag, all that subscribe. */
export function registrySubscribers(reference: string, tag: string | undefined): Selection {
  const repository = normalizeImageUrl(reference.toLowerCase());
  return (warehouse) => {
    const { images, charts } = subscriptionsOf(warehouse);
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
  };
}

export function subscribedUrls(warehouse: Warehouse): string[] {
  const { git, images, charts } = subscriptionsOf(warehouse);
  return [
    ...git.map(({ repoURL }) => normalizeGitUrl(repoURL)),
    ...images.map(({ repoURL }) => normalizeImageUrl(repoURL)),
    ...charts.map(({ repoURL }) => normalizeChartUrl(repoURL)),
  ];
}

function subscriptionsOf({ spec }: Warehouse): Pick<ParsedSpec, "git" | "images" | "charts"> {
  const parsed = parseSpec(spec);
  return "error" in parsed ? { git: [], images: [], charts: [] } : parsed;
}
