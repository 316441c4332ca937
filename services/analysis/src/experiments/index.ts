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
import type { Controller, Wake } from "@slipway/runtime";
import type { AnalysisContext } from "../service/context.ts";
import { shareOf } from "../service/shard.ts";
import { dropSeries } from "../service/telemetry.ts";
import { reconcile } from "./apply.ts";
import { OBSERVED_KINDS } from "./observe.ts";
import { routingOf } from "./routing.ts";
import { experimentMetrics } from "./telemetry.ts";

const CHILD_KINDS: readonly Kind[] = [ReplicaSet, Service, AnalysisRun];

export function experimentController(context: AnalysisContext): Controller {
  const measure = experimentMetrics(context);
  return {
    kind: Experiment,
    dependsOn: OBSERVED_KINDS,
    worksWithoutBus: true,
    concurrency: 8,
    shareOf,
    forget: (key) => dropSeries(measure, key),
    watch: (wake) => watch(context.cluster, wake),
    reconcile: (key, pass) => measure(key, () => reconcile(key, pass, context)),
  };
}

function watch(cluster: ClusterView, wake: Wake): void {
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
