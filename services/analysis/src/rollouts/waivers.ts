// The record of the gates that the current update went past without passing them.
// Each waiver is a status condition. Argo Rollouts' CRD keeps those too, and one write both moves the step and records why.
import {
  type Condition,
  type Rollout,
  type RolloutStatus,
  setCondition,
  STEP_INDEX_LABEL,
  timestamp,
} from "@slipway/resources";
import { stepIndexOf } from "./analysis/naming.ts";
import { currentExperiment } from "./canary/experiment.ts";
import { kindOfStep } from "./canary/steps.ts";
import { normal, type Observed } from "./observed.ts";
import { stepsOf } from "./spec.ts";
import { isAborted, isRetrying, type Update, withEvents, withStatus } from "./update.ts";

const CAUSES = {
  Skipped: "it was skipped",
  Inconclusive: "its result was inconclusive",
  FullPromotion: "a full promotion was requested",
  Rollback: "this is a rollback to a revision that has been stable",
};

export type WaiverCause = keyof typeof CAUSES;

interface Waiver {
  /** Zero-based. A full promotion or a rollback also covers the later steps, and the analysis that belongs to no step. */
  readonly step: number;
  readonly cause: WaiverCause;
}

const WAIVER_TYPE = /^Waived(?:From)?Step(\d+)$/;
const PAUSE_ENDED = "PauseEnded";

/** Another controller would leave the conditions of an earlier update in place, so each names its pod template. */
export function waiversOf({ conditions = [], currentPodHash }: RolloutStatus): Waiver[] {
  return conditions.flatMap(({ type, reason, message }) => {
    const [, number] = WAIVER_TYPE.exec(type) ?? [];
    return number !== undefined && isCause(reason) && message.startsWith(subjectOf(currentPodHash))
      ? [{ step: Number(number) - 1, cause: reason }]
      : [];
  });
}

export function waiverOf(status: RolloutStatus, index: number): WaiverCause | undefined {
  if (index >= (status.currentStepIndex ?? 0)) return undefined;
  const covers = ({ step, cause }: Waiver): boolean => (waivesRest(cause) ? step <= index : step === index);
  return waiversOf(status).find(covers)?.cause;
}

export function withWaiver(
  rollout: Rollout,
  status: RolloutStatus,
  waiver: Waiver,
  now: number,
): RolloutStatus {
  const { step, cause } = waiver;
  const type = `${waivesRest(cause) ? "WaivedFromStep" : "WaivedStep"}${step + 1}`;
  return withRecord(status, { type, reason: cause, message: describeWaiver(rollout, status, waiver) }, now);
}

/** Remembers that a promote has ended a pause of this update, so that a repeat of it can be told from a first. */
export function withPauseEnded(status: RolloutStatus, now: number): RolloutStatus {
  const message = `${subjectOf(status.currentPodHash)}a pause was ended on request`;
  return withRecord(status, { type: PAUSE_ENDED, reason: "Promoted", message }, now);
}

export function hasEndedPause({ conditions = [] }: RolloutStatus): boolean {
  return conditions.some(({ type }) => type === PAUSE_ENDED);
}

/** Drops the records of an attempt that is over, and adds the waivers that no verb has recorded. */
export function trackWaivers(begun: Update, gates: Pick<Observed, "runs" | "experiments">): Update {
  const isOver = begun.restarted || isAborted(begun) || isRetrying(begun);
  const isRecord = (type: string): boolean => type === PAUSE_ENDED || WAIVER_TYPE.test(type);
  const conditions = begun.status.conditions?.filter(({ type }) => !isOver || !isRecord(type));
  const update = withStatus(begun, conditions ? { conditions } : {});
  const { rollout, status, now } = update;
  const recorded = waiversOf(status);

  if (update.shortcut !== undefined) {
    const cause = update.shortcut === "Full promotion requested" ? "FullPromotion" : "Rollback";
    if (recorded.some((waiver) => waivesRest(waiver.cause))) return update;
    const reached = update.restarted ? 0 : (rollout.status?.currentStepIndex ?? 0);
    const step = Math.min(Math.max(reached, 0), stepsOf(rollout).length);
    return withStatus(update, withWaiver(rollout, status, { step, cause }, now));
  }

  const skipped = isOver ? undefined : abandonedGate(update, gates);
  if (skipped === undefined || recorded.some(({ step }) => step === skipped.step)) return update;
  return withEvents(
    withStatus(update, withWaiver(rollout, status, skipped, now)),
    normal("RolloutStepWaived", describeWaiver(rollout, status, skipped)),
  );
}

/** Such as "step 3 of 5 (analysis)". */
export function describeStepAt(rollout: Rollout, index: number): string {
  const steps = stepsOf(rollout);
  return `step ${index + 1} of ${steps.length} (${kindOfStep(steps[index] ?? {})})`;
}

/** Argo Rollouts' kubectl plugin only raises the step index. The status then still names the earlier step's gate. */
function abandonedGate(
  update: Update,
  { runs, experiments }: Pick<Observed, "runs" | "experiments">,
): Waiver | undefined {
  const { status } = update;
  const run = runs.find(
    ({ metadata }) => metadata.name === status.canary?.currentStepAnalysisRunStatus?.name,
  );
  const experiment = currentExperiment(update, experiments);
  const index = run?.metadata.labels?.[STEP_INDEX_LABEL] ?? (experiment && stepIndexOf(experiment, update));
  const [step, gate] = [Number(index), run ?? experiment];
  const phase = gate?.status?.phase;
  const hasPassed = phase === "Successful" && !gate?.spec.terminate;
  return step < (status.currentStepIndex ?? 0) && !hasPassed
    ? { step, cause: phase === "Inconclusive" ? "Inconclusive" : "Skipped" }
    : undefined;
}

function withRecord(
  status: RolloutStatus,
  record: Pick<Condition, "type" | "reason" | "message">,
  now: number,
): RolloutStatus {
  const others = (status.conditions ?? []).filter(({ type }) => type !== record.type);
  const wanted = { ...record, status: "True", lastUpdateTime: timestamp(now) } as const;
  return { ...status, conditions: setCondition(others, wanted, now) };
}

function describeWaiver(
  rollout: Rollout,
  { currentPodHash }: RolloutStatus,
  { step, cause }: Waiver,
): string {
  const gate = waivesRest(cause) ? "every remaining step, pause and analysis" : describeStepAt(rollout, step);
  return `${subjectOf(currentPodHash)}${gate} was waived, because ${CAUSES[cause]}`;
}

function waivesRest(cause: WaiverCause): boolean {
  return cause === "FullPromotion" || cause === "Rollback";
}

function subjectOf(hash: string | undefined): string {
  return `For pod template ${hash}, `;
}

function isCause(reason: string): reason is WaiverCause {
  return Object.hasOwn(CAUSES, reason);
}
