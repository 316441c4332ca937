import {
  byAge,
  DESIRED_REPLICAS_ANNOTATION,
  isControlledBy,
  isPodActive,
  isPodReady,
  isPodWarm,
  type KubeObject,
  type Pod,
  POD_HASH_LABEL,
  type PodTemplateSpec,
  type ReplicaSet,
  REVISION_ANNOTATION,
  type Rollout,
  SCALE_DOWN_DEADLINE_ANNOTATION,
  TRAFFIC_LABEL,
} from "@slipway/resources";
import { equivalentTemplates, podTemplateHash } from "../../pod-template/index.ts";
import { withoutAntiAffinity } from "./anti-affinity.ts";
import { injectedInto, withoutKeys } from "./ephemeral.ts";
import { isRoutedByLabel, withoutTrafficLabel } from "./traffic-label.ts";

/** On a set that has been stable: the revision number that it had when it last was. */
export const STABLE_REVISION_ANNOTATION = "slipway/stable-revision";
/** On a set that has extra pods for a restart: its size without them. */
export const SURGED_FROM_ANNOTATION = "slipway/surged-from";

export interface Counts {
  /** How many pods the set is asked for. */
  readonly size: number;
  /** How many it has. */
  readonly pods: number;
  readonly available: number;
}

/** A ReplicaSet, as the planner reads it. */
export interface Revision extends Counts {
  readonly set: ReplicaSet;
  /** The set's own label. Hashes differ between controllers' versions, so it is never recomputed. */
  readonly hash: string;
  readonly number: number;
  readonly ready: number;
  /** What a restart has added. The other counts leave it out, so that a strategy neither counts on it nor undoes it. */
  readonly surge: Counts & { readonly ready: number };
  /** Undefined unless the pods have been read. */
  readonly activePods: readonly Pod[] | undefined;
  /** The ReplicaSet controller has seen the set's current spec. */
  readonly caughtUp: boolean;
  /** The Rollout's `replicas` when the set was last sized. */
  readonly sizedFor: number | undefined;
  /** When it is to be scaled down. */
  readonly deadline: number | undefined;
  /** Its number when it was last stable. Undefined unless it is known to have been. */
  readonly stableAs: number | undefined;
  /** Its pods run on, but its ReplicaSet is gone. */
  readonly isLost?: boolean;
}

export function hashOf({ metadata }: KubeObject): string {
  return metadata.labels?.[POD_HASH_LABEL] ?? "";
}

export function revisionNumberOf(object: KubeObject): number {
  return integerIn(object, REVISION_ANNOTATION) ?? 0;
}

export function deadlineOf({ metadata }: ReplicaSet): number | undefined {
  const time = Date.parse(metadata.annotations?.[SCALE_DOWN_DEADLINE_ANNOTATION] ?? "");
  return Number.isNaN(time) ? undefined : time;
}

export function createdAt({ set }: Revision): number {
  return Date.parse(set.metadata.creationTimestamp);
}

export function mayHavePods({ spec, status }: ReplicaSet): boolean {
  return spec.replicas > 0 || (status?.replicas ?? 0) > 0;
}

/** Whether the ReplicaSet controller last found every label of the set's template on each of its pods. */
export function isFullyLabelled({ status }: ReplicaSet): boolean {
  return (status?.fullyLabeledReplicas ?? 0) >= (status?.replicas ?? 0);
}

export function isCaughtUp({ metadata, status }: ReplicaSet): boolean {
  return (status?.observedGeneration ?? 0) >= (metadata.generation ?? 0);
}

export function revisionOf(set: ReplicaSet, pods: readonly Pod[] | undefined): Revision {
  const { replicas = 0, readyReplicas = 0, availableReplicas = 0 } = set.status ?? {};
  const activePods = pods?.filter((pod) => isControlledBy(pod, set) && isPodActive(pod));
  // A set's status lags its pods, and would go on counting one that has just been evicted or scaled away.
  const readyPods = activePods?.filter(isPodReady).length ?? readyReplicas;
  // With pod-label routing, a readiness gate passes only once a pod gets traffic, so pods that wait only for it count.
  const gated = activePods && isRoutedByLabel(set) ? activePods.filter(isPodWarm).length - readyPods : 0;
  const [ready, available] = [
    Math.min(readyReplicas, readyPods),
    Math.min(availableReplicas, readyPods) + gated,
  ];
  const size = Math.min(integerIn(set, SURGED_FROM_ANNOTATION) ?? Infinity, set.spec.replicas);
  const extra = (count: number): number => Math.max(Math.min(count, set.spec.replicas) - size, 0);
  const surge = {
    size: extra(Infinity),
    pods: extra(replicas),
    ready: extra(ready),
    available: extra(available),
  };
  return {
    set,
    hash: hashOf(set),
    number: revisionNumberOf(set),
    size,
    pods: replicas - surge.pods,
    ready: ready - surge.ready,
    available: available - surge.available,
    surge,
    activePods,
    caughtUp: isCaughtUp(set),
    sizedFor: integerIn(set, DESIRED_REPLICAS_ANNOTATION),
    deadline: deadlineOf(set),
    stableAs: integerIn(set, STABLE_REVISION_ANNOTATION),
  };
}

/** The set of the Rollout's current template, if it has been made, whichever controller made it. */
export function findLatestSet(
  sets: readonly ReplicaSet[],
  { status = {} }: Rollout,
  template: PodTemplateSpec,
): ReplicaSet | undefined {
  const hash = podTemplateHash(template, status.collisionCount);
  const rank = (set: ReplicaSet): number =>
    hashOf(set) === status.currentPodHash ? 0 : hashOf(set) === status.stableRS ? 1 : 2;
  return sets
    .filter((set) => hashOf(set) !== "")
    .toSorted((a, b) => rank(a) - rank(b) || byAge(a, b))
    .find((set) => hashOf(set) === hash || hasTemplate(set, template));
}

/** A set's template as its Rollout had it, less what controllers add. */
export function originalTemplateOf(set: ReplicaSet): PodTemplateSpec {
  return withoutKeys(withoutInjections(set.spec.template, set), { labels: { [POD_HASH_LABEL]: "" } });
}

function hasTemplate(set: ReplicaSet, template: PodTemplateSpec): boolean {
  const ownLabel = template.metadata?.labels?.[TRAFFIC_LABEL];
  if (ownLabel !== undefined && ownLabel !== set.spec.template.metadata?.labels?.[TRAFFIC_LABEL])
    return false;
  // Injected metadata hides whatever the template had under the same keys.
  return equivalentTemplates(withoutInjections(set.spec.template, set), withoutInjections(template, set));
}

function withoutInjections(template: PodTemplateSpec, set: ReplicaSet): PodTemplateSpec {
  return withoutTrafficLabel(withoutKeys(withoutAntiAffinity(template), injectedInto(set)));
}

function integerIn({ metadata }: KubeObject, annotation: string): number | undefined {
  const text = metadata.annotations?.[annotation] ?? "";
  return /^\d+$/.test(text) ? Number(text) : undefined;
}
