// Brings the stored status in line with what users have asked for since: a new template, an abort, a retry.
import type { Rollout, RolloutStatus } from "@slipway/resources";
import { stepsHash } from "../pod-template/index.ts";
import { normal } from "./observed.ts";
import { createdAt, type Revision } from "./sets/revision.ts";
import { blueGreenOf, canaryOf, replicasOf, stepsOf } from "./spec.ts";
import { conditionOf } from "./status/conditions.ts";
import {
  aborting,
  atStep,
  currentStep,
  isAborted,
  isPromoted,
  isResumed,
  isRetrying,
  type PromotionCause,
  promoting,
  unpausing,
  type Update,
  withEvents,
  withStatus,
} from "./update.ts";

export interface Start {
  readonly rollout: Rollout;
  readonly latest: Revision;
  /** Absent when there is nothing to go back to. */
  readonly stable: Revision | undefined;
  /** Every revision but the latest. */
  readonly rest: readonly Revision[];
  readonly mayAdvance: boolean;
}

export function begin({ rollout, latest, stable, rest, mayAdvance }: Start, now: number): Update {
  const stored = rollout.status ?? {};
  const currentStepHash = canaryOf(rollout) && stepsHash(stepsOf(rollout));
  const found: Update = {
    rollout,
    now,
    mayAdvance,
    replicas: replicasOf(rollout),
    latest,
    stable: stable ?? latest,
    others: rest.filter((revision) => revision !== stable),
    status: { ...stored, stableRS: stable?.hash, currentPodHash: latest.hash, currentStepHash },
    events: [],
  };

  const hasLeftBlueGreen = canaryOf(rollout) !== undefined && Boolean(stored.blueGreen?.activeSelector);
  const isNew =
    stored.currentPodHash !== latest.hash ||
    // The rest of a status that has lost its stable revision is not to be trusted either.
    !stored.stableRS ||
    hasLeftBlueGreen ||
    haveStepsChanged(rollout, currentStepHash);
  const update = isNew ? startOver(found) : withoutStaleResume(atStep(found, stored.currentStepIndex ?? 0));
  if (stable === undefined) {
    const shortcut = update.status.promoteFull ? "Full promotion requested" : undefined;
    return promoting({ ...unaborted(update), shortcut }, shortcut ?? "Initial deploy");
  }
  if (isPromoted(update))
    return withStatus(skippingSteps(unaborted(update), "Rollback to stable ReplicaSet"), {
      promoteFull: false,
    });
  // Acting on an abort clears `promoteFull`. Until then the order of the two is unknown, and aborting is safer.
  const isAbortNew = isAborted(update) && stored.abortedAt === undefined;
  if (update.status.promoteFull && !isAbortNew)
    return withShortcut("Full promotion requested", unaborted(update));
  if (isAborted(update)) return aborting(update);

  const rollback = fastRollback(update);
  return rollback === undefined ? unaborted(update) : withShortcut(rollback, unaborted(update));
}

/**
 * Other controllers hash the same steps differently, so a different hash counts only if the spec has changed since it
 * was written. A blocked pass records the generation without the hash, so its spec counts as changed.
 */
function haveStepsChanged({ metadata, status = {} }: Rollout, stepHash: string | undefined): boolean {
  const wasCutShort =
    conditionOf(status, "InvalidSpec") !== undefined ||
    conditionOf(status, "Progressing")?.reason === "ReplicaSetCreateError";
  const isSpecKnown = status.observedGeneration === String(metadata.generation) && !wasCutShort;
  return status.currentStepHash !== undefined && status.currentStepHash !== stepHash && !isSpecKnown;
}

function startOver(update: Update): Update {
  const { rollout, latest, now, status } = update;
  const { weights, stablePingPong } = status.canary ?? {};
  const { activeSelector, previewSelector } = status.blueGreen ?? {};
  const cleared: RolloutStatus = {
    promoteFull: false,
    canary: canaryOf(rollout) && { weights, stablePingPong },
    blueGreen: blueGreenOf(rollout) && { activeSelector, previewSelector },
  };
  const restarted = { ...withStatus(atStep(unpausing(unaborted(update)), 0), cleared), restarted: true };
  if (rollout.status?.currentPodHash === latest.hash) return restarted;

  // A new template replaces every pod anyway.
  const { restartAt } = rollout.spec;
  const restartedAt =
    restartAt !== undefined && Date.parse(restartAt) <= now ? restartAt : status.restartedAt;
  return withStatus(restarted, { restartedAt });
}

/**
 * Skipping an inconclusive step leaves `controllerPause` set. That reads as a resume, and must not end the next pause.
 */
function withoutStaleResume(update: Update): Update {
  const { currentStepAnalysisRunStatus, currentExperiment } = update.status.canary ?? {};
  const hasSkipped =
    currentStep(update)?.pause !== undefined && Boolean(currentStepAnalysisRunStatus ?? currentExperiment);
  return hasSkipped && isResumed(update) ? unpausing(update) : update;
}

function unaborted(update: Update): Update {
  return withStatus(update, { abort: false, abortedAt: undefined });
}

function withShortcut(shortcut: PromotionCause, update: Update): Update {
  return { ...skippingSteps(update, shortcut), shortcut };
}

function skippingSteps(update: Update, why: string): Update {
  const skipped = atStep(unpausing(update), Infinity);
  const moved = skipped.status.currentStepIndex !== update.status.currentStepIndex;
  return moved ? withEvents(skipped, normal("SkipSteps", why)) : skipped;
}

/** A rollback to a recently stable revision skips the steps and the analysis. */
function fastRollback(update: Update): PromotionCause | undefined {
  const { rollout, latest, stable, others, now } = update;
  if (latest.stableAs === undefined || createdAt(latest) >= createdAt(stable)) return undefined;

  const between = others.filter(
    (other) => createdAt(other) > createdAt(latest) && createdAt(other) < createdAt(stable),
  );
  if (between.length < (rollout.spec.rollbackWindow?.revisions ?? 0)) return "Rollback within window";
  // On a retry, the scale-down deadline was set by the abort, so it does not show that the revision was stable.
  const isWarm = latest.deadline !== undefined && latest.deadline > now && !isRetrying(update);
  return blueGreenOf(rollout) && isWarm ? "Fast rollback" : undefined;
}
