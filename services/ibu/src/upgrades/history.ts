import type { IbuHistoryEntry, IbuStage } from "@slipway/resources";

export type History = readonly IbuHistoryEntry[];
export type Phase = "Stateroot" | "Precache" | "PrePivot" | "PostPivot";
type Span = Pick<IbuHistoryEntry, "startTime" | "completionTime">;

export function entryOf(history: History | undefined, stage: IbuStage): IbuHistoryEntry | undefined {
  return history?.find((entry) => entry.stage === stage);
}

export function stageStarted(history: History, stage: IbuStage, now: string): History {
  return entryOf(history, stage) ? history : [...history, { stage, startTime: now }];
}

/** A phase begins only when the one before it has succeeded, so this completes that one. */
export function phaseStarted(history: History, stage: IbuStage, phase: Phase, now: string): History {
  return edited(stageStarted(history, stage, now), stage, ({ phases = [] }) =>
    phases.some((each) => each.phase === phase)
      ? {}
      : { phases: [...phases.map((each) => ended(each, now)), { phase, startTime: now }] },
  );
}

export function phasesCompleted(history: History, stage: IbuStage, now: string): History {
  return edited(history, stage, ({ phases }) =>
    phases ? { phases: phases.map((each) => ended(each, now)) } : {},
  );
}

export function stageCompleted(history: History, stage: IbuStage, now: string): History {
  return edited(phasesCompleted(history, stage, now), stage, (entry) => ended(entry, now));
}

function ended<T extends Span>(span: T, now: string): T {
  return { ...span, completionTime: span.completionTime ?? now };
}

function edited(
  history: History,
  stage: IbuStage,
  edit: (entry: IbuHistoryEntry) => IbuHistoryEntry,
): History {
  return history.map((entry) => (entry.stage === stage ? { ...entry, ...edit(entry) } : entry));
}
