import type { DiscoveredArtifacts } from "@slipway/resources";

/** The API server stores about 1.5 MiB, and the Warehouse's spec needs its share. */
const MAX_KIB = 512;

/** Leaves out the refs that were seen, and then the older finds, until the rest fits in a status. */
export function storable(artifacts: DiscoveredArtifacts): DiscoveredArtifacts {
  if (fits(artifacts)) return artifacts;
  const { git, images, charts } = artifacts;
  for (const kept of [100, 20, 5, 1]) {
    const fewer = {
      ...(git && {
        git: git.map(({ repoURL, subscriptionName, commits = [] }) => ({
          repoURL,
          subscriptionName,
          commits: commits.slice(0, kept),
        })),
      }),
      ...(images && {
        images: images.map((each) => ({ ...each, references: each.references?.slice(0, kept) })),
      }),
      ...(charts && { charts: charts.map((each) => ({ ...each, versions: each.versions?.slice(0, kept) })) }),
    };
    if (fits(fewer)) return fewer;
  }
  throw new Error(`the newest artifacts alone take more than ${MAX_KIB} KiB, and cannot be stored`);
}

function fits(artifacts: DiscoveredArtifacts): boolean {
  return Buffer.byteLength(JSON.stringify(artifacts)) <= MAX_KIB * 1024;
}
