import { type ClusterView, controlledBy } from "@slipway/cluster";
import { sameJson } from "@slipway/kube";
import {
  AnalysisRun,
  controllerOf,
  Experiment,
  isCompleted,
  keyOf,
  type Kind,
  ReplicaSet,
  Rollout,
  Service,
} from "@slipway/resources";
import type { Wake } from "@slipway/runtime";
import { routingOf } from "./routing.ts";

const CHILD_KINDS: readonly Kind[] = [ReplicaSet, Service, AnalysisRun];

export function watch(cluster: ClusterView, wake: Wake): void {
  for (const kind of CHILD_KINDS) {
    cluster.onChange(kind, ({ object, before = object }) => {
      for (const owner of [controllerOf(before), controllerOf(object)]) {
        if (owner?.kind === Experiment.kind)
          wake(keyOf({ namespace: object.metadata.namespace, name: owner.name }));
      }
    });
  }

  // An Experiment may be waiting for the name of a Service that another one held.
  cluster.onChange(Service, ({ object, after }) => {
    if (after !== undefined) return;
    for (const { metadata, status } of cluster.peek(Experiment, { namespace: object.metadata.namespace })) {
      if (!isCompleted(status?.phase)) wake(keyOf(metadata));
    }
  });

  // An Experiment keeps its pods until its Rollout has taken their traffic away.
  cluster.onChange(Rollout, ({ object, before, after }) => {
    if (sameJson(routingOf(before?.status), routingOf(after?.status))) return;
    for (const { metadata } of cluster.peek(Experiment, controlledBy(object))) wake(keyOf(metadata));
  });
}
