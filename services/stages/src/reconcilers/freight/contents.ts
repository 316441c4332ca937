import type { Freight, Warehouse } from "@slipway/resources";
import { subscription } from "../warehouses/subscriptions.ts";
import { normalizeChartUrl, normalizeGitUrl } from "../../model/freight-identity.ts";

export interface Warning {
  readonly reason: string;
  readonly message: string;
}

interface Source {
  readonly repoURL?: string | undefined;
  readonly name?: string | undefined;
}

/** Each is an Event. */
const MAX_WARNINGS = 10;

/** Every change of new Freight asks for these, and a cached Warehouse never changes. */
const knownSources = new WeakMap<Warehouse, ReadonlySet<string> | undefined>();

const describeGit = ({ repoURL = "" }: Source): string => `git repository ${normalizeGitUrl(repoURL)}`;
const describeImage = ({ repoURL = "" }: Source): string => `image ${repoURL}`;
const describeChart = ({ repoURL = "", name }: Source): string =>
  `chart ${normalizeChartUrl(repoURL)}${name ? `/${name}` : ""}`;

/** Freight should hold one artifact for each of its Warehouse's subscriptions, and no other. */
export function contentWarnings(freight: Freight, warehouse: Warehouse | undefined): Warning[] {
  const { origin, commits = [], images = [], charts = [] } = freight;
  if (warehouse === undefined)
    return [{ reason: "WarehouseNotFound", message: `There is no Warehouse "${origin.name}"` }];

  if (!knownSources.has(warehouse)) knownSources.set(warehouse, sourcesOf(warehouse));
  const wanted = knownSources.get(warehouse);
  // A Warehouse reports its own faults.
  if (wanted === undefined) return [];

  const held = [...commits.map(describeGit), ...images.map(describeImage), ...charts.map(describeChart)];
  const counts = new Map([...wanted].map((source) => [source, 0]));
  for (const source of held) counts.set(source, (counts.get(source) ?? 0) + 1);
  const warnings = [...counts].flatMap(([source, count]) => {
    if (wanted.has(source) && count === 1) return [];
    const message = wanted.has(source)
      ? `It should hold one version of the ${source}, and holds ${count}`
      : `The Warehouse "${origin.name}" does not subscribe to the ${source}`;
    return [{ reason: "ArtifactMismatch", message }];
  });
  return warnings.slice(0, MAX_WARNINGS);
}

function sourcesOf({ spec }: Warehouse): Set<string> | undefined {
  const subscriptions = subscription.array().safeParse(spec.subscriptions).data;
  const sources = subscriptions?.flatMap(({ git, image, chart }) => [
    ...(git ? [describeGit(git)] : []),
    ...(image ? [describeImage(image)] : []),
    ...(chart ? [describeChart(chart)] : []),
  ]);
  return sources && new Set(sources);
}
