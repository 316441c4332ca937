import type { Experiment, Step } from "@slipway/resources";
import { BACKLOG_POLL_MS } from "../../runs/backlog.ts";
import { normal } from "../observed.ts";
import { pauseMs, stepsOf } from "../spec.ts";
import {
  areCountsCurrent,
  atStep,
  currentStep,
  isAborted,
  isHalted,
  isPaused,
  isPromoted,
  isResumed,
  pauseOf,
  pausing,
  promoting,
  unpausing,
  type Update,
  withWakeAt,
  withCanaryStatus,
  withEvents,
} from "../update.ts";
import { meetsThreshold } from "./arithmetic.ts";
import { currentExperiment, resultOfExperiment } from "./experiment.ts";
import { carriedByCanary, goalWeight, isDraining, isUnverified } from "./route.ts";
import { hasArrived, strategyIn } from "./sizing-input.ts";

/** Completes at most one step, or promotes once they are all done. */
export function advanceCanary(update: Update, experiments: readonly Experiment[]): Update {
  if (isAborted(update) || isPromoted(update)) return update;
  if (update.awaitsStore) return withWakeAt(entering(update), update.now + BACKLOG_POLL_MS);
  const step = currentStep(update);
  // A person who ends a pause has made the judgement, with pods or without.
  const lacksPods = update.awaitsPods && !(step?.pause && isResumed(update));
  const isHeld = isHalted(update) || !update.mayAdvance || lacksPods;

  if (step === undefined) {
    const cause = update.shortcut ?? `Completed all ${stepsOf(update.rollout).length} canary steps`;
    return !isHeld && isPromotable(update) ? promoting(update, cause) : entering(update);
  }
  if (isHeld || !isComplete(step, update, experiments)) return entering(update);

  const index = (update.status.currentStepIndex ?? 0) + 1;
  const message = `Rollout step ${index}/${stepsOf(update.rollout).length} completed (${describeStep(step)})`;
  const left = withCanaryStatus(unpausing(update, "CanaryPauseStep"), {
    currentStepAnalysisRunStatus: undefined,
    currentExperiment: undefined,
  });
  return entering(withEvents(atStep(left, index), normal("RolloutStepCompleted", message)));
}

/** The step's key in the manifest. A valid step has exactly one. */
export function kindOfStep(step: Step): string {
  return Object.keys(step)[0] ?? "";
}

function describeStep(step: Step): string {
  const { setWeight, pause, setCanaryScale } = step;
  if (setWeight !== undefined) return `setWeight: ${setWeight}`;
  if (pause?.duration !== undefined) return `pause: ${pause.duration}`;
  if (setCanaryScale === undefined) return kindOfStep(step);
  return `setCanaryScale{${Object.entries(setCanaryScale)
    .map(([key, value]) => `${key}: ${value}`)
    .join(", ")}}`;
}

/** Adds or removes the pause condition to match the current step. A resume that cannot be acted on yet is kept. */
function entering(update: Update): Update {
  if (currentStep(update)?.pause === undefined) return unpausing(update, "CanaryPauseStep");
  if (isResumed(update)) return update;
  const paused = pausing(update, "CanaryPauseStep");
  const end = pauseEnd(paused);
  return withWakeAt(paused, end !== undefined && end > update.now ? end : undefined);
}

function pauseEnd(update: Update): number | undefined {
  const [duration, pause] = [currentStep(update)?.pause?.duration, pauseOf(update, "CanaryPauseStep")];
  return duration === undefined || pause === undefined
    ? undefined
    : Date.parse(pause.startTime) + (pauseMs(duration) ?? 0);
}

function isComplete(step: Step, update: Update, experiments: readonly Experiment[]): boolean {
  if (step.pause) return isResumed(update) || update.now >= (pauseEnd(update) ?? Infinity);
  if (isPaused(update.status)) return false;
  if (step.analysis)
    return (
      !step.analysis.templates?.length ||
      update.status.canary?.currentStepAnalysisRunStatus?.status === "Successful"
    );
  if (step.experiment)
    return resultOfExperiment(currentExperiment(update, experiments))?.phase === "Successful";
  if (step.setHeaderRoute ?? step.setMirrorRoute) return !isUnverified(update);
  if (step.setCanaryScale) return hasArrived(update);
  return hasArrived(update) && isWeightInEffect(update);
}

export function isWeightInEffect(update: Update): boolean {
  if (strategyIn(update).trafficRouting === undefined) return true;
  const goal = update.replicas === 0 ? 0 : goalWeight(update);
  return !isUnverified(update) && !isDraining(update) && carriedByCanary(update).weight === goal;
}

function isPromotable(update: Update): boolean {
  const { latest, replicas } = update;
  const hasPods =
    Math.min(latest.available, latest.size) >= replicas ||
    meetsThreshold(strategyIn(update), latest.available, replicas);
  return hasPods && !update.awaitsEvidence && areCountsCurrent(update) && isWeightInEffect(update);
}
