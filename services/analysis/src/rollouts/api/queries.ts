import type * as api from "@slipway/api/analysis";
import { controlledBy, type Viewer } from "@slipway/cluster";
import {
  AnalysisRun,
  Experiment,
  isControlledBy,
  Pod,
  ReplicaSet,
  Rollout,
  RoutedPod,
} from "@slipway/resources";
import type { Scope } from "@slipway/runtime";
import { runsNamedBy } from "../../experiments/observe.ts";
import { observeSets, ROLLOUT_INPUTS } from "../observe.ts";
import { ANY_REVISION, podsOf, revisionsSelector } from "../sets/queries.ts";
import { routesByPodLabels } from "../spec.ts";
import { pageOf } from "./pages.ts";
import type { RolloutRef } from "./requests.ts";
import { readSubject, subjectOf } from "./subject.ts";
import { type RolloutTree, viewOf } from "./view/index.ts";
import { type SummaryInput, summaryOf } from "./view/summary.ts";

export interface QueryPorts {
  readonly cluster: Omit<Viewer, "live">;
  readonly scope: Pick<Scope, "decisionFor">;
}

/** Reads a Rollout live, so that a caller who has just changed it, by any means, never sees it as it was. */
export async function latestRollout(ref: RolloutRef, { cluster }: QueryPorts): Promise<Rollout> {
  return (await readSubject(ref, { get: (kind, each) => cluster.refresh(kind, each) })).rollout;
}

export async function describe(rollout: Rollout, ports: QueryPorts): Promise<api.Rollout> {
  return viewOf(await treeOf(rollout, ports));
}

export async function treeOf(rollout: Rollout, ports: QueryPorts): Promise<RolloutTree> {
  const { cluster } = ports;
  const { workload, replicaSets } = await observeSets(rollout, cluster);
  const pods = await cluster.list(Pod, podsOf(replicaSets));
  const selector = revisionsSelector(replicaSets);
  const experiments = await cluster.list(Experiment, { ...controlledBy(rollout), likely: { selector } });
  const runs = await cluster.list(AnalysisRun, {
    ...controlledBy(rollout, ...experiments),
    likely: { selector, names: experiments.flatMap(runsNamedBy) },
  });
  return { ...summaryInputOf(rollout, replicaSets, ports), workload, pods, experiments, runs };
}

export async function list(
  request: api.ListRolloutsRequest,
  ports: QueryPorts,
): Promise<api.ListRolloutsResponse> {
  const { namespace } = request;
  const { items, nextPageToken } = pageOf(await ports.cluster.list(Rollout, { namespace }), request);
  return { rollouts: await summariesOf(items, namespace, ports), nextPageToken };
}

/** `namespace` is that of all the items, or empty. */
export async function summariesOf(
  items: readonly Rollout[],
  namespace: string,
  ports: QueryPorts,
): Promise<api.Rollout[]> {
  const { cluster } = ports;
  const [subjects, sets] = await Promise.all([
    Promise.all(items.map((rollout) => subjectOf(rollout, cluster))),
    cluster.list(ReplicaSet, { ...controlledBy(...items), namespace, likely: { selector: ANY_REVISION } }),
  ]);
  // Only sets with pods affect a summary, and most sets have none.
  const running = sets.filter(({ status }) => status?.availableReplicas);
  return Promise.all(
    subjects.map(async ({ rollout, workload }) => {
      const input = summaryInputOf(rollout, running, ports);
      const pods = routesByPodLabels(rollout) ? await cluster.list(RoutedPod, podsOf(input.replicaSets)) : [];
      return summaryOf({ ...input, workload, pods });
    }),
  );
}

function summaryInputOf(
  rollout: Rollout,
  sets: readonly ReplicaSet[],
  { cluster, scope }: QueryPorts,
): Omit<SummaryInput, "pods"> {
  return {
    rollout,
    replicaSets: sets.filter((set) => isControlledBy(set, rollout)),
    scope: scope.decisionFor(rollout),
    stale: !cluster.isFresh(ROLLOUT_INPUTS),
  };
}
