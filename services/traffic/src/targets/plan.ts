import { type Event, type MergePatch, mergePatch } from "@slipway/kube";
import { APP_LABEL, type TrafficTarget } from "@slipway/resources";
import type { Plan } from "@slipway/runtime";
import { appKey, appOf, clustersOf, specsOf } from "./app.ts";
import type { WantedShift } from "./cluster/index.ts";
import { foldWeights, missingLabelError, releaseOf } from "./core/weights.ts";
import type { Observed, ObservedApp } from "./observe.ts";
import { type AppResult, canDeferStatus, type ClusterResults, eventsOf, statusOf } from "./status.ts";

export interface StatusUpdate {
  readonly target: TrafficTarget;
  readonly patch: MergePatch;
  readonly events: readonly Event[];
}

/**
 * None of these needs live confirmation. Each cluster's subpass confirms its own pod patches, and a status write has
 * a resourceVersion precondition.
 */
export type TargetEffect = { readonly writes: false } & (
  | { readonly kind: "wakeApp"; readonly key: string }
  | { readonly kind: "shift"; readonly shifts: readonly WantedShift[] }
  | { readonly kind: "writeStatus"; readonly updates: readonly StatusUpdate[] }
);

/** A Rollout in another cluster is not watched, so a change to its router shows only on a later pass. */
const RESYNC_MS = 60_000;
export const RESUME_MS = 100;
/** A shift that ends within this time costs one status write, instead of one for each pod that arrives. */
const DEFER_STATUS_MS = 10_000;

export function plan(observed: Observed, now: number): Plan<TargetEffect> {
  if ("target" in observed) {
    const { target } = observed;
    const app = appOf(target);
    if (app !== undefined) return { effects: [{ kind: "wakeApp", key: appKey(app), writes: false }] };
    return { effects: [writeStatus([target], { error: missingLabelError(target, APP_LABEL) }, now)] };
  }

  const { app, targets, ours, unchangedSince, clusters } = observed;
  if (clusters !== undefined) return planStatus(observed, clusters, now);
  const fold = foldWeights(targets);
  if ("error" in fold) return { effects: [writeStatus(ours, fold, now)] };

  const handled = new Set(ours.flatMap((target) => releaseOf(target) ?? []));
  const wanted = { ...fold, app, handled, unchangedSince, specs: specsOf(targets) };
  const shifts = clustersOf(...ours).map((cluster) => ({ ...wanted, cluster }));
  return { effects: [{ kind: "shift", shifts, writes: false }] };
}

function planStatus(
  { ours, unchangedSince }: ObservedApp,
  clusters: ClusterResults,
  now: number,
): Plan<TargetEffect> {
  const deferUntil = unchangedSince + DEFER_STATUS_MS;
  const due = ours.filter((target) => now >= deferUntil || !canDeferStatus(target, clusters));
  const results = [...clusters.values()];
  const [error] = results.flatMap((result) =>
    "error" in result ? (result.shouldRetry ? [result.error] : []) : [...result.patchErrors.values()],
  );
  const wakeTimes = results.flatMap((result) =>
    "error" in result ? [] : result.isUnfinished ? now + RESUME_MS : (result.plan.wakeAt ?? []),
  );
  return {
    effects: [writeStatus(due, { clusters }, now)],
    wakeAt: Math.min(now + RESYNC_MS, ...wakeTimes, due.length < ours.length ? deferUntil : Infinity),
    error: error === undefined ? undefined : new Error(error),
  };
}

function writeStatus(targets: readonly TrafficTarget[], result: AppResult, now: number): TargetEffect {
  const updates = targets.flatMap((target) => {
    const status = statusOf(target, result, now);
    const patch = mergePatch(target.status, status);
    return patch === undefined ? [] : [{ target, patch, events: eventsOf(target.status, status) }];
  });
  return { kind: "writeStatus", updates, writes: false };
}
