// The life of a Rollout's AnalysisRuns: when each starts, what its result does, and when it is cancelled or deleted.
import { create, patch, remove } from "@slipway/cluster/writes";
import type { Event } from "@slipway/kube";
import {
  type AnalysisBlock,
  AnalysisRun,
  type Draft,
  freezeOf,
  isCompleted,
  type MetricResult,
  resultOfRun,
  type RolloutStatus,
  type RunReference,
  STEP_INDEX_LABEL,
} from "@slipway/resources";
import { unprovenMetrics } from "../../runs/evidence.ts";
import { inFlight } from "../../runs/results.ts";
import type { Templates } from "../../templates/index.ts";
import { isLatestActive, isPreviewReady, isSaturated } from "../blue-green/readiness.ts";
import { awaitsLoadBalancer } from "../load-balancers.ts";
import { type Effect, normal, warning } from "../observed.ts";
import { blueGreenOf, canaryOf, hasTemplates } from "../spec.ts";
import {
  aborting,
  currentStep,
  isAborted,
  isPaused,
  isPromoted,
  isResumed,
  isRetrying,
  pausing,
  unpausing,
  type Update,
  withBlueGreenStatus,
  withCanaryStatus,
  withEvents,
} from "../update.ts";
import { draftRun, type RunType } from "./draft.ts";
import { expiredHistory } from "./history.ts";

export interface Runs {
  /** The runs that the Rollout controls. Those named in its status are current, and the rest are past. */
  readonly owned: readonly AnalysisRun[];
  /** Those of them whose stored status may lack a result. */
  readonly behind: readonly AnalysisRun[];
  /** Runs that were found under a name that a create wanted. */
  readonly occupants: readonly AnalysisRun[];
  readonly templates: Templates;
  /** The active Service's endpoints are the latest revision's pods. */
  readonly targetsVerified: boolean;
}

export interface AnalysisResult {
  readonly update: Update;
  readonly effects: readonly Effect[];
  readonly logs: readonly string[];
  /** A run has finished, and the stored status does not name it yet. */
  readonly hasUnrecordedResult?: boolean;
}

/** What this pass does with one type of run. */
type RunDecision =
  /** No run is current. One that was becomes a past run. */
  | { readonly is: "none" }
  /** The current run stays, and its result is not read. */
  | { readonly is: "untouched" }
  /** The current run is cancelled, but stays current and its failure counts. */
  | { readonly is: "skipped" }
  /** There must be a current run, and its result counts. */
  | { readonly is: "wanted"; readonly block: AnalysisBlock };

interface Slot {
  readonly type: RunType;
  readonly decision: RunDecision;
  readonly run: AnalysisRun | Draft<AnalysisRun> | undefined;
}

const TITLES: Record<RunType, string> = {
  Step: "Step-based",
  Background: "Background",
  PrePromotion: "Blue/green pre-promotion",
  PostPromotion: "Blue/green post-promotion",
};

const EVENT_ORDER: readonly RunType[] = ["PostPromotion", "PrePromotion", "Step", "Background"];

export function runsNamedIn({ canary, blueGreen }: RolloutStatus): Record<RunType, RunReference | undefined> {
  return {
    Step: canary?.currentStepAnalysisRunStatus,
    Background: canary?.currentBackgroundAnalysisRunStatus,
    PrePromotion: blueGreen?.prePromotionAnalysisRunStatus,
    PostPromotion: blueGreen?.postPromotionAnalysisRunStatus,
  };
}

