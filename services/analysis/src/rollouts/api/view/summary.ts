import type { Rollout as RolloutView } from "@slipway/api/analysis";
import {
  isControlledBy,
  isPodActive,
  isPodReady,
  namespaceOf,
  type Pod,
  type ReplicaSet,
  type Rollout,
  TRAFFIC_LABEL,
} from "@slipway/resources";
import { stepWeight } from "../../canary/arithmetic.ts";
import { hashOf, revisionNumberOf } from "../../sets/revision.ts";
import { blueGreenOf, canaryOf, maxWeightOf, replicasOf, routesByPodLabels, stepsOf } from "../../spec.ts";
import { conditionOf } from "../../status/conditions.ts";
import { pauseEndingOf } from "../pause-ending.ts";
import { isFullyPromoted, isResuming, type Subject, pendingChange } from "../subject.ts";

export interface SummaryInput extends Subject {
  /** Those that the Rollout controls. */
  readonly replicaSets: readonly ReplicaSet[];
  /** Needed only under pod labels. Any that are not of those sets are ignored. */
  readonly pods: readonly Pod[];
  readonly scope: { readonly handled: boolean; readonly reason: string };
  readonly stale: boolean;
}

/** A Rollout without its steps and revisions. */
export function summaryOf(input: SummaryInput): RolloutView {
  const { rollout, scope, stale } = input;
  const { metadata, status = {} } = rollout;
  return {
    namespace: namespaceOf(rollout),
    name: metadata.name,
    strategy: blueGreenOf(rollout) ? "BlueGreen" : "Canary",
    ...phaseViewOf(input),
    handled: scope.handled,
    scope: scope.reason,
    stale,
    aborted: status.abort === true,
    replicas: {
      desired: replicasOf(rollout),
      current: status.replicas ?? 0,
      updated: status.updatedReplicas ?? 0,
      ready: status.readyReplicas ?? 0,
      available: status.availableReplicas ?? 0,
    },
    currentStep: Math.min(status.currentStepIndex ?? 0, stepsOf(rollout).length),
    stepCount: stepsOf(rollout).length,
    ...weightsOf(input),
    revision: revisionNumberOf(rollout),
    promoteEffect: pauseEndingOf(rollout)?.effect ?? "",
    release: undefined,
    steps: [],
    revisions: [],
    createdAt: new Date(metadata.creationTimestamp),
  };
}

/**
 * The stored phase describes the generation that the controller last saw. A pipeline must not take it for a later one.
 */
function phaseViewOf(subject: Subject): Pick<RolloutView, "phase" | "message"> {
  const { status = {} } = subject.rollout;
  const request =
    pendingChange(subject) ?? (isStillShownPaused(subject.rollout) ? "the promotion" : undefined);
  if (request === undefined) return { phase: status.phase ?? "Progressing", message: status.message ?? "" };

  // The generation stays unobserved while the ReplicaSet create is rejected, and the rejection is the more useful
  // message.
  const progress = conditionOf(status, "Progressing");
  const rejection = progress?.reason === "ReplicaSetCreateError" ? progress.message : undefined;
  return { phase: "Progressing", message: rejection ?? `waiting for the controller to act on ${request}` };
}

function isStillShownPaused(rollout: Rollout): boolean {
  return rollout.status?.phase === "Paused" && !rollout.spec.paused && isResuming(rollout);
}

function weightsOf({
  rollout,
  replicaSets,
  pods,
}: SummaryInput): Pick<RolloutView, "setWeight" | "actualWeight"> {
  const [canary, status] = [canaryOf(rollout), rollout.status ?? {}];
  if (canary === undefined) return { setWeight: 0, actualWeight: 0 };
  const whole = maxWeightOf(canary);
  const setWeight = status.abort ? 0 : stepWeight({ canary, status });
  if (canary.trafficRouting !== undefined && !routesByPodLabels(rollout)) {
    // Once promoted, the new revision is routed to as the stable one.
    const routed = isFullyPromoted(rollout) ? whole : (status.canary?.weights?.canary.weight ?? 0);
    return { setWeight, actualWeight: routed };
  }

  const servingIn = (sets: readonly ReplicaSet[]): number =>
    routesByPodLabels(rollout) ? enabledIn(sets, pods) : availableIn(sets);
  const all = servingIn(replicaSets);
  const updated = servingIn(replicaSets.filter((set) => hashOf(set) === status.currentPodHash));
  return { setWeight, actualWeight: all === 0 ? 0 : Math.round((whole * updated) / all) };
}

function enabledIn(sets: readonly ReplicaSet[], pods: readonly Pod[]): number {
  return pods
    .filter(
      (pod) => pod.metadata.labels?.[TRAFFIC_LABEL] === "enabled" && isPodActive(pod) && isPodReady(pod),
    )
    .filter((pod) => sets.some((set) => isControlledBy(pod, set))).length;
}

function availableIn(sets: readonly ReplicaSet[]): number {
  return sets.reduce((sum, { status }) => sum + (status?.availableReplicas ?? 0), 0);
}
