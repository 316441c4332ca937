import { byAge, isPodReady } from "@slipway/resources";
import type { Effect } from "./observed.ts";
import { limitsOf, strategyOf } from "./spec.ts";
import { areCountsCurrent, revisionsOf, type Update, withWakeAt, withStatus } from "./update.ts";

/** No event tells when a PodDisruptionBudget would allow an eviction that it rejected, so evictions are retried. */
const RECHECK_MS = 30_000;

/** Replaces the pods that are older than `restartAt`, as fast as availability allows. */
export function restart(
  update: Update,
  isResizing: boolean,
): { readonly update: Update; readonly evictions: readonly Effect[] } {
  const { rollout, status, replicas, now, mayAdvance } = update;
  const { restartAt } = rollout.spec;
  if (restartAt === undefined || isRestartDone(restartAt, status.restartedAt) || !mayAdvance)
    return { update, evictions: [] };
  if (now < Date.parse(restartAt))
    return { update: withWakeAt(update, Date.parse(restartAt)), evictions: [] };

  const revisions = revisionsOf(update);
  const old = revisions
    .flatMap(({ activePods }) => activePods)
    .filter(({ metadata }) => wholeSeconds(metadata.creationTimestamp) < wholeSeconds(restartAt))
    .toSorted(byAge);
  // A pod that its set counts but the cache lacks may be an old one.
  const seesEveryPod = revisions.every(({ pods, activePods }) => activePods.length >= pods);
  if (old.length === 0 && seesEveryPod)
    return { update: withStatus(update, { restartedAt: restartAt }), evictions: [] };

  const waiting = withWakeAt(update, now + RECHECK_MS);
  // Shrinking a set and evicting a pod would both spend the same spare availability.
  if (isResizing || !areCountsCurrent(update)) return { update: waiting, evictions: [] };

  const total = revisions.reduce((sum, { size }) => sum + size, 0);
  const available = revisions.reduce((sum, revision) => sum + Math.min(revision.available, revision.size), 0);
  const floor = Math.max(replicas, total) - Math.max(limitsOf(strategyOf(rollout), replicas).unavailable, 1);
  const pods = [
    ...old.filter((pod) => !isPodReady(pod)),
    ...old.filter(isPodReady).slice(0, Math.max(available - floor, 0)),
  ];
  return { update: waiting, evictions: pods.map((pod) => ({ action: { verb: "evict", pod } })) };
}

export function isRestartDone(restartAt: string, restartedAt: string | undefined): boolean {
  return restartedAt !== undefined && wholeSeconds(restartedAt) === wholeSeconds(restartAt);
}

function wholeSeconds(time: string): number {
  return Math.floor(Date.parse(time) / 1000);
}
