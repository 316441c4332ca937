// How many pods a restart may take away, and how many it must add first where that is none.
import type { Revision } from "../sets/revision.ts";
import { servingRevisions } from "../sets/serving.ts";
import { blueGreenOf, canaryOf, isRouted, limitsOf, strategyOf } from "../spec.ts";
import { isAborted, revisionsOf, type Update } from "../update.ts";

export interface Allowance {
  /** How many available pods the set must keep. */
  readonly floorOf: (revision: Revision) => number;
  /** How many pods it gets above its size. */
  readonly surgeOf: (revision: Revision) => number;
  /** How many available pods all the sets together can do without. */
  readonly spare: number;
}

/** `unfinished` are the revisions that still have old pods. */
export function allowanceOf(update: Update, unfinished: readonly Revision[], isResizing: boolean): Allowance {
  const { rollout, latest } = update;
  const growable = unfinished.filter((each) => each.size > 0 && !(each === latest && isAborted(update)));
  return isRouted(rollout) || blueGreenOf(rollout)
    ? setBySet(update, growable)
    : together(update, isResizing ? [] : growable);
}

/** No set can take another's requests. So each gets its share of `maxUnavailable`, and none in use is ever emptied. */
function setBySet(update: Update, growable: readonly Revision[]): Allowance {
  const { rollout, replicas, latest } = update;
  // These strategies always need room for more pods, whatever `maxSurge` says.
  const { maxUnavailable, maxSurge } = { maxSurge: undefined, ...strategyOf(rollout) };
  const { unavailable } = limitsOf({ maxUnavailable, maxSurge: 1 }, replicas);
  const inUse = [...servingRevisions(update), ...(isAborted(update) ? [] : [latest])];

  const floorOf = (revision: Revision): number => {
    const { size } = revision;
    const share = Math.floor(unavailable * Math.min(size / Math.max(replicas, 1), 1));
    return inUse.includes(revision) ? Math.max(size - share, 1) : size - Math.max(share, 1);
  };
  const surgeOf = (revision: Revision): number =>
    growable.includes(revision) && floorOf(revision) === revision.size
      ? Math.max(limitsOf({ maxSurge }, revision.size).surge, 1)
      : 0;
  return { floorOf, surgeOf, spare: Infinity };
}

/** The limits are on all the sets together, and one set at a time gets the room that the update leaves. */
function together(update: Update, growable: readonly Revision[]): Allowance {
  const { rollout, replicas, latest, stable } = update;
  const canary = canaryOf(rollout) ?? {};
  const { surge, unavailable } = limitsOf(canary, replicas);
  const sum = (count: (revision: Revision) => number): number =>
    revisionsOf(update).reduce((total, revision) => total + count(revision), 0);
  const total = sum(({ size }) => size);
  const room = Math.max(replicas + surge - total, 0);

  const floorOf = (revision: Revision): number => {
    const hasService =
      (revision === stable && canary.stableService) || (revision === latest && canary.canaryService);
    return hasService && (revision.size > 1 || room > 0) ? 1 : 0;
  };
  const needy = growable.filter((each) => total <= replicas - unavailable || floorOf(each) === each.size);
  const chosen = needy.find((each) => each.surge.size > 0) ?? needy[0];
  return {
    floorOf,
    surgeOf: (revision) => (revision === chosen ? room : 0),
    spare: sum(({ available, size }) => Math.min(available, size)) - (replicas - unavailable),
  };
}
