import { byController, controlledBy, evenIfSetAside, orphansIn, type Reader } from "@slipway/cluster";
import { CACHED_KINDS } from "@slipway/install/kinds";
import {
  AnalysisRun,
  AnalysisTemplate,
  ClusterAnalysisTemplate,
  Experiment,
  isCompleted,
  isControlledBy,
  Job,
  JobPod,
  type Kind,
  type KubeObject,
  type LabelSelector,
  namespaceOf,
  Pod,
  POD_HASH_LABEL,
  ReplicaSet,
  Rollout,
  RoutedPod,
  Service,
  servicesNamedBy,
  setAsideMessage,
} from "@slipway/resources";
import { replicaSetName } from "@slipway/resources/generated-names";
import type { Confirmation, ObservePass } from "@slipway/runtime";
import { loadTemplates } from "../templates/index.ts";
import { runsNamedIn } from "./analysis/lifecycle.ts";
import type { Observed, PassRejection } from "./observed.ts";
import { areAllPods } from "./pods.ts";
import { belongsTo } from "./sets/ownership.ts";
import { ANY_REVISION, podsOf, revisionsSelector } from "./sets/queries.ts";
import { mayHavePods } from "./sets/revision.ts";
import { isRoutedByLabel } from "./sets/traffic-label.ts";
import { mayHaveStrays, strayAmong } from "./sets/stable.ts";
import { templateRefsOf } from "./spec.ts";
import { isUsableSelector } from "./validation/index.ts";
import { withWorkload, workloadKindOf } from "./workload.ts";

export const ROLLOUT_INPUTS: readonly Kind[] = CACHED_KINDS.analysis.filter(
  (kind) => kind !== Job && kind !== JobPod,
);

/** `live` is asked only for a run or an Experiment that the status names and the cache lacks. */
export async function observe(
  rollout: Rollout,
  { reader, rejections, isFresh }: ObservePass<PassRejection>,
  live: Reader,
): Promise<Observed> {
  const namespace = namespaceOf(rollout);
  const status = rollout.status ?? {};
  const runNames = Object.values(runsNamedIn(status)).map((run) => run?.name);
  const sets = observeSets(rollout, reader);

  /**
   * The status can name an object that is not in the cache yet, so only the API server can show that it is gone.
   * `confirmationOf` cannot do this: the Rollout that it reads may name an object that the cached one did not.
   */
  async function ownedAndNamed<T extends KubeObject>(
    kind: Kind<T>,
    names: readonly (string | undefined)[],
  ): Promise<T[]> {
    const selector = revisionsSelector((await sets).replicaSets);
    const cached = await reader.list(kind, { ...controlledBy(rollout), likely: { selector } });
    const unseen = names.filter(
      (name): name is string => Boolean(name) && !cached.some(({ metadata }) => metadata.name === name),
    );
    const found = await Promise.all(
      unseen.map((name) => evenIfSetAside(live.get(kind, { namespace, name }))),
    );
    return [
      ...cached,
      ...found.filter((object) => object !== undefined).filter((object) => isControlledBy(object, rollout)),
    ];
  }

  const [workloads, runs, experiments, services, templates] = await Promise.all([
    sets.then((found) => withCachedPods(rollout, found, reader)),
    ownedAndNamed(AnalysisRun, runNames),
    ownedAndNamed(Experiment, [status.canary?.currentExperiment]),
    Promise.all(servicesNamedBy(rollout).map((name) => reader.get(Service, { namespace, name }))),
    loadTemplates(templateRefsOf(rollout), (name, clusterScope) =>
      evenIfSetAside(
        clusterScope
          ? reader.get(ClusterAnalysisTemplate, { name })
          : reader.get(AnalysisTemplate, { namespace, name }),
      ),
    ),
  ]);
  const inputs = [
    rollout,
    ...templates.namespaced.values(),
    ...templates.cluster.values(),
    ...[...runs, ...experiments].filter(({ spec, status }) => !spec.terminate && !isCompleted(status?.phase)),
  ];
  return {
    rollout,
    ...workloads,
    strayPods: [],
    runs,
    experiments,
    templates,
    services: services.filter((service) => service !== undefined),
    rejections: rejections.filter((each) => each.reason !== "route" && each.reason !== "eviction"),
    evictionRejections: rejections.filter((each) => each.reason === "eviction"),
    routeRejection: rejections.find((each) => each.reason === "route"),
    setAside: inputs.flatMap((input) => setAsideMessage(input) ?? []).toSorted()[0],
    fresh: isFresh(),
  };
}

