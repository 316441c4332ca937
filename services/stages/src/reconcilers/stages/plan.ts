import { type MergePatch, mergePatch } from "@slipway/kube";
import {
  type AnalysisRun,
  type Application,
  type Freight,
  isDeleting,
  KARGO,
  type StageStatus,
} from "@slipway/resources";
import type { Effect as BaseEffect, Plan } from "@slipway/runtime";
import { refreshableAt } from "../../clients/argo-cd/refresh.ts";
import { mayPredateItsSync } from "../../clients/argo-cd/report.ts";
import { finalizersOf, hasFinalizer } from "../../model/finalizer.ts";
import { dueForPromotion, withHolds } from "./auto-promotion.ts";
import { availableFrom } from "./availability.ts";
import { type Blackout, blackoutOf } from "./blackout.ts";
import { controlFlowMarks, deletionMarks, type Mark, marksFor } from "./freight-marks.ts";
import { checkedApplications, HEALTH_WHILE_PROMOTING, healthAfter, needsRefresh } from "./health.ts";
import { rollbackEvent, verificationEvents } from "./events.ts";
import { isControlFlow, latestVerification, type Observed } from "./observed.ts";
import { dueForRollback, isRollback } from "./rollback.ts";
import { storable } from "./storable.ts";
import { blockingErrorOf, summarized } from "./summary.ts";
import { nextInQueue, withPromotionRecorded } from "./queue.ts";
import {
  abandonedRuns,
  isAwaitingRun,
  isUnfinished,
  isUnproven,
  withVerificationBegun,
  withVerificationFollowed,
} from "./verification.ts";

export type Effect = BaseEffect &
  (
    | { readonly kind: "patchMetadata"; readonly patch: MergePatch }
    | { readonly kind: "patchStatus"; readonly patch: MergePatch }
    | ({ readonly kind: "markFreight" } & Mark)
    | { readonly kind: "startRun" }
    | { readonly kind: "terminateRun" | "deleteRun"; readonly run: AnalysisRun }
    | { readonly kind: "promote"; readonly freight: Freight }
    | { readonly kind: "rollBack"; readonly freight: Freight; readonly undone: string }
    | { readonly kind: "refreshApplication"; readonly application: Application }
  );

/** Deleting a run or an Application wakes nobody. */
const RESYNC_MS = { verifying: 15_000, otherwise: 300_000 };

/** A Rollout's change wakes nobody either, and nor does a refresh that changes nothing. */
const HEALTH_POLL = { minMs: 1000, maxMs: 15_000, shareOfWait: 0.25 };

/** How long after a Promotion the next one waits for Argo CD to confirm a Healthy that came too soon to be proof. */
const CONFIRMATION_MS = 10_000;

const PROMOTION_FIELDS: readonly (keyof StageStatus)[] = [
  "currentPromotion",
  "lastPromotion",
  "freightHistory",
  "health",
  "autoPromotionEnabled",
  "autoPromotionHolds",
  "effectiveAutoPromotionHolds",
];

/** A plan that moves Freight, a Promotion or a verification along, or that stops a run, is irreversible. */
export function plan(observed: Observed, now: number): Plan<Effect> {
  const { stage, windows, effectError } = observed;
  // A window has opened or closed since they were read.
  if (windows && now >= windows.validUntil) return { effects: [], wakeAt: now };
  const planFor = isDeleting(stage) ? planDeletion : isControlFlow(stage) ? planControlFlow : planRegular;
  const planned = planFor(observed, now);
  if (effectError === undefined) return planned;
  // After a failed effect, only the status is written. Another failure would hide this one.
  return {
    effects: planned.effects.filter(({ kind }) => kind === "patchStatus"),
    irreversible: planned.irreversible,
    wakeAt: now,
    error: effectError.isRunRejected ? undefined : new Error(`${effectError.what}: ${effectError.cause}`),
  };
}

