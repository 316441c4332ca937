import type { App, ClusterShares, ReleaseShare } from "@slipway/api/traffic-targets";
import { isPodActive, type TrafficTarget } from "@slipway/resources";
import { type AppRef, clustersOf } from "../app.ts";
import { type AppState, observeCluster } from "../cluster/observe.ts";
import { deployedOf } from "../cluster/plan.ts";
import { shift } from "../core/shift.ts";
import { foldWeights, releaseOf, totalOf, type Weights } from "../core/weights.ts";
import type { TargetsPorts } from "../ports.ts";
import { type ClusterError, isReachable } from "../remote-clusters.ts";

export async function describeApp(
  app: AppRef,
  targets: readonly TrafficTarget[],
  { remotes, scope }: TargetsPorts,
  signal: AbortSignal,
): Promise<App> {
  const unhandled = targets.flatMap((target) => {
    const { handled, reason } = scope.decisionFor(target);
    return handled ? [] : [`${target.metadata.name}: ${reason}`];
  });
  const fold = foldWeights(targets);
  if ("error" in fold) return { ...app, unhandled, problem: fold.error, clusters: [] };

  const clusters = clustersOf(...targets).map(async (cluster) => {
    const releases = fold.weights.get(cluster) ?? new Map<string, number>();
    return sharesIn(
      cluster,
      targets,
      fold.weights,
      await observeCluster({ app, cluster, releases }, remotes, {
        signal,
        readerOf: (view) => view.viewer,
        isFresh: isReachable,
      }),
    );
  });
  return { ...app, unhandled, problem: "", clusters: await Promise.all(clusters) };
}

export function sharesIn(
  cluster: string,
  targets: readonly TrafficTarget[],
  weights: Weights,
  found: Pick<AppState, "pods" | "endpoints"> | ClusterError,
): ClusterShares {
  const weighted = weights.get(cluster) ?? new Map<string, number>();
  const wanted = (release: string): Omit<ReleaseShare, "observed"> => {
    const weight = weighted.get(release);
    const target = weight === undefined ? undefined : targets.find((each) => releaseOf(each) === release);
    return {
      release,
      trafficTarget: target?.metadata.name ?? "",
      weight: weight ?? 0,
      wantedPercent: percent(weight ?? 0, totalOf(weighted)),
    };
  };
  if ("error" in found) {
    const releases = [...weighted.keys()]
      .toSorted()
      .map((release) => ({ ...wanted(release), observed: undefined }));
    return { name: cluster, problem: found.error, releases };
  }

  const { pods, endpoints } = found;
  const deployed = deployedOf({ cluster, pods, endpoints });
  // Deleting a TrafficTarget leaves its pods serving, and pods with no release can serve too.
  const serving = pods.filter((pod) => endpoints.isReady(pod)).map((pod) => releaseOf(pod) ?? "");
  const releases = [...new Set([...weighted.keys(), ...serving])].toSorted().map((release) => {
    const { target, ready } = shift(release, weights, deployed);
    const readyEndpoints = serving.filter((each) => each === release).length;
    const observed = {
      realPercent: percent(readyEndpoints, endpoints.readyCount),
      readyEndpoints,
      targetPods: target,
      pods: pods.filter((pod) => isPodActive(pod) && (releaseOf(pod) ?? "") === release).length,
      ready: ready && readyEndpoints === target,
    };
    return { ...wanted(release), observed };
  });
  return { name: cluster, problem: "", releases };
}

function percent(part: number, whole: number): number {
  return whole === 0 ? 0 : (100 * part) / whole;
}
