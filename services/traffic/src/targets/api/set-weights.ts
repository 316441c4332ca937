import type { SetWeightsRequest } from "@slipway/api/traffic-targets";
import { sameJson } from "@slipway/kube";
import type { TrafficTarget, TrafficTargetSpec } from "@slipway/resources";
import { ServerError, Status } from "nice-grpc";
import { clustersOf } from "../app.ts";
import { foldWeights, releaseOf } from "../core/weights.ts";

type Entries = TrafficTargetSpec["clusters"];
type Request = Pick<SetWeightsRequest, "weights" | "clusters" | "drain">;

export interface Edit {
  readonly target: TrafficTarget;
  readonly clusters: Entries;
}

/**
 * The next write towards the weights asked for; undefined when they are all stored. No weight falls while another
 * has yet to rise, so no cluster's total passes through 0. Throws for a request that cannot be met.
 */
export function nextEdit(targets: readonly TrafficTarget[], request: Request): Edit | undefined {
  const fold = foldWeights(targets);
  if ("error" in fold) throw new ServerError(Status.FAILED_PRECONDITION, fold.error);
  const known = clustersOf(...targets);
  const unknown = request.clusters.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new ServerError(
      Status.NOT_FOUND,
      `the app has no cluster "${unknown}"; it has ${known.join(", ") || "none"}`,
    );

  const asked = Object.entries(request.weights).map(([release, weight]) => {
    const target = targetFor(release, targets);
    const names = request.clusters.length > 0 ? request.clusters : clustersOf(target);
    if (names.length === 0)
      throw new ServerError(
        Status.FAILED_PRECONDITION,
        `release "${release}" is in no cluster yet; name the clusters`,
      );
    const rising = names.filter((name) => weight > (fold.weights.get(name)?.get(release) ?? 0));
    return { target, weight, names, rising };
  });

  const finals = asked.map(({ target, names, weight }) => ({
    target,
    clusters: withWeight(target.spec.clusters, names, weight),
  }));
  const entries = targets.flatMap(
    (target) => finals.find((edit) => edit.target === target)?.clusters ?? target.spec.clusters,
  );
  const hasWeight = (cluster: string, among: Entries): boolean =>
    among.some(({ name, weight }) => name === cluster && weight > 0);
  const current = targets.flatMap(({ spec }) => spec.clusters);
  const drained = known.find((cluster) => hasWeight(cluster, current) && !hasWeight(cluster, entries));
  if (drained !== undefined && !request.drain) {
    throw new ServerError(
      Status.FAILED_PRECONDITION,
      `these weights leave no release to serve in cluster "${drained}"; ask for a drain if that is meant`,
    );
  }

  const rises = asked.map(({ target, rising, weight }) => ({
    target,
    clusters: withWeight(target.spec.clusters, rising, weight),
  }));
  return [...rises, ...finals].find(({ target, clusters }) => !sameJson(clusters, target.spec.clusters));
}

export function targetFor(release: string, targets: readonly TrafficTarget[]): TrafficTarget {
  const target = targets.find((each) => releaseOf(each) === release);
  if (target !== undefined) return target;
  const known = targets.flatMap((each) => releaseOf(each) ?? []).join(", ");
  throw new ServerError(
    Status.NOT_FOUND,
    `the app has no TrafficTarget for release "${release}"; it has ${known}`,
  );
}

/** A cluster's repeated entries would be added up, so only its first is kept. */
function withWeight(entries: Entries, names: readonly string[], weight: number): Entries {
  const missing = [...new Set(names)].filter((name) => !entries.some((entry) => entry.name === name));
  const kept = entries.flatMap((entry, index) => {
    if (!names.includes(entry.name)) return [entry];
    return entries.findIndex(({ name }) => name === entry.name) === index ? [{ ...entry, weight }] : [];
  });
  return [...kept, ...missing.map((name) => ({ name, weight }))];
}