function planRegular(observed: Observed, now: number): Plan<Effect> {
  const { stage, runs, autoPromotion } = observed;
  const isOpen = blockingErrorOf(observed) === undefined;
  const assessed = assess(observed, isOpen, now);
  const blackout = blackoutOf(observed);
  const status = summarized(
    admitNext(assessed, observed, isOpen && !isAboutToVerify(assessed, observed, now), blackout),
    observed,
    now,
    blackout,
  );

  const moves = [
    ...marksFor(assessed, observed, now).map(markFreight),
    ...(isOpen ? promotionsDue(status, observed, blackout, now) : []),
  ];
  const startsRun = isAwaitingRun(status, observed);
  const abandoned = abandonedRuns(status, runs);
  const stale = toRefresh(status, observed);
  const resyncAt = now + RESYNC_MS[isUnfinished(latestVerification(status)) ? "verifying" : "otherwise"];
  return {
    effects: [
      ...metadataFor(status, observed),
      ...moves,
      ...(startsRun ? [{ kind: "startRun" } as const] : []),
      ...abandoned.map((run): Effect => ({ kind: "terminateRun", run })),
      ...stale
        .filter((application) => refreshableAt(application, now) <= now)
        .map((application): Effect => ({ kind: "refreshApplication", application })),
      // The status goes last: once it admits a Promotion, the Freight that has passed can no longer be marked.
      ...patchStatus(status, observed),
    ],
    irreversible: moves.length > 0 || abandoned.length > 0 || milestones(stage.status) !== milestones(status),
    // The next pass records the run, and only then can its changes find this Stage.
    wakeAt: startsRun
      ? now
      : Math.min(
          resyncAt,
          nextHealthPoll(status, observed, now),
          ...stale.map((application) => refreshableAt(application, now)).filter((time) => time > now),
          blackout?.endsAt ?? Infinity,
          autoPromotion ? nextSoakEnd(observed, now) : Infinity,
        ),
  };
}

/** Where the Stage stands, before another Promotion is let in. */
function assess(observed: Observed, isOpen: boolean, now: number): StageStatus {
  const { stage, promotions, applications, rolloutIssues = {} } = observed;
  const followed = withVerificationFollowed(
    withPromotionRecorded(stage.status ?? {}, promotions),
    observed,
    now,
  );
  const status = withHolds(followed, observed);
  if (status.currentPromotion || nextInQueue(promotions)?.status?.phase === "Running")
    return { ...status, health: HEALTH_WHILE_PROMOTING };
  const unproven = isUnproven(status, stage) ? rolloutIssues : undefined;
  const checked = { ...status, health: healthAfter(status, applications, unproven) };
  return isOpen ? withVerificationBegun(checked, observed, now) : checked;
}

/** The release looks healthy, and the next Promotion would replace it in the moment before its verification begins. */
function isAboutToVerify(status: StageStatus, { stage, applications }: Observed, now: number): boolean {
  return (
    isUnproven(status, stage) &&
    now - Date.parse(status.lastPromotion?.finishedAt ?? "") < CONFIRMATION_MS &&
    applications.some((application) => mayPredateItsSync(application.status)) &&
    healthAfter(status, applications)?.status === "Healthy"
  );
}

/** Only a verification holds up the line. Bad health does not, so that a fix can follow a broken release. */
function admitNext(
  status: StageStatus,
  { promotions }: Observed,
  isOpen: boolean,
  blackout: Blackout | undefined,
): StageStatus {
  const eligible = promotions.filter(
    (each) => !blackout || each.status?.phase === "Running" || isRollback(each, status),
  );
  const next = status.currentPromotion ? undefined : nextInQueue(eligible);
  const mayStart = isOpen && !isUnfinished(latestVerification(status));
  if (next === undefined || !(mayStart || next.status?.phase === "Running")) return status;
  const currentPromotion = { name: next.metadata.name, freight: next.status?.freight };
  return { ...status, currentPromotion, health: HEALTH_WHILE_PROMOTING };
}

