import { type ClusterView, controlledBy, type Reader } from "@slipway/cluster";
import {
  AnalysisRun,
  AnalysisTemplate,
  byAge,
  ClusterAnalysisTemplate,
  controllerOf,
  Experiment,
  isCompleted,
  isControlledBy,
  type Kind,
  namespaceOf,
  ReplicaSet,
  Rollout,
  Service,
} from "@slipway/resources";
import { loadTemplates, type Templates } from "../templates/index.ts";
import { hashOf } from "./children.ts";
import { endedAsInvalid } from "./conditions.ts";
import type { Observed, Obstacle } from "./model.ts";
import { type Routing, routingOf } from "./routing.ts";

export const OBSERVED_KINDS: readonly Kind[] = [
  Experiment,
  ReplicaSet,
  Service,
  AnalysisRun,
  AnalysisTemplate,
  ClusterAnalysisTemplate,
];

export interface ObserveOptions {
  readonly obstacles: readonly Obstacle[];
  /** Reads templates past the cache, which may not have one that was applied together with the Experiment. */
  readonly liveTemplates: boolean;
}

export async function observe(
  experiment: Experiment,
  cluster: ClusterView,
  { obstacles, liveTemplates }: ObserveOptions,
): Promise<Observed> {
  const owned = controlledBy(experiment);
  const [sets, services, runs, analysisTemplates, routing] = await Promise.all([
    cluster.list(ReplicaSet, owned),
    cluster.list(Service, owned),
    cluster.list(AnalysisRun, owned),
    templatesOf(experiment, liveTemplates ? cluster.live : cluster),
    routingTo(experiment, cluster),
  ]);
  return {
    experiment,
    sets: sets.toSorted(byAge),
    services: services.toSorted(byAge),
    runs: runs.toSorted(byAge),
    analysisTemplates,
    routedHashes:
      routing.experiment === experiment.metadata.name
        ? sets.flatMap((set) => hashOf(set) ?? [])
        : routing.hashes,
    obstacles,
    fresh: cluster.isFresh(OBSERVED_KINDS),
  };
}

/** Makes the next observation at least as new as the API server is now, in all that decides a verdict. */
export async function catchUp({ experiment, sets, runs }: Observed, cluster: ClusterView): Promise<void> {
  const namespace = namespaceOf(experiment);
  const runNames = new Set([
    ...runs.map(({ metadata }) => metadata.name),
    ...(experiment.status?.analysisRuns ?? []).flatMap(({ analysisRun }) => analysisRun || []),
  ]);
  await Promise.all([
    cluster.refresh(Experiment, experiment.metadata),
    ...sets.map(({ metadata }) => cluster.refresh(ReplicaSet, metadata)),
    ...[...runNames].map((name) => cluster.refresh(AnalysisRun, { namespace, name })),
  ]);
}

function templatesOf(
  { metadata: { namespace }, spec, status = {} }: Experiment,
  reader: Reader,
): Promise<Templates> {
  const startsNoMoreRuns = isCompleted(status.phase) && !endedAsInvalid(status);
  return loadTemplates(startsNoMoreRuns ? [] : (spec.analyses ?? []), (name, clusterScope) =>
    clusterScope
      ? reader.get(ClusterAnalysisTemplate, { name })
      : reader.get(AnalysisTemplate, { namespace, name }),
  );
}

async function routingTo(experiment: Experiment, reader: Reader): Promise<Routing> {
  const owner = controllerOf(experiment);
  if (owner?.kind !== Rollout.kind) return routingOf();
  const rollout = await reader.get(Rollout, { namespace: namespaceOf(experiment), name: owner.name });
  return routingOf(rollout && isControlledBy(experiment, rollout) ? rollout.status : undefined);
}