export function reconcileAnalysis(update: Update, runs: Runs): AnalysisResult {
  const named = runsNamedIn(update.status);
  const types: RunType[] = blueGreenOf(update.rollout)
    ? ["PrePromotion", "PostPromotion"]
    : ["Step", "Background"];
  // A retry starts with no run, even one that passed, and even before the first can start.
  const currentOf = (type: RunType): AnalysisRun | undefined =>
    isRetrying(update) ? undefined : runs.owned.find(({ metadata }) => metadata.name === named[type]?.name);

  const reason = reasonToSkip(update);
  if (reason !== undefined && !isPromoted(update)) {
    const kept = types.reduce((next, type) => withRunInStatus(next, type, currentOf(type)), update);
    const effects = cancellations(runs.owned);
    return { update: kept, effects, logs: effects.length === 0 ? [] : [`skipping analysis: ${reason}`] };
  }

  const slots = types.map((type): Slot => {
    const current = currentOf(type);
    const decision = decisionFor(type, update, current, runs.targetsVerified);
    if (decision.is === "wanted" && isRepeated(update, type, current))
      return { type, decision: { is: "none" }, run: undefined };
    const known = [...runs.owned, ...runs.occupants];
    if (decision.is === "wanted" && needsNewRun(update, type, current)) {
      if (awaitsLoadBalancer(decision.block.args, update)) return { type, decision, run: undefined };
      return { type, decision, run: draftRun(update, { ...runs, ...decision, type, known }) };
    }
    return { type, decision, run: decision.is === "none" ? undefined : current };
  });

  // A run that has only now become current is not past, whatever the stored status says.
  const past = runs.owned.filter((run) => !slots.some((slot) => slot.run === run));
  const rescued = slots.flatMap(({ type, run }) => (isStored(run) && run !== currentOf(type) ? [run] : []));
  const skipped = slots.flatMap(({ decision, run }) =>
    decision.is === "skipped" && isStored(run) ? [run] : [],
  );
  const expired = expiredHistory(update, past);
  const effects = [
    ...slots.flatMap(({ run }) =>
      run === undefined || isStored(run) ? [] : [{ action: create(AnalysisRun, run) }],
    ),
    ...cancellations([...skipped, ...past.filter((run) => !expired.includes(run))]),
    ...expired.map((run) => ({ action: remove(AnalysisRun, run) })),
  ];

  // Replacing an inconclusive run uses up the resume, which must not also end a later pause.
  const isReplacing = slots.some(
    ({ type, run }) =>
      (currentOf(type) !== undefined || (isResumed(update) && named[type]?.status === "Inconclusive")) &&
      run !== undefined &&
      run !== currentOf(type),
  );
  const start = isReplacing && currentStep(update)?.pause === undefined ? unpausing(update) : update;
  const recorded = slots.reduce((next, { type, run }) => withRunInStatus(next, type, run), start);
  const background = slots.find(({ type, decision }) => type === "Background" && decision.is === "wanted");
  const awaitsEvidence =
    background !== undefined && (background.run === undefined || lacksEvidence(background.run));
  const awaitsStore = runs.behind.some((run) => run === background?.run);
  const events = EVENT_ORDER.flatMap((type) =>
    slots.filter((slot) => slot.type === type).flatMap((slot) => phaseEvents(slot, named[type])),
  );
  return {
    update: { ...slots.reduce(withResult, withEvents(recorded, ...events)), awaitsEvidence, awaitsStore },
    effects,
    logs: rescued.map(({ metadata }) => `rescued AnalysisRun ${metadata.name}`),
    hasUnrecordedResult: rescued.some(({ status }) => isCompleted(status?.phase)),
  };
}

/** Why a current run is about to abort the update, if one is. */
export function errorOfRuns(update: Update, owned: readonly AnalysisRun[]): string | undefined {
  if (isRetrying(update) || update.status.promoteFull) return undefined;
  const named = runsNamedIn(update.status);
  return EVENT_ORDER.map((type) =>
    errorOf(
      type,
      owned.find(({ metadata }) => metadata.name === named[type]?.name),
    ),
  ).find((cause) => cause !== undefined);
}

/**
 * Whether a run that is still going has a metric with no successful measurement. A first measurement that is under way
 * is not waited for: a Job or the judge's trial is made to watch for as long as the update lasts.
 */
function lacksEvidence(run: Pick<AnalysisRun, "spec" | "status">): boolean {
  const isWatching = (result: MetricResult | undefined): boolean =>
    result !== undefined && !result.count && !result.consecutiveError && inFlight(result) !== undefined;
  return !isCompleted(run.status?.phase) && !unprovenMetrics(run).every(isWatching);
}

function errorOf(type: RunType, run: Slot["run"]): string | undefined {
  const { phase, message } = run?.status ?? {};
  return isFailure(phase)
    ? `${TITLES[type]} analysis phase error/failed${message ? `: ${message}` : ""}`
    : undefined;
}

/** Nothing waits for a background run, so the update has to stop as soon as somebody terminates it. */
function isInconclusive(type: RunType, run: Slot["run"]): boolean {
  const result = resultOfRun(run);
  return result ? result.phase === "Inconclusive" : type === "Background" && run?.spec.terminate === true;
}

function isFailure(phase: string | undefined): boolean {
  return phase === "Failed" || phase === "Error";
}

function reasonToSkip(update: Update): string | undefined {
  if (isAborted(update)) return "the update is aborted";
  if (isPromoted(update)) return "the revision is promoted";
  return (
    update.shortcut ??
    (isAnalysisDeferred(update) ? "the revision still has a scale-down deadline" : undefined)
  );
}

/** Outside a fast rollback, analysis waits until the latest set's scale-down deadline has been removed. */
export function isAnalysisDeferred(update: Update): boolean {
  return (
    update.latest.deadline !== undefined &&
    update.shortcut === undefined &&
    !isAborted(update) &&
    !isPromoted(update)
  );
}