/** The objects that decide a plan. Pods and Services are left out, because listing them from etcd costs too much. */
export function confirmationOf({ rollout, replicaSets, runs, experiments }: Observed): Confirmation {
  const setNames = new Set([
    ...replicaSets.filter(({ spec }) => spec.replicas > 0).map(({ metadata }) => metadata.name),
    // If the cache lacks the stable set, the plan takes it for lost. If it lacks the latest, the update starts again.
    ...setNamesOf(rollout, [rollout.status?.stableRS, rollout.status?.currentPodHash]),
  ]);
  const unfinished = (kind: Kind, gates: readonly (AnalysisRun | Experiment)[]): Confirmation["objects"] =>
    gates.filter(({ status }) => !isCompleted(status?.phase)).map(({ metadata }) => [kind, metadata]);
  return {
    objects: [
      [Rollout, rollout.metadata],
      ...[...setNames].map((name) => [ReplicaSet, { namespace: namespaceOf(rollout), name }] as const),
      ...unfinished(AnalysisRun, runs),
      ...unfinished(Experiment, experiments),
    ],
    // A run keeps the metrics that it starts with, and the cache may lack a template edit made with the release.
    kinds: [AnalysisTemplate, ClusterAnalysisTemplate],
  };
}

function setNamesOf({ metadata }: Rollout, hashes: readonly (string | undefined)[]): string[] {
  return hashes.flatMap((hash) => (hash ? replicaSetName(metadata.name, hash) : []));
}

type Sets = Pick<Observed, "workload" | "replicaSets">;

async function withCachedPods(
  rollout: Rollout,
  sets: Sets,
  reader: Reader,
): Promise<Sets & Pick<Observed, "pods">> {
  const { replicaSets } = sets;
  if (!replicaSets.some(isRoutedByLabel)) return sets;
  const pods = await reader.list(RoutedPod, podsOf(replicaSets));
  return areAllPods(pods, { rollout, replicaSets }) ? { ...sets, pods } : sets;
}

/** Lists the pods from the API server. */
export async function observePods(
  observed: Observed,
  reader: Reader,
  mayLag: boolean,
): Promise<Pick<Observed, "pods" | "strayPods">> {
  const [pods, strayPods] = await Promise.all([
    reader.list(Pod, { ...podsOf(observed.replicaSets.filter(mayHavePods)), mayLag }),
    observeStrayPods(observed, reader),
  ]);
  return { pods, strayPods };
}

export async function observeSets(rollout: Rollout, reader: Reader): Promise<Sets> {
  const namespace = namespaceOf(rollout);
  const { workloadRef } = rollout.spec;
  const workloadKind = workloadKindOf(workloadRef);
  const workload =
    workloadKind && (await reader.get(workloadKind, { namespace, name: workloadRef?.name ?? "" }));
  const selector = selectorOf(rollout, workload);

  const where = { index: byController, values: [rollout.metadata.uid, orphansIn(namespace)] };
  // The selector may have changed since some of the sets were made, so those that serve are also read by name.
  const { stableRS, currentPodHash, canary, blueGreen } = rollout.status ?? {};
  const serving = [
    stableRS,
    currentPodHash,
    canary?.weights?.canary.podTemplateHash,
    blueGreen?.activeSelector,
  ];
  const likely = { selector: selector ?? ANY_REVISION, names: setNamesOf(rollout, serving) };
  const filter = (set: ReplicaSet): boolean =>
    set.metadata.uid !== workload?.metadata.uid &&
    (isControlledBy(set, rollout) || belongsTo(set, rollout, selector));
  const listed = await reader.list(ReplicaSet, { namespace, where, filter, likely });
  // The cache lists an orphaned set without its template, so each one is read in full.
  const whole = listed.map(async (set) =>
    isControlledBy(set, rollout) ? set : reader.get(ReplicaSet, set.metadata),
  );
  const replicaSets = (await Promise.all(whole)).filter((set) => set !== undefined);
  return { workload, replicaSets };
}

async function observeStrayPods(
  { rollout, workload, replicaSets }: Pick<Observed, "rollout" | "workload" | "replicaSets">,
  reader: Reader,
): Promise<Pod[]> {
  if (!mayHaveStrays({ rollout, replicaSets })) return [];
  const { stableRS } = rollout.status ?? {};
  const selector = stableRS ? { matchLabels: { [POD_HASH_LABEL]: stableRS } } : selectorOf(rollout, workload);
  if (selector === undefined) return [];
  return strayAmong(await reader.list(Pod, { namespace: namespaceOf(rollout), selector }), rollout);
}

function selectorOf(rollout: Rollout, workload: Observed["workload"]): LabelSelector | undefined {
  const { selector } = withWorkload(rollout, workload).spec;
  return isUsableSelector(selector) ? selector : undefined;
}
