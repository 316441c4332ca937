// A verification is stored before its run is asked for, and its id is the run's key. So a crash makes no second run,
// and no Promotion inherits the outcome on an earlier one.
import {
  type AnalysisRun,
  isCompleted,
  KARGO,
  namespaceOf,
  resultOfRun,
  type Stage,
  type StageStatus,
  timestamp,
  type Verification,
} from "@slipway/resources";
import { z } from "zod";
import { currentCollection, currentFreight, latestVerification, type Observed } from "./observed.ts";

/** On a run: the id of the verification that it serves. */
export const VERIFICATION_ANNOTATION = "slipway/verification";

export const ABORTED_BY_USER = "Verification aborted by user";

const HISTORY_LENGTH = 10;

const userRequest = z.object({ id: z.string(), actor: z.string().optional() });

export function isUnfinished(verification: Verification | undefined): boolean {
  return verification !== undefined && !isCompleted(verification.phase) && verification.phase !== "Aborted";
}

/** Brings an unfinished verification up to date with its run, or with a request to abort it. */
export function withVerificationFollowed(status: StageStatus, observed: Observed, now: number): StageStatus {
  const [latest, ...earlier] = currentCollection(status)?.verificationHistory ?? [];
  return latest && isUnfinished(latest)
    ? withHistory(status, [followed(latest, observed, now), ...earlier])
    : status;
}

/** Begins a verification, if healthy Freight has had none or another is asked for. */
export function withVerificationBegun(status: StageStatus, observed: Observed, now: number): StageStatus {
  const { stage, unusedId: id } = observed;
  const history = currentCollection(status)?.verificationHistory ?? [];
  const [latest] = history;
  const asked = latest && !isUnfinished(latest) ? requestAbout(latest, stage, KARGO.reverify) : undefined;
  const isDue = latest === undefined || asked !== undefined;
  if (!isDue || status.health?.status !== "Healthy" || currentFreight(status).length === 0) return status;

  const begun = { id, actor: asked?.actor, startTime: timestamp(now), phase: "Pending" };
  return withHistory(status, [stage.spec.verification ? begun : ended(begun, "Successful", now), ...history]);
}

/** The Stage's release has not passed, and is to be verified as soon as it is healthy. */
export function isUnproven(status: StageStatus, stage: Stage): boolean {
  const history = currentCollection(status)?.verificationHistory ?? [];
  const [latest] = history;
  if (history.some(({ phase }) => phase === "Successful")) return false;
  return latest === undefined || requestAbout(latest, stage, KARGO.reverify) !== undefined;
}

/** A verification has been stored, and its run has yet to be made. */
export function isAwaitingRun(status: StageStatus, { stage }: Observed): boolean {
  const latest = latestVerification(status);
  const isStored = latest?.id === latestVerification(stage.status)?.id;
  return isStored && isUnfinished(latest) && latest?.analysisRun === undefined;
}

/** Runs that still measure for a verification that has ended, or that an etcd restore has taken out of the history. */
export function abandonedRuns(
  { freightHistory = [] }: StageStatus,
  runs: readonly AnalysisRun[],
): AnalysisRun[] {
  const all = freightHistory.flatMap((each) => each.verificationHistory ?? []);
  return runs.filter((run) => {
    const served = all.find((each) => serves(run, each));
    const isAbandoned = served
      ? !isUnfinished(served)
      : run.metadata.annotations?.[VERIFICATION_ANNOTATION] !== undefined;
    return isAbandoned && !run.spec.terminate && !isCompleted(run.status?.phase);
  });
}

/** What an annotation asks, if it is about this verification. It holds the id alone, or JSON. */
export function requestAbout(
  { id }: Verification,
  { metadata }: Stage,
  annotation: string,
): z.infer<typeof userRequest> | undefined {
  const text = metadata.annotations?.[annotation]?.trim();
  const request = text?.startsWith("{") ? userRequest.safeParse(parsed(text)).data : text && { id: text };
  return request && request.id === id ? request : undefined;
}

function followed(
  verification: Verification,
  { stage, runs, effectError }: Observed,
  now: number,
): Verification {
  const run = runs.find((each) => serves(each, verification));
  const phase = run?.status?.phase || "Pending";
  const analysisRun = run
    ? { namespace: namespaceOf(run), name: run.metadata.name, phase }
    : verification.analysisRun;
  const known = { ...verification, analysisRun };

  if (requestAbout(verification, stage, KARGO.abort)) return ended(known, "Failed", now, ABORTED_BY_USER);
  const outcome = resultOfRun(run);
  if (outcome) return ended(known, outcome.phase, now, outcome.message);
  if (run) return { ...known, phase };
  if (analysisRun) return ended(known, "Error", now, `the AnalysisRun "${analysisRun.name}" is gone`);
  if (effectError?.isRunRejected)
    return ended(known, "Error", now, `${effectError.what}: ${effectError.cause}`);
  return stage.spec.verification ? known : ended(known, "Successful", now);
}

export function serves({ metadata }: AnalysisRun, { id, analysisRun }: Verification): boolean {
  if (analysisRun) return metadata.name === analysisRun.name;
  return id !== undefined && metadata.annotations?.[VERIFICATION_ANNOTATION] === id;
}

function ended(verification: Verification, phase: string, now: number, message?: string): Verification {
  return { ...verification, phase, message: message || undefined, finishTime: timestamp(now) };
}

function withHistory(status: StageStatus, history: readonly Verification[]): StageStatus {
  const verificationHistory = history.slice(0, HISTORY_LENGTH);
  const freightHistory = status.freightHistory?.map((each, index) =>
    index === 0 ? { ...each, verificationHistory } : each,
  );
  return { ...status, freightHistory };
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
