// Blue-green: preview, analyse, pause, grow to full size, switch, analyse again, promote.
import { type BlueGreenStrategy, type RunReference } from "@slipway/resources";
import type { RouteReport, WantedRoute } from "../observed.ts";
import { holdAborted, type Resize, retire, unchanged } from "../sets/sizing.ts";
import { blueGreenOf, hasTemplates } from "../spec.ts";
import {
  areCountsCurrent,
  isAborted,
  isHalted,
  isPromoted,
  isResumed,
  pauseOf,
  pausing,
  promoting,
  revisionsOf,
  unpausing,
  type Update,
  withWakeAt,
  withBlueGreenStatus,
} from "../update.ts";
import { isLatestActive, isPreviewReady, isSaturated } from "./readiness.ts";

/** How often an unverified route is checked. A hint from the traffic service usually wakes the Rollout sooner. */
const RECHECK_MS = 2000;

export function wantedRoute(update: Update, strategy: BlueGreenStrategy): WantedRoute {
  const { latest, stable, status, mayAdvance } = update;
  const { activeService, previewService } = strategy;
  const mayMove = mayAdvance && !isHalted(update);
  // Asking again for the recorded selector repairs a Service that something else has reset.
  const staying = (hash: string | undefined): string | undefined =>
    revisionsOf(update).find((each) => each.hash === hash)?.hash;

  const isSwitching =
    mayMove &&
    !update.awaitsPods &&
    isSaturated(update, latest) &&
    areCountsCurrent(update) &&
    isCleared(update, strategy);
  const active = isAborted(update)
    ? stable.hash
    : isSwitching
      ? latest.hash
      : (staying(status.blueGreen?.activeSelector) ?? firstPin(update));
  const preview = mayMove ? latest.hash : staying(status.blueGreen?.previewSelector);
  return {
    services: [
      ...(previewService ? [{ name: previewService, hash: preview }] : []),
      { name: activeService, hash: active, verifyEndpoints: active === latest.hash && !isPromoted(update) },
    ],
  };
}

export function recordRoute(
  update: Update,
  { activeService, previewService }: BlueGreenStrategy,
  report: RouteReport | undefined,
): Update {
  if (report === undefined) return update;
  const hashAt = (service: string | undefined): string | undefined =>
    report.services.find(({ name }) => name === service)?.hash || undefined;
  return withBlueGreenStatus(update, {
    activeSelector: hashAt(activeService),
    previewSelector: hashAt(previewService),
  });
}

export function blueGreenResizes(
  update: Update,
  strategy: BlueGreenStrategy,
  report: RouteReport | undefined,
): Resize[] {
  const { latest, stable, replicas, mayAdvance, status } = update;
  const { activeSelector, previewSelector } = status.blueGreen ?? {};
  // A revision that was superseded before its promotion can still be the one that serves.
  const active = update.others.find(({ hash }) => hash === activeSelector);
  const wanted = [
    ...(active === undefined ? [] : [{ revision: active, size: replicas }]),
    ...(stable === latest ? [] : [{ revision: stable, size: replicas }]),
    latestResize(update, strategy),
  ];
  if (!mayAdvance && !isAborted(update)) return wanted.filter(({ revision, size }) => size >= revision.size);
  if (report === undefined) return wanted;
  return [
    ...wanted,
    ...retire(update, { inUse: new Set([activeSelector, previewSelector]), isDelayed: () => true }).filter(
      ({ revision }) => revision !== active,
    ),
  ];
}

export function advanceBlueGreen(
  update: Update,
  strategy: BlueGreenStrategy,
  report: RouteReport | undefined,
): Update {
  const { mayAdvance, latest, shortcut, status, now } = update;
  if (isAborted(update) || isPromoted(update)) return update;
  if (!isLatestActive(update)) return awaitingSwitch(update, strategy);

  const switched = withBlueGreenStatus(unpausing(update, "BlueGreenPause"), {
    scaleUpPreviewCheckPoint: false,
  });
  if (!mayAdvance || isHalted(update) || update.awaitsPods || !isSaturated(update, latest)) return switched;
  if (shortcut !== undefined) return promoting(switched, shortcut);
  if (!areTargetsVerified(strategy, report)) return withWakeAt(switched, now + RECHECK_MS);
  const hasPassed = isPassed(
    strategy.postPromotionAnalysis,
    status.blueGreen?.postPromotionAnalysisRunStatus,
  );
  return hasPassed ? promoting(switched, "Completed blue-green update") : switched;
}

