// Plans one pass over a Rollout. Any stage may return early, and the next pass continues from the state it leaves.
import { patch, type Rejection } from "@slipway/cluster/writes";
import { mergePatch } from "@slipway/kube";
import {
  AnalysisRun,
  Experiment,
  isDeleting,
  type Kind,
  type KubeObject,
  REVISION_ANNOTATION,
  Rollout,
  WORKLOAD_GENERATION_ANNOTATION,
} from "@slipway/resources";
import { type AnalysisResult, isAnalysisDeferred, reconcileAnalysis } from "./analysis/lifecycle.ts";
import { begin, type Start } from "./begin.ts";
import { reconcileExperiment } from "./canary/experiment.ts";
import { ReportedError } from "./errors.ts";
import { invalid } from "./blocked/error.ts";
import { planWithoutStable } from "./blocked/lost-stable.ts";
import { planBlocked } from "./blocked/plan.ts";
import { defaultReplicas, takeOver } from "./hand-over/take-over.ts";
import { createLatestSet } from "./new-set.ts";
import {
  earliest,
  type Effect,
  hasFailed,
  type Observed,
  type Plan,
  PlanError,
  routeTo,
  withLogs,
} from "./observed.ts";
import { withContest } from "./overwrites.ts";
import { withPods } from "./pods.ts";
import { restart } from "./restart/index.ts";
import { checkSelection } from "./selection.ts";
import { nextRevisionNumber } from "./sets/create.ts";
import { claimSets, ownSetsIn } from "./sets/ownership.ts";
import { findLatestSet, revisionOf } from "./sets/revision.ts";
import { nextDeadline, safeResizes } from "./sets/sizing.ts";
import { findStable } from "./sets/stable.ts";
import { podWrites, setWrites, surplusHistory } from "./sets/writes.ts";
import { conditionOf } from "./status/conditions.ts";
import { withoutProgressWrites } from "./status/defer.ts";
import { summarize } from "./status/summarize.ts";
import { statusWrite } from "./status/write.ts";
import { strategyFor } from "./strategy.ts";
import { isAborted, revisionsOf, type Update } from "./update.ts";
import { validate } from "./validation/index.ts";
import { trackWaivers } from "./waivers.ts";
import { withZeroHold } from "./zero.ts";

/** If the bus turns stale, no event reports that pods have become ready, so a scaling Rollout is also polled. */
const RECHECK_MS = { fresh: 5000, stale: 1000 };

export function plan(observed: Observed, now: number): Plan {
  const { rejections, route, routeRejection, deferProgressWrites } = observed;
  const repeated = rejections.map(describe).find((message, index, all) => all.indexOf(message) < index);
  // The planner had no other way to go on, so planning again would not help.
  if (repeated !== undefined)
    return { effects: [], error: new ReportedError("ReconciliationError", repeated) };

  const next = withRespelling(withPods(planRollout(observed, now), observed, now), observed);
  return {
    ...(deferProgressWrites ? withoutProgressWrites(next, now) : next),
    // The effects do what is possible without the traffic service. Failing after them has the route retried.
    error: hasFailed(route) ? route.error : routeRejection?.error,
  };
}

/**
 * A spec that has just changed is respelt first, so that the status reports one new generation and not two. Any other,
 * and that of a Rollout that is being aborted, waits for a pass with nothing else to do.
 */
function withRespelling(next: Plan, { rollout: { metadata, status }, respelt }: Observed): Plan {
  const hasChanged = status?.observedGeneration !== String(metadata.generation);
  const isAborting = status?.abort === true || next.effects.some(({ plansOn }) => plansOn);
  const isDue = next.effects.length === 0 || (hasChanged && !isAborting);
  return respelt !== undefined && isDue ? only({ verb: "respell", spec: respelt }) : next;
}

function describe(rejection: Rejection): string {
  return rejection.reason === "taken"
    ? `${rejection.occupant.kind} "${rejection.occupant.metadata.name}" already exists`
    : rejection.message;
}

function planRollout(observed: Observed, now: number): Plan {
  if (isDeleting(observed.rollout)) return { effects: [] };
  const defaulting = defaultReplicas(observed);
  if (defaulting !== undefined) return only(defaulting);

  if (observed.setAside !== undefined) return planBlocked(observed, invalid(observed.setAside), now);
  const { rollout, error } = validate(observed);
  if (rollout === undefined) return annotate(observed) ?? planBlocked(observed, invalid(error), now);
  if (observed.routeRejection !== undefined)
    return planBlocked(observed, invalid(observed.routeRejection.message), now);

  const claims = claimSets(observed.replicaSets, rollout, rollout.spec.selector);
  if (claims.length > 0) return { effects: claims, irreversible: true };

  const sets = ownSetsIn(observed);
  const latestSet = findLatestSet(sets, rollout, rollout.spec.template);
  if (latestSet === undefined) return createLatestSet(rollout, sets, observed, now);

  const restSets = sets.filter((set) => set !== latestSet);
  const found = revisionOf(latestSet, observed.pods);
  const latest = { ...found, number: Math.max(found.number, nextRevisionNumber(restSets)) };
  const rest = restSets.map((set) => revisionOf(set, observed.pods));
  const stable = findStable(rollout, latest, rest, observed);
  const mayAdvance = observed.fresh && !hasFailed(observed.route);

  const next =
    annotate(observed, latest.number) ??
    planFrom({ rollout, latest, stable, rest, mayAdvance }, observed, now);
  // A stable set that seems to be missing may only be missing from the cache.
  const isStableInStatus = stable !== undefined && stable.hash === rollout.status?.stableRS;
  return isStableInStatus || next.effects.length === 0 ? next : { ...next, irreversible: true };
}

