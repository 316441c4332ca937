import { keyOf, namespaceOf, RELEASE_LABEL, type TrafficTarget } from "@slipway/resources";

/** By cluster, then by release. Sums of 32-bit weights are exact in a double. */
export type Weights = ReadonlyMap<string, ReadonlyMap<string, number>>;

export type Fold = { readonly weights: Weights } | { readonly error: string };

/** Merges one app's TrafficTargets into one table, or returns the error of the first invalid one. */
export function foldWeights(targets: readonly TrafficTarget[]): Fold {
  const weights = new Map<string, Map<string, number>>();
  const targetNames = new Map<string, string>();

  for (const target of targets) {
    const [{ name }, release] = [target.metadata, releaseOf(target)];
    if (release === undefined) return { error: missingLabelError(target, RELEASE_LABEL) };

    const earlier = targetNames.get(release);
    if (earlier !== undefined) {
      const key = keyOf({ namespace: namespaceOf(target), name: release });
      return { error: `multiple TrafficTargets for the same release "${key}": [${name} ${earlier}]` };
    }
    targetNames.set(release, name);

    for (const { name: cluster, weight } of target.spec.clusters) {
      const releases = weights.get(cluster) ?? new Map<string, number>();
      weights.set(cluster, releases.set(release, (releases.get(release) ?? 0) + weight));
    }
  }
  return { weights };
}

export function totalOf(releases: ReadonlyMap<string, number>): number {
  return [...releases.values()].reduce((sum, weight) => sum + weight, 0);
}

/** Of a TrafficTarget or a pod. The empty string is a release like any other. */
export function releaseOf({ metadata }: Pick<TrafficTarget, "metadata">): string | undefined {
  return metadata.labels?.[RELEASE_LABEL];
}

export function missingLabelError({ metadata }: TrafficTarget, label: string): string {
  return `TrafficTarget "${keyOf(metadata)}" needs a "${label}" label in order to select resources in the target clusters`;
}
