import type * as k8s from "@kubernetes/client-node";
import { POD_HASH_LABEL } from "./argo/names.ts";
import type { Kind } from "./kind.ts";
import { controllerOf, type KubeObject, type Wire } from "./object.ts";

export type PodTemplateSpec = Wire<k8s.V1PodTemplateSpec>;
export type PodSpec = Wire<k8s.V1PodSpec>;
export type Container = Wire<k8s.V1Container>;
export type ContainerStatus = Wire<k8s.V1ContainerStatus>;
export type JobSpec = Wire<k8s.V1JobSpec>;

export interface Pod extends KubeObject {
  readonly spec: PodSpec;
  readonly status?: Wire<k8s.V1PodStatus>;
}

export interface ReplicaSet extends KubeObject {
  readonly spec: Wire<k8s.V1ReplicaSetSpec> & {
    readonly replicas: number;
    readonly template: PodTemplateSpec;
  };
  readonly status?: Wire<k8s.V1ReplicaSetStatus>;
}

export interface Deployment extends KubeObject {
  readonly spec: Wire<k8s.V1DeploymentSpec>;
  readonly status?: Wire<k8s.V1DeploymentStatus>;
}

export interface PodTemplate extends KubeObject {
  readonly template?: PodTemplateSpec;
}

export interface Job extends KubeObject {
  /** Absent from cached copies. */
  readonly spec?: JobSpec;
  readonly status?: Wire<k8s.V1JobStatus>;
}

export interface PodDisruptionBudget extends KubeObject {
  readonly spec?: Wire<k8s.V1PodDisruptionBudgetSpec>;
  readonly status?: Wire<k8s.V1PodDisruptionBudgetStatus>;
}

const core = { group: "", version: "v1", namespaced: true };
const apps = { group: "apps", version: "v1", namespaced: true };

/** No service caches every pod, so a read of this kind goes to the API server. `pod-subsets.ts` has those on the bus. */
export const Pod: Kind<Pod> = { ...core, kind: "Pod", plural: "pods", slim: slimPod };
export const PodTemplate: Kind<PodTemplate> = {
  ...core,
  kind: "PodTemplate",
  plural: "podtemplates",
  redact: redactPodTemplate,
};
export const PodDisruptionBudget: Kind<PodDisruptionBudget> = {
  ...core,
  group: "policy",
  kind: "PodDisruptionBudget",
  plural: "poddisruptionbudgets",
};
export const ReplicaSet: Kind<ReplicaSet> = {
  ...apps,
  kind: "ReplicaSet",
  plural: "replicasets",
  redact: redactReplicaSet,
};
export const Deployment: Kind<Deployment> = {
  ...apps,
  kind: "Deployment",
  plural: "deployments",
  redact: redactWorkload,
};

export const Job: Kind<Job> = {
  group: "batch",
  version: "v1",
  kind: "Job",
  plural: "jobs",
  namespaced: true,
  slim: slimJob,
};

export function isPodReady(pod: Pod): boolean {
  return holds(pod, "Ready");
}

/** Whether it could serve if it were sent requests. A load balancer's readiness gate passes only once it is. */
export function isPodWarm(pod: Pod): boolean {
  return isPodReady(pod) || ((pod.spec?.readinessGates ?? []).length > 0 && holds(pod, "ContainersReady"));
}

function holds({ status }: Pod, condition: string): boolean {
  return status?.conditions?.some(({ type, status }) => type === condition && status === "True") ?? false;
}

/** Whether the pod counts towards its ReplicaSet: neither finished nor on its way out. */
export function isPodActive({ metadata, status }: Pod): boolean {
  return (
    metadata.deletionTimestamp === undefined && status?.phase !== "Succeeded" && status?.phase !== "Failed"
  );
}

// Templates can hold passwords in `env`, arguments, probes and annotations, so the functions below keep them off the bus.

/** Any other annotation may hold a password, or a deployment tool's copy of the whole manifest. */
const KEPT_ANNOTATIONS = /^(slipway|analysisrun\.argoproj\.io|(controller|deployment)\.kubernetes\.io)\//;

function redactWorkload(workload: Deployment | ReplicaSet): KubeObject {
  const { template: _, ...spec } = workload.spec;
  const redacted = { ...workload, spec };
  return withoutForeignAnnotations(redacted);
}

/** The ReplicaSets of Rollouts and Experiments are published unredacted, as their owners are. */
function redactReplicaSet(set: ReplicaSet): KubeObject {
  const owner = controllerOf(set);
  const isOurs =
    owner?.apiVersion.startsWith("argoproj.io/") && ["Rollout", "Experiment"].includes(owner.kind);
  return isOurs ? set : redactWorkload(set);
}

function redactPodTemplate({ template: _template, ...rest }: PodTemplate): KubeObject {
  return withoutForeignAnnotations(rest);
}

/** A metric Job can also hold the values of Secrets that its run's args name. */
function slimJob({ spec: _spec, ...job }: Job): Job {
  return withoutForeignAnnotations(job);
}

function slimPod({ spec, status = {}, ...pod }: Pod): Pod {
  const { phase, reason, conditions = [], containerStatuses = [], initContainerStatuses = [] } = status;
  const isOurs = pod.metadata.labels?.[POD_HASH_LABEL] !== undefined;
  const slimStatus = ({
    name,
    image,
    imageID,
    ready,
    restartCount,
    state = {},
  }: ContainerStatus): ContainerStatus => ({
    name,
    image,
    imageID,
    ready,
    restartCount,
    state: isOurs ? state : withoutOutput(state),
  });
  return {
    ...(isOurs ? pod : withoutForeignAnnotations(pod)),
    spec: {
      ...(spec.nodeName !== undefined && { nodeName: spec.nodeName }),
      ...(spec.readinessGates !== undefined && { readinessGates: spec.readinessGates }),
      containers: spec.containers.map(({ name, image = "" }) => ({ name, image })),
    },
    status: {
      ...(phase !== undefined && { phase }),
      ...(reason !== undefined && { reason }),
      conditions,
      containerStatuses: containerStatuses.map(slimStatus),
      initContainerStatuses: initContainerStatuses.map(slimStatus),
    },
  };
}

type ContainerState = NonNullable<ContainerStatus["state"]>;

/** These messages hold a container's last output, or a runtime error that quotes its command or `env`. */
function withoutOutput({ running, waiting, terminated }: ContainerState): ContainerState {
  const silent = <T extends { message?: string }>({ message: _message, ...rest }: T): Omit<T, "message"> =>
    rest;
  return {
    ...(running && { running }),
    ...(waiting && {
      waiting: /^(Run|Create)ContainerError$|HookError$/.test(waiting.reason ?? "")
        ? silent(waiting)
        : waiting,
    }),
    ...(terminated && { terminated: silent(terminated) }),
  };
}

function withoutForeignAnnotations<T extends KubeObject>(object: T): T {
  const { annotations = {}, ...metadata } = object.metadata;
  const kept = Object.entries(annotations).filter(([key]) => KEPT_ANNOTATIONS.test(key));
  return {
    ...object,
    metadata: { ...metadata, ...(kept.length > 0 && { annotations: Object.fromEntries(kept) }) },
  };
}
