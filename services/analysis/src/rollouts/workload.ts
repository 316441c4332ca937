// `workloadRef`: a Rollout that takes its pod template from another object.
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
import type { Workload } from "./observed.ts";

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
