import { type IbuStage, type ImageBasedUpgrade, timestamp } from "@slipway/resources";
import type { Effect, Plan } from "@slipway/runtime";
import { TerminalError } from "../host/host.ts";
import { type HostState, isAfterPivot } from "../host/state.ts";
import {
  conditionsOf,
  desiredStage,
  isCompleted,
  isFailed,
  isInProgress,
  isRequested,
  notIdle,
  runningStage,
  transition,
  withConditions,
} from "../transitions/index.ts";
import { stageStarted } from "./history.ts";
import type { Observed } from "./observe.ts";

export type UpgradeEffect = Effect & ({ readonly kind: "create" } | Restore | WriteStatus | RunStage);

export interface Restore {
  readonly kind: "restore";
  readonly host: HostState;
  /** The object on the API server, which the copy replaces. */
  readonly stored: ImageBasedUpgrade | undefined;
  readonly copy: ImageBasedUpgrade;
  readonly after: "a reboot" | "its deletion";
  /** The stateroot to make the default, once the object is restored. */
  readonly makeDefault?: string | undefined;
}

interface WriteStatus {
  readonly kind: "writeStatus";
  readonly host: HostState;
  readonly stored: ImageBasedUpgrade;
  readonly wanted: ImageBasedUpgrade;
}

export interface RunStage {
  readonly kind: "runStage";
  readonly host: HostState;
  readonly stage: IbuStage;
  readonly stored: ImageBasedUpgrade;
}

/** One effect at a time, because each needs the object as the one before it stored it. */
export function plan(observed: Observed, now: number): Plan<UpgradeEffect> {
  if (observed.step === "finished")
    return { effects: [], wakeAt: observed.requeueMs === undefined ? undefined : now + observed.requeueMs };

  const { step, host, object, saved, lastSeen } = observed;
  if (saved !== undefined) {
    const makeDefault = defaultAfterFailure(saved, host);
    return {
      effects: [{ kind: "restore", host, stored: object, copy: saved, after: "a reboot", makeDefault }],
    };
  }
  if (lastSeen && lastSeen.metadata.uid !== object?.metadata.uid && outlivesDeletion(lastSeen))
    return { effects: [{ kind: "restore", host, stored: object, copy: lastSeen, after: "its deletion" }] };
  if (object === undefined) return { effects: [{ kind: "create" }] };

  // A transition is stored before its stage starts any work.
  if (step === "loaded")
    return {
      effects: [{ kind: "writeStatus", host, stored: object, wanted: withTransition(object, host, now) }],
    };
  const stage = runningStage(conditionsOf(object));
  return { effects: stage === undefined ? [] : [{ kind: "runStage", host, stage, stored: object }] };
}

/** Deleting an object that is idle, or beyond repair, is how a user gets a fresh one. */
function outlivesDeletion(object: ImageBasedUpgrade): boolean {
  const conditions = conditionsOf(object);
  return conditions.length > 0 && !isCompleted(conditions, "Idle") && !isFailed(conditions, "Rollback");
}

/** If the old stateroot was chosen in the boot menu, the one that failed is still the default. */
function defaultAfterFailure(saved: ImageBasedUpgrade, { boot, record }: HostState): string | undefined {
  if (boot instanceof TerminalError || boot.stateroot !== record?.from) return undefined;
  return isFailed(conditionsOf(saved), "Upgrade") ? record.from : undefined;
}

/** The object once `spec.stage` has been accepted or rejected. */
function withTransition(object: ImageBasedUpgrade, host: HostState, now: number): ImageBasedUpgrade {
  const afterPivot = isAfterPivot(host, object);
  const [before, desired] = [conditionsOf(object), desiredStage(object)];
  if (!isRequested(before, desired)) return withConditions(object, before, afterPivot, now);

  const { accepted, conditions } = transition(before, desired, afterPivot);
  if (!accepted) return withConditions(object, conditions, afterPivot, now);
  if (desired !== "Idle") {
    const history = stageStarted(object.status?.history ?? [], desired, timestamp(now));
    return withConditions({ ...object, status: { ...object.status, history } }, conditions, afterPivot, now);
  }

  // A Prep for the booted version looks like a pivot, so the transition to Idle starts no abort. Start one here.
  const isStalled = !isCompleted(conditions, "Idle") && !isInProgress(conditions, "Idle");
  // But if somebody has booted a prepared target by hand, cleaning up would remove the way back.
  const isSafe = host.record === undefined || !isCompleted(conditions, "Prep");
  const unstalled = isStalled && isSafe ? notIdle(conditions, "Aborting", "Aborting") : conditions;
  return withConditions(object, unstalled, afterPivot, now);
}
