// `workloadRef`: a Rollout that takes its pod template from another object.
import { patch } from "@slipway/cluster/writes";
import {
  Deployment,
  type Kind,
  type LabelSelector,
  PodTemplate,
  type PodTemplateSpec,
  ReplicaSet,
  type Rollout,
  type WorkloadRef,
} from "@slipway/resources";
import type { Effect, Workload } from "./observed.ts";
import type { Update } from "./update.ts";

/** A Rollout whose template and selector are known, wherever they came from. It exists only in memory. */
export type CompleteRollout = Rollout & {
  readonly spec: { readonly template: PodTemplateSpec; readonly selector: LabelSelector };
};

export const WORKLOAD_KINDS: readonly Kind<Workload>[] = [Deployment, ReplicaSet, PodTemplate];

export function workloadKindOf(ref: WorkloadRef | undefined): Kind<Workload> | undefined {
  return WORKLOAD_KINDS.find(({ kind }) => kind === ref?.kind);
}

export function templateOf(workload: Workload): PodTemplateSpec | undefined {
  return "spec" in workload ? workload.spec.template : workload.template;
}

export function withWorkload(rollout: Rollout, workload: Workload | undefined): Rollout {
  if (workload === undefined) return rollout;
  const selector = rollout.spec.selector ?? ("spec" in workload ? workload.spec.selector : undefined);
  return { ...rollout, spec: { ...rollout.spec, selector, template: templateOf(workload) } };
}

/** Scales down the Deployment that a Rollout replaces, during its first revision. */
export function handOver(
  { rollout, latest, replicas, status, mayAdvance }: Update,
  workload: Workload | undefined,
): Effect[] {
  const { scaleDown } = rollout.spec.workloadRef ?? {};
  if (workload?.kind !== Deployment.kind || latest.number !== 1 || !mayAdvance) return [];

  const deployment = workload as Deployment;
  const size = deployment.spec.replicas ?? 1;
  const wanted = (): number => {
    if (scaleDown !== "onsuccess" && scaleDown !== "progressively") return size;
    if (status.phase === "Healthy") return 0;
    // Once the Deployment is at zero the migration is done, and a pod lost later must not scale it up again.
    return scaleDown === "progressively" && size > 0 ? Math.max(replicas - latest.ready, 0) : size;
  };
  return wanted() === size
    ? []
    : [{ action: patch(Deployment, deployment, { spec: { replicas: wanted() } }) }];
}
