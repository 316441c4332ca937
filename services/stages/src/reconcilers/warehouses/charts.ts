import type { DiscoveredCharts } from "@slipway/resources";
import { type IndexAccess, indexedChartVersions, ociChartVersions } from "../../clients/registries/charts.ts";
import type { ChartSubscription } from "./subscriptions.ts";
import { SELECT_VERSIONS } from "./tags.ts";

export async function discoverCharts(
  { repoURL, name, semverConstraint, discoveryLimit }: ChartSubscription,
  access: IndexAccess,
): Promise<DiscoveredCharts> {
  const isOci = name === undefined;
  const all = await (isOci ? ociChartVersions(repoURL, access) : indexedChartVersions(repoURL, name, access));
  return {
    repoURL,
    ...(name !== undefined && { name }),
    ...(semverConstraint !== undefined && { semverConstraint }),
    versions: await access.offload(SELECT_VERSIONS, {
      versions: all,
      constraint: semverConstraint,
      strict: isOci,
      limit: discoveryLimit,
    }),
  };
}
