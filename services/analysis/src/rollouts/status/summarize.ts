// Turns what a pass decided into the status that people and tools read.
import type { Event } from "@slipway/kube";
import type { RolloutStatus } from "@slipway/resources";
import { isSaturated } from "../blue-green/readiness.ts";
import { normal, type Observed, warning, type Workload } from "../observed.ts";
import type { Revision } from "../sets/revision.ts";
import type { Resize } from "../sets/sizing.ts";
import { isRelabelled } from "../sets/writes.ts";
import { blueGreenOf } from "../spec.ts";
import {
  aborting,
  isPaused,
  isPromoted,
  revisionsOf,
  type Update,
  withWakeAt,
  withEvents,
  withStatus,
  manualHold,
} from "../update.ts";
import { zeroHold } from "../zero.ts";
import { conditionOf, type ConditionChange, truth, withConditions } from "./conditions.ts";
import { durationOf } from "./duration.ts";
import { phaseOf } from "./phase.ts";
import { bestProgressOf, deadlineOf, progressOf } from "./progress.ts";
import { scaleStatusOf } from "./scale.ts";

export function summarize(
  decided: Update,
  workload: Workload | undefined,
  resizes: readonly Resize[],
): Update {
  const counted = withStatus(decided, {
    ...countsOf(decided),
    ...generationsOf({ rollout: decided.rollout, workload }),
  });
  const context = { isFinished: isFinished(counted), resizes };
  const progress = progressOf(counted, context);
  const abortsNow =
    progress?.reason === "ProgressDeadlineExceeded" &&
    counted.rollout.spec.progressDeadlineAbort &&
    !isPromoted(counted);
  const update = abortsNow ? aborting(counted, progress.message) : counted;

  const progressing = abortsNow ? progressOf(update, context) : progress;
  const stated = withConditions(
    update.status,
    {
      ...conditionChangesOf(update, context.isFinished && !update.rollout.spec.paused),
      ...(progressing && { Progressing: progressing }),
      BestProgress: bestProgressOf(update, context),
    },
    update.now,
  );
  const status = {
    ...stated,
    ...phaseOf(update.rollout, stated, isRelabelled(update)),
    duration: durationOf(update),
  };
  const deadline = deadlineOf(update, status);
  const summary = withEvents({ ...update, status }, ...transitionsOf(update, status));
  return withWakeAt(summary, deadline !== undefined && deadline > update.now ? deadline : undefined);
}

export function generationsOf({ rollout, workload }: Pick<Observed, "rollout" | "workload">): RolloutStatus {
  return {
    observedGeneration: String(rollout.metadata.generation),
    workloadObservedGeneration: workload && String(workload.metadata.generation ?? 0),
  };
}

function activeOf(update: Update): Revision | undefined {
  return revisionsOf(update).find(({ hash }) => hash === update.status.blueGreen?.activeSelector);
}

/** For blue-green, only the active set's pods count as ready and available. */
export function countsOf(update: Update): RolloutStatus {
  const all = revisionsOf(update);
  const active = activeOf(update);
  const serving = active ? [active] : all;
  const sum = (revisions: readonly Revision[], count: "pods" | "ready" | "available"): number =>
    revisions.reduce((total, revision) => total + revision[count] + revision.surge[count], 0);
  return {
    replicas: sum(all, "pods"),
    updatedReplicas: sum([update.latest], "pods"),
    readyReplicas: sum(serving, "ready"),
    availableReplicas: sum(serving, "available"),
    ...scaleStatusOf(update),
  };
}

/** Whether the stable revision is the latest, and has all its pods. */
function isFinished(update: Update): boolean {
  const { rollout, status, replicas, latest } = update;
  const blueGreen = blueGreenOf(rollout);
  const { activeSelector, previewSelector } = status.blueGreen ?? {};
  const isSettled = blueGreen
    ? activeSelector === latest.hash && (!blueGreen.previewService || previewSelector === latest.hash)
    : status.replicas === replicas;
  return (
    isSettled &&
    isPromoted(update) &&
    status.updatedReplicas === replicas &&
    status.availableReplicas === replicas &&
    isRelabelled(update)
  );
}

function conditionChangesOf(update: Update, isHealthy: boolean): Parameters<typeof withConditions>[1] {
  const { rollout, status, replicas } = update;
  const active = activeOf(update);
  const isAvailable = blueGreenOf(rollout)
    ? active !== undefined && isSaturated(update, active)
    : (status.availableReplicas ?? 0) >= replicas;
  const paused = (manualHold(update) ?? zeroHold(update)) !== undefined || isPaused(status);
  return {
    InvalidSpec: undefined,
    ReplicaFailure: replicaFailureOf(update),
    Available: {
      status: truth(isAvailable),
      reason: "AvailableReason",
      message: `Rollout ${isAvailable ? "has" : "does not have"} minimum availability`,
    },
    Completed: { status: truth(isPromoted(update)), reason: "RolloutCompleted", message: "RolloutCompleted" },
    ...((isHealthy || conditionOf(status, "Healthy")) && {
      Healthy: {
        status: truth(isHealthy),
        reason: "RolloutHealthy",
        message: `Rollout is ${isHealthy ? "" : "not "}healthy`,
      },
    }),
    ...((paused || conditionOf(status, "Paused")) && {
      Paused: { status: truth(paused), reason: "RolloutPaused", message: "Rollout is paused" },
    }),
  };
}

function replicaFailureOf(update: Update): ConditionChange | undefined {
  const failure = revisionsOf(update)
    .flatMap(({ set }) => set.status?.conditions ?? [])
    .find(({ type, status }) => type === "ReplicaFailure" && status === "True");
  return failure && { status: "True", reason: failure.reason ?? "", message: failure.message ?? "" };
}

/** The Events for what differs between the stored status and the new one. */
function transitionsOf({ rollout, latest, promotedBy }: Update, after: RolloutStatus): Event[] {
  const before = rollout.status ?? {};
  const progress = conditionOf(after, "Progressing");
  const turned = (reason: string): boolean =>
    progress?.reason === reason && conditionOf(before, "Progressing")?.reason !== reason;
  const isCompleted = after.stableRS === after.currentPodHash;
  const revision = `revision ${latest.number} (${latest.hash})`;
  const isCompleting =
    promotedBy !== undefined || (isCompleted && before.currentPodHash !== after.currentPodHash);
  const wasPaused = before.controllerPause === true;

  return [
    wasPaused && !after.controllerPause && !after.abort && normal("RolloutResumed", "Rollout is resumed"),
    isPaused(after) &&
      !isPaused(before) &&
      normal("RolloutPaused", `Rollout is paused (${after.pauseConditions?.[0]?.reason})`),
    turned("RolloutAborted") && warning("RolloutAborted", progress?.message ?? ""),
    turned("ProgressDeadlineExceeded") && warning("ProgressDeadlineExceeded", progress?.message ?? ""),
    isCompleting &&
      normal("RolloutCompleted", `Rollout completed update to ${revision}: ${promotedBy ?? "Fast rollback"}`),
  ].filter((event) => event !== false);
}