function planFrom(start: Start, observed: Observed, now: number): Plan {
  const blocked = start.stable === undefined ? planWithoutStable(start, observed, now) : undefined;
  if (blocked !== undefined) return blocked;
  try {
    const begun = withZeroHold(withContest(begin(start, now), observed.contest));
    const update = trackWaivers(begun, observed);
    const { effects, error } = checkSelection(update, observed);
    const next = error ? planBlocked(observed, invalid(error), now) : planUpdate(update, observed);
    return { ...next, effects: [...next.effects, ...effects] };
  } catch (error) {
    if (error instanceof PlanError)
      return planBlocked(observed, invalid(`spec.strategy: ${error.message}`), now);
    throw error;
  }
}

function planUpdate(begun: Update, observed: Observed): Plan {
  const { workload, route, evictionRejections = [] } = observed;
  const strategy = strategyFor(begun.rollout, observed);
  const report = hasFailed(route) ? undefined : route;

  // An abort is stored before it is routed or scaled, so that a crash cannot leave it half done and forgotten. An
  // unrecorded run's result is stored first too, so that the status shows why the update went on. So is a hold at zero
  // replicas, since emptied sets no longer show whether their pods were ready.
  const preview = gates(begun, observed, false);
  const isHoldNew =
    begun.awaitsPods && !begun.restarted && !conditionOf(observed.rollout.status ?? {}, "ScaledToZero");
  if (preview.update.abortCause !== undefined || preview.hasUnrecordedResult || isHoldNew) {
    const { status, events } = summarize(preview.update, workload, []);
    // Traffic leaves an aborted revision in this same pass. A report would belong to the route from before the abort.
    const plansOn = preview.update.abortCause !== undefined && route === undefined;
    return {
      effects: statusWrite(observed.rollout, status, events).map((effect) => ({ ...effect, plansOn })),
    };
  }

  const wanted = strategy.wantedRoute(preview.update);
  if (wanted !== undefined && route === undefined) {
    return { effects: [routeTo(wanted)], irreversible: strategy.exposesMore(preview.update, wanted) };
  }

  const gated = gates(
    strategy.recordRoute(begun, wanted, report),
    observed,
    strategy.areTargetsVerified(report),
  );
  const resizes = safeResizes(gated.update, strategy.resizes(gated.update, report));
  const isResizing = resizes.some(({ revision, size }) => size !== revision.size);
  const restarting = restart(gated.update, isResizing, evictionRejections);
  const advanced = isAnalysisDeferred(begun)
    ? restarting.update
    : strategy.advance(restarting.update, report);
  const summary = summarize(advanced, workload, resizes);

  const effects = [
    ...setWrites(gated.update, resizes, restarting.surges, summary.stable !== begun.stable),
    ...gated.effects,
    ...statusWrite(observed.rollout, summary.status, summary.events),
    ...(restarting.evictions.length === 0 ? podWrites(gated.update) : []),
    ...takeOver(summary, workload),
    // Evictions go last, so that one which is always rejected delays no other write.
    ...restarting.evictions,
  ];
  const recheckAt = isInMotion(begun)
    ? begun.now + RECHECK_MS[observed.fresh ? "fresh" : "stale"]
    : undefined;
  return {
    effects: withLogs(effects.length > 0 ? effects : surplusHistory(gated.update), gated.logs),
    irreversible: passesGate(begun, summary) || gated.effects.length > 0,
    wakeAt: earliest(summary.wakeAt, recheckAt, nextDeadline(resizes, begun.now)),
  };
}

/** Starts and stops Experiments and AnalysisRuns, and applies their results to the update. */
function gates(update: Update, observed: Observed, targetsVerified: boolean): AnalysisResult {
  const { runs, runsBehind = [], experiments, templates } = observed;
  const experiment = reconcileExperiment(update, experiments, occupants(observed, Experiment));
  const analysis = reconcileAnalysis(experiment.update, {
    owned: runs,
    behind: runsBehind,
    occupants: occupants(observed, AnalysisRun),
    templates,
    targetsVerified,
  });
  return { ...analysis, effects: [...experiment.effects, ...analysis.effects] };
}

function occupants<T extends KubeObject>({ rejections }: Observed, { kind }: Kind<T>): T[] {
  return rejections.flatMap((rejection) =>
    rejection.reason === "taken" && rejection.occupant.kind === kind ? [rejection.occupant as T] : [],
  );
}

/** Annotations are written before the status, so that Argo CD never sees matching generations with the old phase. */
function annotate({ rollout, workload }: Observed, revision?: number): Plan | undefined {
  const { annotations: before = {} } = rollout.metadata;
  const annotations = mergePatch(before, {
    ...before,
    ...(revision !== undefined && { [REVISION_ANNOTATION]: String(revision) }),
    [WORKLOAD_GENERATION_ANNOTATION]: workload && String(workload.metadata.generation ?? 0),
  });
  return annotations && only(patch(Rollout, rollout, { metadata: { annotations } }));
}

function passesGate(before: Update, after: Update): boolean {
  const hasStepped = (after.status.currentStepIndex ?? 0) > (before.status.currentStepIndex ?? 0);
  const hasCheckpoint = ({ status }: Update): boolean => status.blueGreen?.scaleUpPreviewCheckPoint === true;
  return (
    !isAborted(after) &&
    (hasStepped || after.promotedBy !== undefined || (hasCheckpoint(after) && !hasCheckpoint(before)))
  );
}

function isInMotion(update: Update): boolean {
  return revisionsOf(update).some(
    ({ size, pods, available, surge, caughtUp }) =>
      !caughtUp || pods !== size || available !== size || surge.available !== surge.size,
  );
}

function only(action: Effect["action"]): Plan {
  return { effects: [{ action }] };
}
