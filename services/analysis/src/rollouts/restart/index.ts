// `restartAt`: replaces the pods that are older than that time, as fast as availability allows.
import { byAge, isControlledBy, isPodReady, type Pod, type Rollout } from "@slipway/resources";
import type { Effect, EvictionRejection } from "../observed.ts";
import type { Revision } from "../sets/revision.ts";
import type { Surges } from "../sets/sizing.ts";
import { areCountsCurrent, revisionsOf, type Update, withStatus, withWakeAt } from "../update.ts";
import { type Allowance, allowanceOf } from "./allowance.ts";
import { reportingBudgets, withoutBudgetReport } from "./budgets.ts";

interface Restart {
  readonly update: Update;
  readonly surges: Surges;
  readonly evictions: readonly Effect[];
}

export function restart(
  update: Update,
  isResizing: boolean,
  rejections: readonly EvictionRejection[],
): Restart {
  const { rollout, status, now, mayAdvance } = update;
  const { restartAt } = rollout.spec;
  const idle = (next: Update): Restart => ({
    update: withoutBudgetReport(next),
    surges: new Map(),
    evictions: [],
  });
  if (restartAt === undefined || isRestartDone(restartAt, status.restartedAt)) return idle(update);
  if (now < Date.parse(restartAt)) return idle(withWakeAt(update, Date.parse(restartAt)));

  const revisions = revisionsOf(update);
  if (revisions.some(({ activePods }) => activePods === undefined))
    return { update, surges: new Map(revisions.map((each) => [each, each.surge.size])), evictions: [] };

  const oldIn = ({ activePods = [] }: Revision): Pod[] =>
    activePods.filter(({ metadata }) => wholeSeconds(metadata.creationTimestamp) < wholeSeconds(restartAt));
  const unfinished = revisions.filter((revision) => oldIn(revision).length > 0);
  // A pod that its set counts but the list lacks may be an old one. Later plans go by the sets' counts alone, so those
  // must have stopped counting the evicted pods as ready.
  const seesEveryPod = revisions.every(
    ({ set, pods, surge, activePods = [] }) =>
      activePods.length >= pods + surge.pods &&
      activePods.filter(isPodReady).length >= (set.status?.readyReplicas ?? 0),
  );
  if (unfinished.length === 0 && seesEveryPod && mayAdvance)
    return idle(withStatus(update, { restartedAt: restartAt }));

  const allowance = allowanceOf(update, unfinished, isResizing);
  const surges = new Map(
    unfinished.map((revision) => [
      revision,
      Math.min(
        allowance.surgeOf(revision),
        oldIn(revision).length,
        mayAdvance ? Infinity : revision.surge.size,
      ),
    ]),
  );
  // Shrinking a set and evicting a pod would both spend the same spare availability.
  const isSteady = !isResizing && revisions.every((each) => (surges.get(each) ?? 0) === each.surge.size);
  const candidates = unfinished
    .filter(({ set }) => !rejections.some(({ pod }) => isControlledBy(pod, set)))
    .flatMap((revision) => oldIn(revision).map((pod) => ({ pod, revision })))
    .toSorted((a, b) => byAge(a.pod, b.pod));
  const pods = mayAdvance && isSteady && areCountsCurrent(update) ? evictable(candidates, allowance) : [];
  return {
    update: reportingBudgets(update, rejections, pods.length > 0),
    surges,
    evictions: pods.map((pod) => ({ action: { verb: "evict", pod } })),
  };
}

/** An unready pod serves nobody, so it costs nothing. A ready one is paid for by its set's surge, or else by all sets. */
function evictable(
  candidates: readonly { readonly pod: Pod; readonly revision: Revision }[],
  { floorOf, spare }: Allowance,
): Pod[] {
  const taken = new Map<Revision, number>();
  let left = spare;
  return candidates.flatMap(({ pod, revision }) => {
    if (!isPodReady(pod)) return pod;
    const { available, size, surge } = revision;
    const count = (taken.get(revision) ?? 0) + 1;
    if (Math.min(available, size) + surge.available - count < floorOf(revision)) return [];
    if (count > surge.available && left-- <= 0) return [];
    taken.set(revision, count);
    return pod;
  });
}

export function isRestartDue({ spec: { restartAt }, status }: Rollout, now: number): boolean {
  return (
    restartAt !== undefined && !isRestartDone(restartAt, status?.restartedAt) && now >= Date.parse(restartAt)
  );
}

export function isRestartDone(restartAt: string, restartedAt: string | undefined): boolean {
  return restartedAt !== undefined && wholeSeconds(restartedAt) === wholeSeconds(restartAt);
}

function wholeSeconds(time: string): number {
  return Math.floor(Date.parse(time) / 1000);
}
