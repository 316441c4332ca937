// An update of a Rollout that is scaled to zero, as KEDA does to an idle one. Without pods, no gate proves anything.
import { type Rollout, type RolloutStatus, timestamp } from "@slipway/resources";
import { isLatestActive, isPreviewReady, isSaturated } from "./blue-green/readiness.ts";
import { hasArrived } from "./canary/sizing-input.ts";
import { isWeightInEffect } from "./canary/steps.ts";
import { normal } from "./observed.ts";
import { blueGreenOf, canaryOf, hasTemplates, replicasOf, stepsOf } from "./spec.ts";
import { conditionOf, withConditions } from "./status/conditions.ts";
import { isAborted, isPromoted, type Update, withEvents } from "./update.ts";

const HOLD = {
  status: "True",
  reason: "ScaledToZero",
  message: "scaled to zero, so the update waits until it has pods to test",
} as const;
const NEVER_READY = "PodsWereNotReady";

/** Shuts the gates from the moment that `replicas` is 0 until the current step has its pods and its traffic again. */
export function withZeroHold(update: Update): Update {
  const { status, replicas, restarted, shortcut, now } = update;
  const wasHeld = conditionOf(status, "ScaledToZero") !== undefined;
  const goesOn = wasHeld && !restarted;
  const isOnTrial = !isPromoted(update) && !isAborted(update) && shortcut === undefined;

  const isHeld = (): boolean =>
    replicas === 0 ? hasGateAhead(update) || isUnproven(update, goesOn) : goesOn && !hasPodsBack(update);
  if (isOnTrial && isHeld()) {
    const reason = isUnproven(update, goesOn) ? NEVER_READY : HOLD.reason;
    const held = {
      ...update,
      status: withConditions(status, { ScaledToZero: { ...HOLD, reason } }, now),
      awaitsPods: true,
      repeatsGate: true,
    };
    return wasHeld ? held : withEvents(held, normal(HOLD.reason, `Rollout is ${HOLD.message}`));
  }
  if (!wasHeld) return update;
  const pauseConditions = status.pauseConditions?.map((pause) => ({ ...pause, startTime: timestamp(now) }));
  return {
    ...update,
    status: withConditions({ ...status, pauseConditions }, { ScaledToZero: undefined }, now),
  };
}

/** Why the update stands still, for as long as `replicas` is 0. */
export function zeroHold({
  rollout,
  status,
}: {
  rollout: Rollout;
  status: RolloutStatus;
}): string | undefined {
  return replicasOf(rollout) === 0 ? conditionOf(status, "ScaledToZero")?.message : undefined;
}

/** Taking away pods that have not become ready must not pass for their success. */
function isUnproven({ status, latest }: Update, goesOn: boolean): boolean {
  const wasUnproven = goesOn && conditionOf(status, "ScaledToZero")?.reason === NEVER_READY;
  return wasUnproven || (latest.size > 0 && latest.available === 0);
}

/** A pause that only a person ends needs no pods. An update with nothing else ahead completes, as a Deployment's does. */
function hasGateAhead(update: Update): boolean {
  const { rollout, status } = update;
  const blueGreen = blueGreenOf(rollout);
  if (blueGreen === undefined)
    return (
      hasTemplates(canaryOf(rollout)?.analysis) ||
      stepsOf(rollout)
        .slice(status.currentStepIndex ?? 0)
        .some(({ analysis, experiment, pause }) => hasTemplates(analysis) || experiment || pause?.duration)
    );
  const { prePromotionAnalysis, postPromotionAnalysis, autoPromotionEnabled, autoPromotionSeconds } =
    blueGreen;
  const hasPassed = status.blueGreen?.prePromotionAnalysisRunStatus?.status === "Successful";
  const isTimed = autoPromotionEnabled !== false && Boolean(autoPromotionSeconds);
  return (
    hasTemplates(postPromotionAnalysis) ||
    (!isLatestActive(update) && (isTimed || (hasTemplates(prePromotionAnalysis) && !hasPassed)))
  );
}

function hasPodsBack(update: Update): boolean {
  const blueGreen = blueGreenOf(update.rollout);
  if (blueGreen === undefined) return hasArrived(update) && isWeightInEffect(update);
  return isPreviewReady(update, blueGreen) || isSaturated(update, update.latest);
}
