// The verbs that move an update on: ending a pause, skipping a step, and promoting in full.
import { failedPrecondition } from "@slipway/api/errors";
import { freezeOf, type Rollout } from "@slipway/resources";
import { stepsOf } from "../../spec.ts";
import { isPaused, isRetrying } from "../../update.ts";
import {
  describeStepAt,
  hasEndedPause,
  type WaiverCause,
  waiversOf,
  withPauseEnded,
  withWaiver,
} from "../../waivers.ts";
import { pauseEndingOf } from "../pause-ending.ts";
import { isFullyPromoted, isResuming, type Subject } from "../subject.ts";
import { type Decision, doing, nothing, type Patch, specPatch, statusPatch } from "./decision.ts";
import { requireCurrentStatus } from "./preconditions.ts";

export interface Skip {
  /** The Rollout as the request first found it. */
  readonly asked: Rollout;
  /** The caller has said which step it means, and that is the current one. */
  readonly isStepNamed: boolean;
}

const MOVED_ON = nothing("it moved on while the request was being made");

/** Ends a pause. `asked` is the Rollout as the request first found it, with the pause that the caller meant. */
export function promote(subject: Subject, asked: Rollout, now: number, isStepNamed = false): Decision {
  const { rollout } = subject;
  const { status = {} } = rollout;
  requireNotFrozen(rollout);
  const ending = pauseEndingOf(rollout);
  if (hasMovedOn(asked, rollout) || ending?.effect !== pauseEndingOf(asked)?.effect) return MOVED_ON;

  // A repeated promote could waive only a step, so only an update with steps needs the record.
  const needsRecord =
    stepsOf(rollout).length > 0 && !isFullyPromoted(rollout) && !status.abort && !hasEndedPause(status);
  const record = needsRecord ? { conditions: withPauseEnded(status, now).conditions } : undefined;
  if (ending?.action === "clearSpecPaused")
    return doing(
      ending.outcome,
      ...(record ? [{ ...statusPatch(rollout, record), isRecordOnly: true }] : []),
      specPatch(rollout, { paused: false }),
    );

  const idle = unlessUpdating(subject);
  if (idle !== undefined) return idle;
  if (ending === undefined)
    return nothing(isResuming(rollout) ? "it has just been resumed" : "it is not paused");
  if (ending.action === "clearPauseConditions")
    return doing(ending.outcome, statusPatch(rollout, { pauseConditions: null, ...record }));

  if (!isStepNamed && (hasEndedPause(status) || waiversOf(status).length > 0))
    throw possibleRepeat(rollout, "this update has been promoted before", ending.effect);
  return doing(ending.outcome, waiving(rollout, "Inconclusive", now));
}

export function skipStep(subject: Subject, { asked, isStepNamed }: Skip, now: number): Decision {
  const { rollout } = subject;
  const { status = {} } = rollout;
  requireNotFrozen(rollout);
  if (stepsOf(rollout).length === 0) throw failedPrecondition("it has no canary steps to skip");
  if (hasMovedOn(asked, rollout)) return MOVED_ON;
  const idle = unlessUpdating(subject);
  if (idle !== undefined) return idle;
  if (isRetrying({ rollout }))
    throw failedPrecondition("its controller has not seen the retry yet; try again");

  const index = status.currentStepIndex ?? 0;
  if (index >= stepsOf(rollout).length) return nothing("it has no step left to skip");
  const step = describeStepAt(rollout, index);
  const earlier = waiversOf(status).at(-1);
  if (earlier !== undefined && !isStepNamed)
    throw possibleRepeat(rollout, `step ${earlier.step + 1} is already waived`, `skip ${step} too`);
  return doing(`skipped ${step}, which is recorded as waived`, waiving(rollout, "Skipped", now));
}

/** The controller records this waiver when it acts on the request, since an abort can take the request back. */
export function promoteFully(subject: Subject, asked: Rollout): Decision {
  const { rollout } = subject;
  requireNotFrozen(rollout);
  if (rollout.status?.currentPodHash !== asked.status?.currentPodHash)
    throw failedPrecondition("another update began while the request was being made");
  requireCurrentStatus(subject);

  const resume = rollout.spec.paused ? [specPatch(rollout, { paused: false })] : [];
  if (!isFullyPromoted(rollout) && !rollout.status?.promoteFull) {
    const request = statusPatch(rollout, { promoteFull: true });
    return doing("promoting in full, waiving all remaining steps, pauses and analysis", request, ...resume);
  }
  if (resume.length > 0) return doing("resumed from the manual pause", ...resume);
  return nothing(
    isFullyPromoted(rollout) ? "there is no update in progress" : "it is already being promoted in full",
  );
}

/** Leaving `controllerPause` set would read as a resume, and end a pause step that comes next. */
function waiving(rollout: Rollout, cause: WaiverCause, now: number): Patch {
  const { status = {} } = rollout;
  const step = status.currentStepIndex ?? 0;
  const { conditions } = withWaiver(rollout, status, { step, cause }, now);
  return statusPatch(rollout, {
    pauseConditions: null,
    controllerPause: false,
    currentStepIndex: step + 1,
    conditions,
  });
}

function possibleRepeat({ status }: Rollout, sign: string, effect: string): Error {
  const index = status?.currentStepIndex ?? 0;
  return failedPrecondition(
    `${sign}, so this request may be a repeat; to ${effect}, name the step with --step=${index + 1} (in the API, expected_step ${index})`,
  );
}

function unlessUpdating(subject: Subject): Decision | undefined {
  const { rollout } = subject;
  requireCurrentStatus(subject);
  if (rollout.status?.promoteFull) return nothing("it is already being promoted in full");
  if (rollout.status?.abort)
    throw failedPrecondition("the update is aborted: retry it, or promote it in full");
  return isFullyPromoted(rollout) ? nothing("there is no update in progress") : undefined;
}

function hasMovedOn(asked: Rollout, current: Rollout): boolean {
  const [before, after] = [asked.status ?? {}, current.status ?? {}];
  return (
    before.currentPodHash !== after.currentPodHash ||
    before.currentStepIndex !== after.currentStepIndex ||
    Boolean(asked.spec.paused) !== Boolean(current.spec.paused) ||
    (isPaused(before) && !isPaused(after))
  );
}

function requireNotFrozen(rollout: Rollout): void {
  const freeze = freezeOf(rollout);
  if (freeze !== undefined && !isFullyPromoted(rollout))
    throw failedPrecondition(`thaw it first; it is ${freeze}`);
}
