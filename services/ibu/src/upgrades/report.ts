// What a stage handler can report, and the status that follows from it.
import { type IbuStage, type IbuStatus, type ImageBasedUpgrade, timestamp } from "@slipway/resources";
import {
  notIdle,
  cleanupStateOf,
  completed,
  type Conditions,
  conditionsOf,
  failed,
  RESET,
  running,
  withConditions,
  type WorkStage,
} from "../transitions/index.ts";
import { type Phase, phasesCompleted, phaseStarted, stageCompleted } from "./history.ts";

export const REQUEUE = {
  immediate: 2000,
  health: 20_000,
  short: 30_000,
  medium: 60_000,
  long: 300_000,
} as const;

export type Report =
  | { readonly kind: "progress"; readonly message: string; readonly requeueMs?: number }
  | { readonly kind: "phase"; readonly phase: Phase }
  | { readonly kind: "phaseDone" }
  | { readonly kind: "expiry"; readonly at: string | undefined }
  | { readonly kind: "done"; readonly text?: string | undefined }
  | { readonly kind: "failed"; readonly cause: string }
  | { readonly kind: "unchanged"; readonly requeueMs: number };

export function waiting(message: string, requeueMs: number): Report {
  return { kind: "progress", message, requeueMs };
}

export function requeueOf(stage: IbuStage, report: Report): number | undefined {
  if (stage === "Idle" && report.kind === "failed") return REQUEUE.long;
  return "requeueMs" in report ? report.requeueMs : undefined;
}

export function withReport(
  object: ImageBasedUpgrade,
  stage: IbuStage,
  report: Report,
  afterPivot: boolean,
  now: number,
): ImageBasedUpgrade {
  const before = conditionsOf(object);
  const conditions = stage === "Idle" ? afterCleanup(before, report) : afterWork(before, stage, report);
  const status = timesAfter(object.status ?? {}, stage, report, timestamp(now));
  return withConditions({ ...object, status }, conditions, afterPivot, now);
}

function afterWork(conditions: Conditions, stage: WorkStage, report: Report): Conditions {
  if (report.kind === "progress") return running(conditions, stage, report.message);
  if (report.kind === "done") return completed(conditions, stage, report.text);
  return report.kind === "failed" ? failed(conditions, stage, report.cause) : conditions;
}

function afterCleanup(conditions: Conditions, report: Report): Conditions {
  const isAbort = cleanupStateOf(conditions)?.startsWith("Abort");
  if (report.kind === "progress")
    return notIdle(conditions, isAbort ? "Aborting" : "Finalizing", report.message);
  if (report.kind === "failed")
    return notIdle(conditions, isAbort ? "AbortFailed" : "FinalizeFailed", report.cause);
  return report.kind === "done" ? RESET : conditions;
}

function timesAfter(status: IbuStatus, stage: IbuStage, report: Report, now: string): IbuStatus {
  const { history = [] } = status;
  switch (report.kind) {
    case "phase":
      return { ...status, history: phaseStarted(history, stage, report.phase, now) };
    case "phaseDone":
      return { ...status, history: phasesCompleted(history, stage, now) };
    case "expiry":
      return { ...status, rollbackAvailabilityExpiration: report.at };
    case "done":
      return stage === "Idle"
        ? { ...status, history: undefined, rollbackAvailabilityExpiration: undefined }
        : { ...status, history: stageCompleted(history, stage, now) };
    default:
      return status;
  }
}
