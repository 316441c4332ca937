import type { Event } from "@slipway/kube";
import {
  freezeOf,
  type PauseCondition,
  type PauseReason,
  type Rollout,
  type RolloutStatus,
  type Step,
  timestamp,
} from "@slipway/resources";
import { earliest } from "./observed.ts";
import type { Revision } from "./sets/revision.ts";
import { blueGreenOf, canaryOf, stepsOf } from "./spec.ts";

export type PromotionCause =
  | "Initial deploy"
  | "Full promotion requested"
  | "Rollback within window"
  | "Fast rollback"
  | "Completed blue-green update"
  | `Completed all ${number} canary steps`;

/** The state of an update. It is immutable: each stage of a plan takes one and returns the next. */
export interface Update {
  /** As stored, with the template of its `workloadRef` filled in. */
  readonly rollout: Rollout;
  readonly now: number;
  readonly replicas: number;
  /** The revision of the current template. */
  readonly latest: Revision;
  /** The same as `latest` once that is promoted. */
  readonly stable: Revision;
  readonly others: readonly Revision[];
  /** The status as decided so far. */
  readonly status: RolloutStatus;
  /** False while the bus is stale or the traffic service does not answer. Only aborting and scaling up go on. */
  readonly mayAdvance: boolean;
  /** The template or the steps changed, so this pass starts the update afresh. */
  readonly restarted?: boolean;
  /** Why steps, pauses and analysis are being skipped, if they are. */
  readonly shortcut?: PromotionCause | undefined;
  /** The background analysis has no successful measurement yet, so the revision cannot be promoted. */
  readonly awaitsEvidence?: boolean;
  /** The background analysis may have a result that is not stored yet, so no step can be completed. */
  readonly awaitsStore?: boolean;
  /** The Rollout is or was scaled to zero, and its pods are not back. Sets and routes move, but no gate is passed. */
  readonly awaitsPods?: boolean;
  /** The route or the pods were wrong, so this pass ends the current gate, and a later pass starts it again. */
  readonly repeatsGate?: boolean;
  /** The traffic service has said in this pass that it does not ask AWS, so `status.alb` will stay empty. */
  readonly lacksAws?: boolean;
  /** Set in the pass that promotes. */
  readonly promotedBy?: PromotionCause;
  /** Set in the pass where the controller, and not a user, aborts the update. */
  readonly abortCause?: string;
  /** Events to record once the new status is written. */
  readonly events: readonly Event[];
  readonly wakeAt?: number | undefined;
}

export function withStatus(update: Update, change: RolloutStatus): Update {
  return { ...update, status: { ...update.status, ...change } };
}

export function withCanaryStatus(update: Update, change: RolloutStatus["canary"]): Update {
  return withStatus(update, { canary: { ...update.status.canary, ...change } });
}

export function withBlueGreenStatus(update: Update, change: RolloutStatus["blueGreen"]): Update {
  return withStatus(update, { blueGreen: { ...update.status.blueGreen, ...change } });
}

export function withEvents(update: Update, ...events: readonly Event[]): Update {
  return { ...update, events: [...update.events, ...events] };
}

export function withWakeAt(update: Update, time: number | undefined): Update {
  return { ...update, wakeAt: earliest(update.wakeAt, time) };
}

export function isPromoted({ status }: Update): boolean {
  return status.stableRS === status.currentPodHash;
}

export function isAborted({ status }: Update): boolean {
  return status.abort === true;
}

/** A user has cleared `status.abort`, and the controller has not acted on that yet. */
export function isRetrying({ rollout: { status } }: Pick<Update, "rollout">): boolean {
  return status?.abort !== true && status?.abortedAt !== undefined;
}

/** A user has removed the pause conditions, and nothing has acted on that yet. */
export function isResumed({ status }: Update): boolean {
  return status.controllerPause === true && !isPaused(status);
}

export function isPaused(status: RolloutStatus): boolean {
  return (status.pauseConditions?.length ?? 0) > 0;
}

/** Why a person has held the update, if one has. A freeze holds only an update that is under way. */
export function manualHold({ rollout, status }: Pick<Update, "rollout" | "status">): string | undefined {
  if (rollout.spec.paused) return "manually paused";
  return status.stableRS === status.currentPodHash || status.abort ? undefined : freezeOf(rollout);
}

/** Whether the update is paused by hand, frozen, or waiting for a person to judge a run. An abort still goes ahead. */
export function isHalted(update: Update): boolean {
  return (
    !isAborted(update) &&
    (manualHold(update) !== undefined || pauseOf(update, "InconclusiveAnalysisRun") !== undefined)
  );
}

export function revisionsOf({ latest, stable, others }: Update): Revision[] {
  return [latest, ...(stable === latest ? [] : [stable]), ...others];
}

/** A set's pod counts are out of date until the ReplicaSet controller has seen our last change. */
export function areCountsCurrent(update: Update): boolean {
  return revisionsOf(update).every(({ caughtUp }) => caughtUp);
}

/** Undefined once the steps are done, or if there are none. */
export function currentStep({ rollout, status }: Update): Step | undefined {
  return stepsOf(rollout)[status.currentStepIndex ?? 0];
}

export function pauseOf({ status }: Update, reason: PauseReason): PauseCondition | undefined {
  return status.pauseConditions?.find((pause) => pause.reason === reason);
}

export function pausing(update: Update, reason: PauseReason): Update {
  if (pauseOf(update, reason) !== undefined) return update;
  const pauseConditions = [
    ...(update.status.pauseConditions ?? []),
    { reason, startTime: timestamp(update.now) },
  ];
  return withStatus(update, { pauseConditions, controllerPause: true });
}

/** Removes one pause condition, or all. Removing the last also clears `controllerPause`. */
export function unpausing(update: Update, reason?: PauseReason): Update {
  const pauseConditions =
    update.status.pauseConditions?.filter((pause) => reason !== undefined && pause.reason !== reason) ?? [];
  return withStatus(update, { pauseConditions, controllerPause: pauseConditions.length > 0 });
}

/** Sets the step index, clamped to the steps. A Rollout without steps has no index. */
export function atStep(update: Update, index: number): Update {
  const { length } = stepsOf(update.rollout);
  return withStatus(update, {
    currentStepIndex: length === 0 ? undefined : Math.min(Math.max(index, 0), length),
  });
}

export function aborting(update: Update, abortCause?: string): Update {
  const aborted = withStatus(atStep(unpausing(update), 0), {
    abort: true,
    promoteFull: false,
    abortedAt: update.status.abortedAt ?? timestamp(update.now),
  });
  const back = blueGreenOf(update.rollout)
    ? withBlueGreenStatus(aborted, { scaleUpPreviewCheckPoint: false })
    : aborted;
  return { ...back, shortcut: undefined, ...(abortCause !== undefined && { abortCause }) };
}

export function promoting(update: Update, promotedBy: PromotionCause): Update {
  const { rollout, latest, stable, others, status } = update;
  const finished = withStatus(atStep(unpausing(update), Infinity), {
    stableRS: latest.hash,
    promoteFull: false,
  });
  const promoted = {
    ...finished,
    promotedBy,
    stable: latest,
    others: stable === latest ? others : [stable, ...others],
  };
  if (blueGreenOf(rollout)) return withBlueGreenStatus(promoted, { scaleUpPreviewCheckPoint: false });
  if (!canaryOf(rollout)?.pingPong) return promoted;
  // The target groups swap roles too, so they are described again.
  return withCanaryStatus(withStatus(promoted, { alb: undefined, albs: undefined }), {
    stablePingPong: status.canary?.stablePingPong === "ping" ? "pong" : "ping",
  });
}
