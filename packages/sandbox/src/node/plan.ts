import { mergePatch } from "@slipway/kube";
import { controllerOf, isDeleting, type Pod } from "@slipway/resources";
import { type Behaviour, behaviourOf } from "./behaviour.ts";
import { type Placement, type Stage, statusAt } from "./status.ts";

export const NODE_NAME = "simulated-node";

const EXIT_CODE_AFTER_SIGTERM = 143;

export type Effect =
  | { readonly kind: "bind" }
  | { readonly kind: "patchStatus"; readonly patch: object }
  | { readonly kind: "finishDeletion" };

export interface PodPlan {
  readonly effect?: Effect;
  readonly wakeAt?: number;
}

/** The next write that a scheduler or a kubelet would make for this pod, if any. */
export function planPod(pod: Pod, placement: Placement, now: number): PodPlan {
  const { nodeName, schedulingGates = [] } = pod.spec;
  if (!nodeName) return schedulingGates.length > 0 || isDeleting(pod) ? {} : { effect: { kind: "bind" } };
  if (nodeName !== NODE_NAME) return {};

  const moveTo = (stage: Stage): PodPlan => {
    const patch = mergePatch(pod.status, statusAt(stage, pod, placement, now));
    return patch === undefined ? {} : { effect: { kind: "patchStatus", patch } };
  };
  const hasEnded = pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";

  if (isDeleting(pod)) {
    const { deletionGracePeriodSeconds, finalizers = [] } = pod.metadata as DeletionMeta;
    if (deletionGracePeriodSeconds !== 0) return { effect: { kind: "finishDeletion" } };
    // A Job may keep its finalizer on a pod until it sees the pod end.
    return finalizers.length > 0 && !hasEnded
      ? moveTo({ is: "ended", exitCode: EXIT_CODE_AFTER_SIGTERM })
      : {};
  }
  if (hasEnded) return {};

  const behaviour = behaviourOf(pod.metadata.annotations);
  const readyAt = placement.startedAt + behaviour.readyAfterMs;
  if (behaviour.waitingReason !== undefined)
    return now < readyAt
      ? { ...moveTo({ is: "waiting", reason: "ContainerCreating" }), wakeAt: readyAt }
      : moveTo({ is: "waiting", reason: behaviour.waitingReason });
  if (!behaviour.ready) return moveTo({ is: "running", ready: false });

  if (now < readyAt) return { ...moveTo({ is: "running", ready: false }), wakeAt: readyAt };
  return runsToCompletion(pod, behaviour)
    ? moveTo({ is: "ended", exitCode: behaviour.exitCode ?? 0 })
    : moveTo({ is: "running", ready: true });
}

interface DeletionMeta {
  readonly deletionGracePeriodSeconds?: number;
  readonly finalizers?: readonly string[];
}

function runsToCompletion(pod: Pod, { exitCode }: Behaviour): boolean {
  const mayEnd = pod.spec.restartPolicy === "Never" || pod.spec.restartPolicy === "OnFailure";
  return mayEnd && (controllerOf(pod)?.kind === "Job" || exitCode !== undefined);
}