function decisionFor(
  type: RunType,
  update: Update,
  current: AnalysisRun | undefined,
  targetsVerified: boolean,
): RunDecision {
  const { rollout, status, latest } = update;
  const [canary, blueGreen] = [canaryOf(rollout), blueGreenOf(rollout)];
  const index = status.currentStepIndex ?? 0;

  if (type === "Step") {
    const block = currentStep(update)?.analysis;
    if (isPaused(status)) return { is: "untouched" };
    return hasTemplates(block) ? { is: "wanted", block } : { is: "none" };
  }

  if (type === "Background") {
    const block = canary?.analysis;
    const isDue =
      !isPromoted(update) && (currentStep(update) === undefined || index >= (block?.startingStep ?? 0));
    return hasTemplates(block) && isDue ? { is: "wanted", block } : { is: "none" };
  }

  const block = type === "PrePromotion" ? blueGreen?.prePromotionAnalysis : blueGreen?.postPromotionAnalysis;
  if (blueGreen === undefined || !hasTemplates(block)) return { is: "none" };
  const [isItsTurn, isReady] =
    type === "PrePromotion"
      ? [!isLatestActive(update), isPreviewReady(update, blueGreen)]
      : [isLatestActive(update), isSaturated(update, latest) && targetsVerified];
  // Readiness gates only the start. A run is not cancelled over a lost pod.
  return !isPromoted(update) && isItsTurn && (isReady || current !== undefined)
    ? { is: "wanted", block }
    : { is: "skipped" };
}

/** A failure stands, and so does a result that waits for a person. A background run measures while there are pods. */
function isRepeated(
  { repeatsGate, replicas }: Update,
  type: RunType,
  current: AnalysisRun | undefined,
): boolean {
  const stands = isFailure(current?.status?.phase) || isInconclusive(type, current);
  return repeatsGate === true && (type !== "Background" || replicas === 0) && !stands;
}

function needsNewRun(update: Update, type: RunType, current: AnalysisRun | undefined): boolean {
  // A freeze keeps a new canary at zero pods. A run started then would measure nothing, yet count after the thaw.
  if (current === undefined) return update.latest.size > 0 || freezeOf(update.rollout) === undefined;
  // A step's run counts only for that step, and not for an analysis step that follows it.
  const step = current.metadata.labels?.[STEP_INDEX_LABEL];
  if (step !== undefined && step !== String(update.status.currentStepIndex)) return true;
  return isResumed(update) && isInconclusive(type, current);
}

function withResult(update: Update, { type, decision, run }: Slot): Update {
  if (decision.is === "untouched" || isAborted(update) || isPromoted(update)) return update;
  if (decision.is === "wanted" && isInconclusive(type, run))
    return pausing(update, "InconclusiveAnalysisRun");
  const cause = errorOf(type, run);
  return cause === undefined ? update : aborting(update, cause);
}

function cancellations(runs: readonly AnalysisRun[]): Effect[] {
  return runs
    .filter(({ spec, status }) => !spec.terminate && !isCompleted(status?.phase))
    .map((run) => ({ action: patch(AnalysisRun, run, { spec: { terminate: true } }) }));
}

function withRunInStatus(update: Update, type: RunType, run: Slot["run"]): Update {
  const { phase = "", message } = resultOfRun(run) ?? run?.status ?? {};
  const reference = run && { name: run.metadata.name, status: phase, message };
  switch (type) {
    case "Step":
      return withCanaryStatus(update, { currentStepAnalysisRunStatus: reference });
    case "Background":
      return withCanaryStatus(update, { currentBackgroundAnalysisRunStatus: reference });
    case "PrePromotion":
      return withBlueGreenStatus(update, { prePromotionAnalysisRunStatus: reference });
    case "PostPromotion":
      return withBlueGreenStatus(update, { postPromotionAnalysisRunStatus: reference });
  }
}

function phaseEvents({ type, run }: Slot, before: RunReference | undefined): Event[] {
  const phase = (resultOfRun(run) ?? run?.status)?.phase;
  if (
    !run ||
    !phase ||
    (before !== undefined && (before.name !== run.metadata.name || before.status === phase))
  )
    return [];
  const message = `${type} Analysis Run '${run.metadata.name}' Status New: '${phase}' Previous: '${before?.status ?? "NoPreviousStatus"}'`;
  return [(isFailure(phase) ? warning : normal)(`AnalysisRun${phase}`, message)];
}

function isStored(run: Slot["run"]): run is AnalysisRun {
  return run !== undefined && "uid" in run.metadata;
}
