import { byController, controlledBy, orphansIn, type Reader } from "@slipway/cluster";
import {
  AnalysisRun,
  AnalysisTemplate,
  ClusterAnalysisTemplate,
  Experiment,
  isControlledBy,
  type Kind,
  type KubeObject,
  type LabelSelector,
  namespaceOf,
  Pod,
  POD_HASH_LABEL,
  ReplicaSet,
  type Rollout,
  selects,
  Service,
  servicesNamedBy,
} from "@slipway/resources";
import { loadTemplates } from "../templates/index.ts";
import { runsNamedIn } from "./analysis/lifecycle.ts";
import type { Observed } from "./observed.ts";
import { belongsTo, ownSetsIn } from "./sets/ownership.ts";
import { hashOf } from "./sets/revision.ts";
import { strayAmong } from "./sets/stable.ts";
import { templateRefsOf } from "./spec.ts";
import { isUsableSelector } from "./validation/index.ts";
import { withWorkload, workloadKindOf } from "./workload.ts";

export interface Sources extends Reader {
  readonly live: Reader;
}

export type Surroundings = Omit<Observed, "fresh" | "refusals" | "route">;

/** Gathers everything that bears on a Rollout. */
export async function observe(
  rollout: Rollout,
  cluster: Sources,
  templateSource: Reader = cluster,
): Promise<Surroundings> {
  const namespace = namespaceOf(rollout);
  const status = rollout.status ?? {};
  const runNames = Object.values(runsNamedIn(status)).map((run) => run?.name);

  /** The status can name an object that the cache has not heard of yet. Only the API server may say that it is gone. */
  async function ownedAndNamed<T extends KubeObject>(
    kind: Kind<T>,
    names: readonly (string | undefined)[],
  ): Promise<T[]> {
    const cached = await cluster.list(kind, controlledBy(rollout));
    const unseen = names.filter(
      (name): name is string => Boolean(name) && !cached.some(({ metadata }) => metadata.name === name),
    );
    const found = await Promise.all(unseen.map((name) => cluster.live.get(kind, { namespace, name })));
    return [
      ...cached,
      ...found.filter((object) => object !== undefined).filter((object) => isControlledBy(object, rollout)),
    ];
  }

  const [workloads, runs, experiments, services, templates] = await Promise.all([
    observeWorkloads(rollout, cluster),
    ownedAndNamed(AnalysisRun, runNames),
    ownedAndNamed(Experiment, [status.canary?.currentExperiment]),
    Promise.all(servicesNamedBy(rollout).map((name) => cluster.get(Service, { namespace, name }))),
    loadTemplates(templateRefsOf(rollout), (name, clusterScope) =>
      clusterScope
        ? templateSource.get(ClusterAnalysisTemplate, { name })
        : templateSource.get(AnalysisTemplate, { namespace, name }),
    ),
  ]);
  return {
    rollout,
    ...workloads,
    strayPods: await observeStrayPods({ rollout, ...workloads }, cluster),
    runs,
    experiments,
    templates,
    services: services.filter((service) => service !== undefined),
  };
}

export async function observeWorkloads(
  rollout: Rollout,
  cluster: Reader,
): Promise<Pick<Observed, "workload" | "replicaSets" | "pods">> {
  const namespace = namespaceOf(rollout);
  const { workloadRef } = rollout.spec;
  const workloadKind = workloadKindOf(workloadRef);
  const workload =
    workloadKind && (await cluster.get(workloadKind, { namespace, name: workloadRef?.name ?? "" }));
  const selector = selectorOf(rollout, workload);

  const where = { index: byController, values: [rollout.metadata.uid, orphansIn(namespace)] };
  const listed = (await cluster.list(ReplicaSet, { namespace, where })).filter(
    (set) =>
      set.metadata.uid !== workload?.metadata.uid &&
      (isControlledBy(set, rollout) || belongsTo(set, rollout, selector)),
  );
  // A set with no owner is listed without its template.
  const whole = listed.map(async (set) =>
    isControlledBy(set, rollout) ? set : cluster.get(ReplicaSet, set.metadata),
  );
  const replicaSets = (await Promise.all(whole)).filter((set) => set !== undefined);
  if (replicaSets.length === 0) return { workload, replicaSets, pods: [] };
  // The selector only narrows a live read. It may have changed since some of the sets were made.
  const coversAll =
    selector && replicaSets.every(({ spec }) => selects(selector, spec.template.metadata?.labels));
  return {
    workload,
    replicaSets,
    pods: await cluster.list(Pod, { ...controlledBy(...replicaSets), ...(coversAll && { selector }) }),
  };
}

async function observeStrayPods(
  { rollout, workload, replicaSets }: Pick<Observed, "rollout" | "workload" | "replicaSets">,
  cluster: Reader,
): Promise<Pod[]> {
  const { stableRS } = rollout.status ?? {};
  const sets = ownSetsIn({ rollout, replicaSets });
  if (stableRS && sets.some((set) => hashOf(set) === stableRS)) return [];
  const selector = stableRS ? { matchLabels: { [POD_HASH_LABEL]: stableRS } } : selectorOf(rollout, workload);
  if (selector === undefined) return [];
  return strayAmong(await cluster.list(Pod, { namespace: namespaceOf(rollout), selector }), rollout);
}

function selectorOf(rollout: Rollout, workload: Observed["workload"]): LabelSelector | undefined {
  const { selector } = withWorkload(rollout, workload).spec;
  return isUsableSelector(selector) ? selector : undefined;
}