/** While the Stage is closed none is queued, so that it is the newest Freight that goes when it opens. */
function promotionsDue(
  status: StageStatus,
  observed: Observed,
  blackout: Blackout | undefined,
  now: number,
): Effect[] {
  const undone = status.lastPromotion?.name ?? "";
  const rollbacks = dueForRollback(status, observed).map((freight): Effect => ({
    kind: "rollBack",
    freight,
    undone,
    events: [rollbackEvent(freight, undone)],
  }));
  if (rollbacks.length > 0 || blackout) return rollbacks;
  return dueForPromotion(status, observed, now).map((freight) => ({ kind: "promote", freight }));
}

function planControlFlow(observed: Observed, now: number): Plan<Effect> {
  const { status: stored = {} } = observed.stage;
  const cleared = Object.fromEntries(PROMOTION_FIELDS.map((field) => [field, undefined]));
  const blackout = blackoutOf(observed);
  const status = summarized({ ...stored, ...cleared }, observed, now, blackout);
  const marks = blockingErrorOf(observed) || blackout ? [] : controlFlowMarks(observed, now);
  const wakeAt = Math.min(
    nextSoakEnd(observed, now),
    blackout ? (blackout.endsAt ?? now + RESYNC_MS.otherwise) : Infinity,
  );
  return {
    effects: [...metadataFor(status, observed), ...marks.map(markFreight), ...patchStatus(status, observed)],
    irreversible: marks.length > 0,
    wakeAt: Number.isFinite(wakeAt) ? wakeAt : undefined,
  };
}

function planDeletion(observed: Observed): Plan<Effect> {
  if (!hasFinalizer(observed.stage)) return { effects: [] };
  return {
    effects: [
      ...deletionMarks(observed).map(markFreight),
      ...observed.runs.map((run): Effect => ({ kind: "deleteRun", run })),
      { kind: "patchMetadata", patch: { finalizers: finalizersOf(observed.stage, false) } },
    ],
    irreversible: true,
  };
}

function metadataFor({ lastPromotion }: StageStatus, { stage }: Observed): Effect[] {
  const { annotations } = stage.metadata;
  const applications = checkedApplications(lastPromotion).map(({ name, namespace }) => ({ name, namespace }));
  const stored = annotations?.[KARGO.argocdContext];
  const deployed = applications.length > 0 ? JSON.stringify(applications) : undefined;
  const context = lastPromotion?.status?.phase === "Succeeded" ? deployed : stored;
  const patch = {
    ...(!hasFinalizer(stage) && { finalizers: finalizersOf(stage, true) }),
    ...(context !== stored && { annotations: { [KARGO.argocdContext]: context ?? null } }),
  };
  return Object.keys(patch).length > 0 ? [{ kind: "patchMetadata", patch }] : [];
}

function toRefresh(status: StageStatus, { stage, applications }: Observed): Application[] {
  if (status.currentPromotion) return [];
  return applications.filter((application) => needsRefresh(application, isUnproven(status, stage)));
}

function nextHealthPoll(status: StageStatus, { stage, applications }: Observed, now: number): number {
  const isAwaited =
    !status.currentPromotion && status.health?.status !== "Healthy" && isUnproven(status, stage);
  if (!isAwaited || !applications.some((each) => each.status?.health?.status === "Healthy")) return Infinity;
  const waited = now - Date.parse(status.lastPromotion?.finishedAt ?? "") || 0;
  return now + Math.min(Math.max(waited * HEALTH_POLL.shareOfWait, HEALTH_POLL.minMs), HEALTH_POLL.maxMs);
}

function nextSoakEnd({ stage, freight }: Observed, now: number): number {
  const times = freight.map((each) => availableFrom(each, stage, now));
  return times.reduce((soonest, time) => (time > now ? Math.min(soonest, time) : soonest), Infinity);
}

function milestones(status: StageStatus | undefined): string {
  const verification = latestVerification(status);
  return [status?.currentPromotion?.name, verification?.id, isUnfinished(verification)].join();
}

function patchStatus(status: StageStatus, observed: Observed): Effect[] {
  const patch = mergePatch(observed.stage.status, storable(status));
  return patch ? [{ kind: "patchStatus", patch, events: verificationEvents(status, observed) }] : [];
}

function markFreight(mark: Mark): Effect {
  return { kind: "markFreight", ...mark };
}