export function areTargetsVerified(
  { activeService }: BlueGreenStrategy,
  report: RouteReport | undefined,
): boolean {
  return (
    report?.services.some(({ name, endpointsVerified }) => name === activeService && endpointsVerified) ??
    false
  );
}

function awaitingSwitch(update: Update, strategy: BlueGreenStrategy): Update {
  const { status, mayAdvance, now } = update;
  if (update.shortcut !== undefined || status.blueGreen?.scaleUpPreviewCheckPoint)
    return unpausing(update, "BlueGreenPause");
  if (!hasPassedPreview(update, strategy)) return update;

  if (!isPauseOver(update, strategy)) {
    const paused = pausing(update, "BlueGreenPause");
    const end = pauseEnd(paused, strategy);
    return withWakeAt(paused, end !== undefined && end > now ? end : undefined);
  }
  // Without a checkpoint, the ended pause keeps its condition until the switch, as the only record that the switch is
  // allowed.
  if (strategy.previewReplicaCount === undefined || !mayAdvance || isHalted(update) || update.awaitsPods)
    return update;
  return withBlueGreenStatus(unpausing(update, "BlueGreenPause"), { scaleUpPreviewCheckPoint: true });
}

/** Whether every gate before the switch has been passed or waived. */
function isCleared(update: Update, strategy: BlueGreenStrategy): boolean {
  return (
    isPromoted(update) ||
    update.shortcut !== undefined ||
    isLatestActive(update) ||
    update.status.blueGreen?.scaleUpPreviewCheckPoint === true ||
    (hasPassedPreview(update, strategy) && isPauseOver(update, strategy))
  );
}

/** A Service that selects no revision would send requests to the preview too, so it is narrowed to the stable one. */
function firstPin(update: Update): string | undefined {
  const { stable, status } = update;
  const isUnpinned = !status.blueGreen?.activeSelector;
  return isUnpinned && !isPromoted(update) && stable.available > 0 ? stable.hash : undefined;
}

function hasPassedPreview(update: Update, strategy: BlueGreenStrategy): boolean {
  return (
    isPreviewReady(update, strategy) &&
    isPassed(strategy.prePromotionAnalysis, update.status.blueGreen?.prePromotionAnalysisRunStatus)
  );
}

function isPassed(block: BlueGreenStrategy["prePromotionAnalysis"], run: RunReference | undefined): boolean {
  return !hasTemplates(block) || run?.status === "Successful";
}

function isPauseOver(update: Update, strategy: BlueGreenStrategy): boolean {
  const { autoPromotionEnabled = true, autoPromotionSeconds = 0 } = strategy;
  if (autoPromotionEnabled && autoPromotionSeconds <= 0) return true;
  return isResumed(update) || update.now >= (pauseEnd(update, strategy) ?? Infinity);
}

export function hasPauseRunOut(update: Update): boolean {
  const strategy = blueGreenOf(update.rollout);
  return strategy !== undefined && isPauseOver(update, strategy);
}

function pauseEnd(
  update: Update,
  { autoPromotionEnabled = true, autoPromotionSeconds = 0 }: BlueGreenStrategy,
): number | undefined {
  const pause = pauseOf(update, "BlueGreenPause");
  return pause && autoPromotionEnabled
    ? Date.parse(pause.startTime) + autoPromotionSeconds * 1000
    : undefined;
}

function latestResize(update: Update, strategy: BlueGreenStrategy): Resize {
  const { latest, replicas, status, shortcut, mayAdvance } = update;
  if (isAborted(update)) {
    return strategy.abortScaleDownDelaySeconds === 0
      ? { revision: latest, size: latest.size }
      : holdAborted(update, isLatestActive(update));
  }

  const isServing = isPromoted(update) || isLatestActive(update);
  const isFullSize =
    isServing || shortcut !== undefined || status.blueGreen?.scaleUpPreviewCheckPoint === true;
  const size = isFullSize ? replicas : (strategy.previewReplicaCount ?? replicas);
  // A held update still follows `replicas`, but starts no preview.
  if (!isServing && latest.size === 0 && (isHalted(update) || !mayAdvance)) return unchanged(latest);
  // Its deadline is the only sign that this is a fast rollback, so it stays until the promotion.
  return { revision: latest, size, deadline: shortcut === "Fast rollback" ? latest.deadline : undefined };
}
