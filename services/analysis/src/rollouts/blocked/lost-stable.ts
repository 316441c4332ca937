// A Rollout with no stable ReplicaSet counts as a first deploy only if no earlier pods run and no update was aborted.
import { begin, type Start } from "../begin.ts";
import type { Observed, Plan } from "../observed.ts";
import { lostStable } from "../sets/stable.ts";
import { trackWaivers } from "../waivers.ts";
import { type BlockingError, invalid } from "./error.ts";
import { planBlocked } from "./plan.ts";

/** Undefined when the latest revision may become stable at once. */
export function planWithoutStable(start: Start, observed: Observed, now: number): Plan | undefined {
  const { rollout, latest } = start;
  const { stableRS, currentPodHash, abort, abortedAt, promoteFull } = rollout.status ?? {};
  const isSameUpdate = currentPodHash === latest.hash;
  const isAbortNew = abort === true && abortedAt === undefined;
  if (isSameUpdate && promoteFull && !isAbortNew) return undefined;

  const stable = lostStable(rollout, latest, observed.strayPods);
  if (stable !== undefined) {
    const begun = trackWaivers(begin({ ...start, stable }, now), observed);
    return planBlocked(observed, gone(stable.hash, "its pods still run"), now, begun);
  }
  const isAborted = isSameUpdate && abort === true && Boolean(stableRS) && stableRS !== currentPodHash;
  return isAborted ? planBlocked(observed, gone(stableRS, "the update is aborted"), now) : undefined;
}

function gone(hash: string | undefined, detail: string): BlockingError {
  const error = `status.stableRS: the stable ReplicaSet (${hash}) is gone, and ${detail}. Put back its pod template, or promote in full`;
  return { ...invalid(error), isPolled: true };
}
