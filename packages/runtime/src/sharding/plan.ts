import type { Slots } from "./slots.ts";

export interface Standing {
  readonly due: Slots;
  /** What this replica's Lease claims, and what the others' do, in one consistent reading. */
  readonly claimed: Slots;
  readonly claimedByOthers: Slots;
  readonly working: Slots;
  /** Stopped, with work that has yet to end. */
  readonly windingDown: Slots;
  /** Their work must not be interrupted for the sake of balance. */
  readonly busy: Slots;
}

export interface SharePlan {
  readonly start: readonly number[];
  readonly stop: readonly number[];
  /** What the Lease should claim from now on. */
  readonly claim: Slots;
}

/**
 * A slot is claimed before it is worked on, and until that work has ended. It is started only when a reading shows the
 * claim and no rival's. Of two replicas that claim it, the later therefore sees the earlier, and waits.
 */
export function planShare(standing: Standing): SharePlan {
  const { due, claimed, claimedByOthers, working, windingDown, busy } = standing;
  const isFree = (slot: number): boolean =>
    !claimedByOthers.has(slot) && !working.has(slot) && !windingDown.has(slot);
  return {
    start: [...due].filter((slot) => claimed.has(slot) && isFree(slot)),
    stop: [...working].filter((slot) => !claimed.has(slot) || !(due.has(slot) || busy.has(slot))),
    claim: new Set([...due, ...working, ...windingDown]),
  };
}
