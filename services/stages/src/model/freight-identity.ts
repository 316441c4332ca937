import { createHash } from "node:crypto";
import { posix } from "node:path";
import type { FreightContents, Origin } from "@slipway/resources";
import { normalizeChartUrl, normalizeGitUrl } from "./repository-urls.ts";

export { normalizeChartUrl, normalizeGitUrl };

/** The name of the Freight with these contents. Kargo gives it the same name. */
export function freightId(origin: Origin, contents: FreightContents): string {
  return sha1(canonicalForm(origin, contents));
}

export function collectionId(names: readonly string[]): string {
  return sha1(names.toSorted(byBytes).join(","));
}

export function originKey({ kind, name }: Origin): string {
  return `${kind}/${name}`;
}

/** The text that is hashed. */
export function canonicalForm(origin: Origin, contents: FreightContents): string {
  const { commits = [], images = [], charts = [], artifacts = [] } = contents;
  const parts = [
    ...commits.map(({ repoURL = "", tag, id = "", subscriptionName }) =>
      named([normalizeGitUrl(repoURL), ...(tag ? [tag] : []), id].join(":"), subscriptionName),
    ),
    ...images.map(({ repoURL = "", tag = "", digest = "", subscriptionName }) =>
      named(`${repoURL}:${tag}@${digest}`, subscriptionName),
    ),
    ...charts.map(({ repoURL = "", name = "", version = "", subscriptionName }) =>
      named(`${chartPath(repoURL, name)}:${version}`, subscriptionName),
    ),
    ...artifacts.map(
      ({ artifactType = "", subscriptionName, version }) => `${artifactType}:${subscriptionName}:${version}`,
    ),
  ];
  return `${originKey(origin)}:${parts.sort(byBytes).join("|")}`;
}

function named(part: string, subscriptionName: string | undefined): string {
  return subscriptionName ? `${part}:${subscriptionName}` : part;
}

function chartPath(repoURL: string, name: string): string {
  const repository = normalizeChartUrl(repoURL);
  return repository || name ? posix.join(repository, name).replace(/(?<=.)\/$/, "") : "";
}

/** JavaScript's own order is by UTF-16 units, which differs beyond the Basic Multilingual Plane. */
export function byBytes(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

function sha1(text: string): string {
  return createHash("sha1").update(text).digest("hex");
}
