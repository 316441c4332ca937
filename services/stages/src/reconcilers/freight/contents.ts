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

const describeGit = ({ repoURL = "" }: Source): string => `git repository ${normalizeGitUrl(repoURL)}`;
const describeImage = ({ repoURL = "" }: Source): string => `image ${repoURL}`;
const describeChart = ({ repoURL = "", name }: Source): string =>
  `chart ${normalizeChartUrl(repoURL)}${name ? `/${name}` : ""}`;

/** Freight should hold one artifact for each of its Warehouse's subscriptions, and no other. */
export function contentWarnings(freight: Freight, warehouse: Warehouse | undefined): Warning[] {
  const { origin, commits = [], images = [], charts = [] } = freight;
  if (warehouse === undefined)
    return [{ reason: "WarehouseNotFound", message: `There is no Warehouse "${origin.name}"` }];

  // A Warehouse reports its own faults.
  const subscriptions = subscription.array().safeParse(warehouse.spec.subscriptions).data;
  if (subscriptions === undefined) return [];

  const wanted = subscriptions.flatMap(({ git, image, chart }) => [
    ...(git ? [describeGit(git)] : []),
    ...(image ? [describeImage(image)] : []),
    ...(chart ? [describeChart(chart)] : []),
  ]);
  const held = [...commits.map(describeGit), ...images.map(describeImage), ...charts.map(describeChart)];
  return [...new Set([...wanted, ...held])].flatMap((source) => {
    const count = held.filter((each) => each === source).length;
    if (wanted.includes(source) && count === 1) return [];
    const message = wanted.includes(source)
      ? `It should hold one version of the ${source}, and holds ${count}`
      : `The Warehouse "${origin.name}" does not subscribe to the ${source}`;
    return [{ reason: "ArtifactMismatch", message }];
  });
}
