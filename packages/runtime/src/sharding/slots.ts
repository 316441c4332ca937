import { hash } from "node:crypto";

/** Replicas of two releases work side by side during an upgrade, so neither this number nor the hashes may change. */
export const SLOTS = 256;

export type Slots = ReadonlySet<number>;

const EVERY_SLOT = Array.from({ length: SLOTS }, (_, slot) => slot);

export function slotOf(key: string): number {
  return digest(key).readUInt8();
}

/**
 * The slots assigned to one member, by rendezvous hashing with a cap on each member's share. Shares are therefore
 * even, and few slots move when a member joins or leaves.
 */
export function slotsAssignedTo(member: string, members: readonly string[]): Slots {
  const capacity = Math.ceil(SLOTS / members.length);
  const shares = new Map(members.map((name) => [name, new Set<number>()]));
  for (const slot of EVERY_SLOT) {
    const [winner] = [...shares]
      .filter(([, share]) => share.size < capacity)
      .map(([name, share]) => ({ share, score: digest(`${slot}/${name}`) }))
      .sort((a, b) => b.score.compare(a.score));
    winner?.share.add(slot);
  }
  return shares.get(member) ?? new Set();
}

/** A bitmap in hex, with slot 0 as its lowest bit. */
export function formatSlots(slots: Slots): string {
  return [...slots].reduce((bits, slot) => bits | (1n << BigInt(slot)), 0n).toString(16);
}

/** An unreadable claim counts as every slot, so that no other replica starts work that its holder may be doing. */
export function parseSlots(text: string): Slots {
  if (!/^[0-9a-f]+$/.test(text)) return new Set(EVERY_SLOT);
  const bits = BigInt(`0x${text}`);
  return new Set(EVERY_SLOT.filter((slot) => (bits >> BigInt(slot)) & 1n));
}

function digest(text: string): Buffer {
  return hash("sha256", text, "buffer");
}
