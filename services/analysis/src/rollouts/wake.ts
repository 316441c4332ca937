// The wake-up rules: which Rollouts to reconcile when another object changes.
import type { Change, ClusterView, Index } from "@slipway/cluster";
import { sameJson } from "@slipway/kube";
import {
  AnalysisRun,
  AnalysisTemplate,
  ClusterAnalysisTemplate,
  controllerOf,
  EPHEMERAL_METADATA_ANNOTATION,
  Experiment,
  isPodActive,
  isPodReady,
  isPodWarm,
  keyOf,
  type KubeObject,
  namespaceOf,
  type Pod,
  ReplicaSet,
  Rollout,
  RoutedPod,
  RUN_TYPE_LABEL,
  selects,
  Service,
  servicesNamedBy,
  setAsideReason,
} from "@slipway/resources";
import type { Wake } from "@slipway/runtime";
import { templateRefsOf } from "./spec.ts";
import { WORKLOAD_KINDS } from "./workload.ts";

/** Templates can include other templates, so a Rollout that uses any is woken by every template that it could reach. */
const byReference: Index<Rollout> = (rollout) => {
  const namespace = namespaceOf(rollout);
  const { workloadRef } = rollout.spec;
  return [
    ...servicesNamedBy(rollout).map((name) => `${Service.kind}/${namespace}/${name}`),
    ...(workloadRef ? [`${workloadRef.kind}/${namespace}/${workloadRef.name}`] : []),
    ...(templateRefsOf(rollout).length > 0 ? [`templates/${namespace}`, "templates/"] : []),
  ];
};

/** Wakes each Rollout whose plan a change may affect. */
export function watchRolloutInputs(cluster: ClusterView, wake: Wake): void {
  const wakeOwner = (object: KubeObject | undefined, urgent = false): void => {
    const key = object && owningRollout(object);
    if (key !== undefined) wake(key, { urgent });
  };
  const wakeReferrers = (reference: string): void => {
    for (const { metadata } of cluster.peek(Rollout, { where: { index: byReference, values: [reference] } }))
      wake(keyOf(metadata));
  };

  cluster.onChange(Rollout, ({ object, before }) => {
    if (object.status?.abort && !before?.status?.abort) wake(keyOf(object.metadata), { urgent: true });
  });

  cluster.onChange(ReplicaSet, (change) => {
    const { before, after } = change;
    if (!differs(change, inputsIn)) return;
    wakeOwner(before);
    wakeOwner(after);
    if (after === undefined || controllerOf(after) !== undefined) return;
    for (const { metadata, spec } of cluster.peek(Rollout, { namespace: namespaceOf(after) })) {
      if (selects(spec.selector ?? {}, after.metadata.labels)) wake(keyOf(metadata));
    }
  });

  cluster.onChange(RoutedPod, ({ object, before, after }) => {
    const name = controllerOf(object)?.name ?? "";
    const set = cluster.peekAt(ReplicaSet, { namespace: namespaceOf(object), name });
    if (set && !sameJson(plannerViewOf(before, set), plannerViewOf(after, set))) wakeOwner(set);
  });

  cluster.onChange(AnalysisRun, (change) => {
    if (differs(change, outcomeOf)) wakeOwner(change.object, hasFailed(change.object));
  });
  cluster.onChange(Experiment, ({ object }) => wakeOwner(object, hasFailed(object)));

  for (const kind of [AnalysisTemplate, ClusterAnalysisTemplate]) {
    cluster.onChange(kind, ({ object }) => wakeReferrers(`templates/${namespaceOf(object)}`));
  }
  for (const kind of [Service, ...WORKLOAD_KINDS]) {
    cluster.onChange<KubeObject>(kind, ({ object }) =>
      wakeReferrers(`${kind.kind}/${keyOf(object.metadata)}`),
    );
  }
}

/** The key of the Rollout that controls an object. */
export function owningRollout(object: KubeObject): string | undefined {
  const owner = controllerOf(object);
  return owner?.kind === Rollout.kind
    ? keyOf({ namespace: namespaceOf(object), name: owner.name })
    : undefined;
}

/** The fields of a set that a plan reads. The generation stands for the spec. */
function inputsIn({ metadata, status }: ReplicaSet): unknown {
  const { generation, labels, annotations, ownerReferences, deletionTimestamp, finalizers } = metadata;
  const { replicas, fullyLabeledReplicas, readyReplicas, availableReplicas, observedGeneration } =
    status ?? {};
  return [
    [generation, labels, annotations, ownerReferences, deletionTimestamp, finalizers],
    [replicas, fullyLabeledReplicas, readyReplicas, availableReplicas, observedGeneration].map(
      (count) => count ?? 0,
    ),
    status?.conditions,
  ];
}

/** The fields of a pod that a plan reads. A starting or terminating pod has none, unless it may need relabelling. */
function plannerViewOf(pod: Pod | undefined, set: ReplicaSet): unknown {
  if (pod === undefined || !isPodActive(pod)) return undefined;
  const isInjecting = set.metadata.annotations?.[EPHEMERAL_METADATA_ANNOTATION] !== undefined;
  if (!isPodWarm(pod) && !isInjecting) return undefined;
  return [isPodReady(pod), isPodWarm(pod), pod.metadata.labels, pod.metadata.annotations];
}

function differs<T>({ before, after }: Change<T>, aspect: (object: T) => unknown): boolean {
  return before === undefined || after === undefined || !sameJson(aspect(before), aspect(after));
}

/** The fields of a run that a plan reads. A promotion waits for a background run's first successful measurements. */
function outcomeOf(run: AnalysisRun): unknown {
  const { metadata, spec, status } = run;
  const results = metadata.labels?.[RUN_TYPE_LABEL] === "Background" ? status?.metricResults : undefined;
  return [
    status?.phase,
    spec.terminate,
    setAsideReason(run),
    results?.map(({ successful, consecutiveError }) => [!successful, !consecutiveError]),
  ];
}

function hasFailed({ status }: AnalysisRun | Experiment): boolean {
  return status?.phase === "Failed" || status?.phase === "Error";
}
