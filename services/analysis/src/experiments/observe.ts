import { controlledBy, evenIfSetAside, type Query, type Reader } from "@slipway/cluster";
import {
  AnalysisRun,
  AnalysisTemplate,
  byAge,
  ClusterAnalysisTemplate,
  controllerOf,
  Experiment,
  isCompleted,
  isControlledBy,
  isDeleting,
  type Kind,
  type KubeObject,
  namespaceOf,
  refOf,
  ReplicaSet,
  Rollout,
  Service,
  setAsideMessage,
} from "@slipway/resources";
import type { Confirmation, ObservePass } from "@slipway/runtime";
import type { AnalysisContext } from "../service/context.ts";
import { hashSelector } from "../rollouts/sets/queries.ts";
import { loadTemplates, type Templates } from "../templates/index.ts";
import { hashOf } from "./children.ts";
import { endedAsInvalid } from "./conditions.ts";
import type { Observed, Rejection } from "./model.ts";
import { type Routing, routingOf } from "./routing.ts";

export const OBSERVED_KINDS: readonly Kind[] = [
  Experiment,
  ReplicaSet,
  Service,
  AnalysisRun,
  AnalysisTemplate,
  ClusterAnalysisTemplate,
];

export async function observe(
  { key, reader, rejections, isFresh }: ObservePass<Rejection>,
  { scope, backlog }: Pick<AnalysisContext, "scope" | "backlog">,
): Promise<Observed | undefined> {
  const experiment = await reader.get(Experiment, refOf(key));
  if (experiment === undefined || isDeleting(experiment) || !scope.handles(experiment)) return undefined;

  const owned = controlledBy(experiment);
  const serviceNames = (experiment.status?.templateStatuses ?? []).flatMap(
    ({ serviceName }) => serviceName || [],
  );
  const [sets, services, runs, analysisTemplates, routing] = await Promise.all([
    reader.list(ReplicaSet, setsOf(experiment)),
    reader.list(Service, { ...owned, likely: { names: serviceNames } }),
    reader.list(AnalysisRun, { ...owned, likely: { names: runsNamedBy(experiment) } }),
    templatesOf(experiment, reader),
    routingTo(experiment, reader),
  ]);
  return {
    experiment,
    sets: sets.toSorted(byAge),
    services: services.toSorted(byAge),
    runs: runs.toSorted(byAge),
    awaitsStore: runs.some((run) => backlog.isBehind(run)),
    analysisTemplates,
    routedHashes:
      routing.experiment === experiment.metadata.name
        ? sets.flatMap((set) => hashOf(set) ?? [])
        : routing.hashes,
    rejections,
    fresh: isFresh() && setAsideAmong(analysisTemplates, runs) === undefined,
  };
}

export function setsOf(experiment: Experiment): Query<KubeObject> {
  const hashes = (experiment.status?.templateStatuses ?? []).map(({ podTemplateHash }) => podTemplateHash);
  return { ...controlledBy(experiment), likely: { selector: hashSelector(hashes) } };
}

export function runsNamedBy({ status }: Experiment): string[] {
  return (status?.analysisRuns ?? []).flatMap(({ analysisRun }) => analysisRun || []);
}

/** Names a template or an unfinished run that is set aside. The Experiment cannot pass until it is mended. */
export function setAsideAmong(
  { namespaced, cluster }: Templates,
  runs: readonly AnalysisRun[],
): string | undefined {
  const unfinished = runs.filter(({ status }) => !isCompleted(status?.phase));
  return [...namespaced.values(), ...cluster.values(), ...unfinished].flatMap(
    (each) => setAsideMessage(each) ?? [],
  )[0];
}

/** The objects that decide how an Experiment ends. */
export function confirmationOf({ experiment, sets, runs }: Observed): Confirmation {
  const namespace = namespaceOf(experiment);
  const runNames = new Set([...runs.map(({ metadata }) => metadata.name), ...runsNamedBy(experiment)]);
  return {
    objects: [
      [Experiment, experiment.metadata],
      ...sets.map(({ metadata }) => [ReplicaSet, metadata] as const),
      ...[...runNames].map((name) => [AnalysisRun, { namespace, name }] as const),
    ],
    // The cache may lack a template that was applied together with the Experiment.
    kinds: [AnalysisTemplate, ClusterAnalysisTemplate],
  };
}

export function templatesOf(
  { metadata: { namespace }, spec, status = {} }: Experiment,
  reader: Reader,
): Promise<Templates> {
  const startsNoMoreRuns = isCompleted(status.phase) && !endedAsInvalid(status);
  return loadTemplates(startsNoMoreRuns ? [] : (spec.analyses ?? []), (name, clusterScope) =>
    evenIfSetAside(
      clusterScope
        ? reader.get(ClusterAnalysisTemplate, { name })
        : reader.get(AnalysisTemplate, { namespace, name }),
    ),
  );
}

async function routingTo(experiment: Experiment, reader: Reader): Promise<Routing> {
  const owner = controllerOf(experiment);
  if (owner?.kind !== Rollout.kind) return routingOf();
  const rollout = await evenIfSetAside(
    reader.get(Rollout, { namespace: namespaceOf(experiment), name: owner.name }),
  );
  return routingOf(rollout && isControlledBy(experiment, rollout) ? rollout.status : undefined);
}
