import type * as api from "@slipway/api/analysis";
import { type ClusterView, controlledBy } from "@slipway/cluster";
import { AnalysisRun, Experiment, isControlledBy, Pod, ReplicaSet, Rollout } from "@slipway/resources";
import type { Scope } from "@slipway/runtime";
import { observeWorkloads, ROLLOUT_INPUTS } from "../observe.ts";
import { routesByPodLabels } from "../spec.ts";
import { pageOf } from "./pages.ts";
import type { RolloutRef } from "./requests.ts";
import { readSubject, subjectOf } from "./subject.ts";
import { type Family, viewOf } from "./view/index.ts";
import { type Standing, summaryOf } from "./view/summary.ts";

export interface Sources {
  readonly cluster: Pick<ClusterView, "get" | "list" | "refresh" | "isFresh">;
  readonly scope: Pick<Scope, "decisionFor">;
}

/** Reads a Rollout live, so that a caller who has just changed it, by any means, never sees it as it was. */
export async function latestRollout(ref: RolloutRef, { cluster }: Sources): Promise<Rollout> {
  return (await readSubject(ref, { get: (kind, each) => cluster.refresh(kind, each) })).rollout;
}

export async function describe(rollout: Rollout, sources: Sources): Promise<api.Rollout> {
  return viewOf(await familyOf(rollout, sources));
}

export async function familyOf(rollout: Rollout, sources: Sources): Promise<Family> {
  const { cluster } = sources;
  const [{ workload, replicaSets, pods }, experiments] = await Promise.all([
    observeWorkloads(rollout, cluster),
    cluster.list(Experiment, controlledBy(rollout)),
  ]);
  const runs = await cluster.list(AnalysisRun, controlledBy(rollout, ...experiments));
  return { ...standingOf(rollout, replicaSets, sources), workload, pods, experiments, runs };
}

export async function list(
  request: api.ListRolloutsRequest,
  sources: Sources,
): Promise<api.ListRolloutsResponse> {
  const { namespace } = request;
  const { items, nextPageToken } = pageOf(await sources.cluster.list(Rollout, { namespace }), request);
  return { rollouts: await summariesOf(items, namespace, sources), nextPageToken };
}

/** `namespace` is theirs, or empty. */
export async function summariesOf(
  items: readonly Rollout[],
  namespace: string,
  sources: Sources,
): Promise<api.Rollout[]> {
  const { cluster } = sources;
  const [subjects, sets] = await Promise.all([
    Promise.all(items.map((rollout) => subjectOf(rollout, cluster))),
    cluster.list(ReplicaSet, { ...controlledBy(...items), namespace }),
  ]);
  // Only sets with pods bear on a summary, and most are history.
  const running = sets.filter(({ status }) => status?.availableReplicas);
  return Promise.all(
    subjects.map(async ({ rollout, workload }) => {
      const standing = standingOf(rollout, running, sources);
      const pods = routesByPodLabels(rollout)
        ? await cluster.list(Pod, controlledBy(...standing.replicaSets))
        : [];
      return summaryOf({ ...standing, workload, pods });
    }),
  );
}

function standingOf(
  rollout: Rollout,
  sets: readonly ReplicaSet[],
  { cluster, scope }: Sources,
): Omit<Standing, "pods"> {
  return {
    rollout,
    replicaSets: sets.filter((set) => isControlledBy(set, rollout)),
    scope: scope.decisionFor(rollout),
    stale: !cluster.isFresh(ROLLOUT_INPUTS),
  };
}
