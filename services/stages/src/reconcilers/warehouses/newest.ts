import {
  type DiscoveredArtifacts,
  type Draft,
  type Freight,
  type FreightContents,
  KARGO,
  namespaceOf,
  type Origin,
  timestamp,
  type Warehouse,
} from "@slipway/resources";
import { freightId } from "../../model/freight-identity.ts";

/** How far ahead of the clock a time of discovery may be put, to keep Freight in order. */
const MAX_LEAD_MS = 60_000;

/** The first find of each subscription. */
export function newestOf({ git, images, charts }: DiscoveredArtifacts): FreightContents {
  return {
    ...(git && {
      commits: git.flatMap(({ repoURL, subscriptionName, commits = [] }) =>
        commits.slice(0, 1).map(({ id, branch, tag, subject: message, author, committer }) => ({
          repoURL,
          id,
          branch,
          tag,
          message,
          author,
          committer,
          subscriptionName,
        })),
      ),
    }),
    ...(images && {
      images: images.flatMap(({ repoURL, subscriptionName, references = [] }) =>
        references
          .slice(0, 1)
          .map(({ tag, digest, annotations }) => ({ repoURL, tag, digest, annotations, subscriptionName })),
      ),
    }),
    ...(charts && {
      charts: charts.flatMap(({ repoURL, name, subscriptionName, versions = [] }) =>
        versions.slice(0, 1).map((version) => ({ repoURL, name, version, subscriptionName })),
      ),
    }),
  };
}

export function originOf({ metadata }: Warehouse): Origin {
  return { kind: "Warehouse", name: metadata.name };
}

/** The name of the Freight with these contents, and a draft of it unless the Project has it, under whatever name. */
export function freightFor(
  {
    warehouse,
    freight: existing,
    alias,
  }: { readonly warehouse: Warehouse; readonly freight: readonly Freight[]; readonly alias: string },
  contents: FreightContents,
  now: number,
): { readonly name: string; readonly draft?: Draft<Freight> } {
  const origin = originOf(warehouse);
  const name = freightId(origin, contents);
  const siblings = existing.filter((freight) => freight.origin?.name === origin.name);
  const same =
    existing.find(({ metadata }) => metadata.name === name) ??
    siblings.find((freight) => freightId(origin, freight) === name);
  if (same) return { name: same.metadata.name };

  // Stages take the Freight with the latest time, in whole seconds, so two in one second must not tie.
  const discoveredAt = siblings
    .map((freight) => Date.parse(freight.discoveredAt ?? freight.metadata.creationTimestamp) + 1000)
    .filter((time) => time < now + MAX_LEAD_MS)
    .reduce((a, b) => Math.max(a, b), now);
  const metadata = { namespace: namespaceOf(warehouse), name, labels: { [KARGO.alias]: alias } };
  return { name, draft: { metadata, origin, alias, discoveredAt: timestamp(discoveredAt), ...contents } };
}
