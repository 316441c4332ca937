import type { Slots } from "./slots.ts";

export interface ShardState {
  readonly assigned: Slots;
  /** The claims of this replica's Lease and of the others', from one consistent list. */
  readonly claimed: Slots;
  readonly claimedByOthers: Slots;
  readonly working: Slots;
  /** Stopped, with work that has yet to end. */
  readonly windingDown: Slots;
  /** Slots whose work must not be interrupted for rebalancing. */
  readonly busy: Slots;
}

export interface ShardPlan {
  readonly start: readonly number[];
  readonly stop: readonly number[];
  /** What the Lease should claim from now on. */
  readonly claim: Slots;
}

/**
 * A slot is claimed before work on it starts, and until that work has ended. Work starts only when a list of the
 * Leases shows this replica's claim and no other. If two replicas claim a slot, the later one therefore sees the
 * earlier, and waits.
 */
export function planShard(state: ShardState): ShardPlan {
  const { assigned, claimed, claimedByOthers, working, windingDown, busy } = state;
  const isFree = (slot: number): boolean =>
    !claimedByOthers.has(slot) && !working.has(slot) && !windingDown.has(slot);
  return {
    start: [...assigned].filter((slot) => claimed.has(slot) && isFree(slot)),
    stop: [...working].filter((slot) => !claimed.has(slot) || !(assigned.has(slot) || busy.has(slot))),
    claim: new Set([...assigned, ...working, ...windingDown]),
  };
}
