import { EventEmitter, once, setMaxListeners } from "node:events";
import { childSignal, messageOf, sleep } from "@slipway/async";
import { OUTAGE_TIMERS } from "@slipway/cluster";
import type { Logger } from "pino";
import type { Leases, Member } from "./leases.ts";
import { planShard } from "./plan.ts";
import { formatSlots, slotOf, SLOTS, type Slots, slotsAssignedTo } from "./slots.ts";
import { OwnedSlot } from "./owned-slot.ts";

const { renewMs, renewDeadlineMs } = OUTAGE_TIMERS;
/**
 * How often Leases are listed when there are other replicas, so that the slots of one that leaves are taken over
 * quickly.
 */
const POLL_MS = 500;
const CALL_TIMEOUT_MS = 3000;

/** Which keys this replica owns. Keys hash to slots, and the slots are sharded across the service's replicas. */
export class Ownership {
  readonly #leases: Pick<Leases, "identity" | "members" | "renew" | "leave">;
  readonly #log: Logger;
  readonly #isImpaired: () => boolean;
  #memberCount = 0;
  readonly #owned = new Map<number, OwnedSlot>();
  readonly #windingDown = new Map<number, Promise<unknown>>();
  readonly #pinnedKeys: (() => Iterable<string>)[] = [];
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #share: { readonly members: readonly string[]; readonly assigned: Slots } | undefined;
  #renewedAt = -Infinity;
  #renewDeadline: NodeJS.Timeout | undefined;

  constructor(
    leases: Pick<Leases, "identity" | "members" | "renew" | "leave">,
    log: Logger,
    isImpaired: () => boolean,
  ) {
    this.#leases = leases;
    this.#log = log;
    this.#isImpaired = isImpaired;
  }

  /** From 0 to 1. */
  get share(): number {
    return this.#owned.size / SLOTS;
  }

  get memberCount(): number {
    return this.#memberCount;
  }

  owns(key: string): boolean {
    return this.#owned.has(slotOf(key));
  }

  /** True only once the key is known to be assigned to another replica. */
  isForAnother(key: string): boolean {
    return this.#share?.assigned.has(slotOf(key)) === false;
  }

  /** Runs the work if this replica owns the key. Rebalancing waits for it, but its signal aborts if the key is lost. */
  async pass<T>(key: string, work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    return this.#owned.get(slotOf(key))?.pass(work);
  }

  /** Runs the work each time that the key becomes ours, until `signal` aborts. It must end when its own signal does. */
  async whileOwner(
    key: string,
    signal: AbortSignal,
    work: (signal: AbortSignal) => Promise<void>,
  ): Promise<void> {
    while (!signal.aborted) {
      const owned = this.#owned.get(slotOf(key));
      if (owned === undefined) await once(this.#changes, "change", { signal }).catch(() => {});
      else await owned.run((ending) => untilEither(ending, signal, work));
    }
  }

  /** Pins keys to this replica, even if they are assigned to another. */
  keep(keys: () => Iterable<string>): void {
    this.#pinnedKeys.push(keys);
  }

  /** Called after keys were gained or lost. */
  onChange(listener: (change: "gained" | "lost") => void): void {
    this.#changes.on("change", listener);
  }

  /** Holds a Lease until the signal aborts, and deletes it when all work has ended. */
  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener("abort", () => this.#stopAll(signal.reason as Error));
    while (!signal.aborted) {
      const waitMs = await this.#round(signal).catch((error: unknown) => {
        if (!signal.aborted) this.#log.warn({ cause: messageOf(error) }, "cannot renew the Lease");
        return POLL_MS;
      });
      await sleep(waitMs, signal);
    }
    clearTimeout(this.#renewDeadline);
    await Promise.all(this.#windingDown.values());
    await this.#leases
      .leave({ timeoutMs: CALL_TIMEOUT_MS })
      .catch((error: unknown) => this.#log.warn({ cause: messageOf(error) }, "cannot delete the Lease"));
  }

  /** Returns how long to wait before the next round. */
  async #round(signal: AbortSignal): Promise<number> {
    const call = { signal, timeoutMs: CALL_TIMEOUT_MS };
    const members = await this.#leases.members(call);
    signal.throwIfAborted();
    const others = members.filter(({ identity }) => identity !== this.#leases.identity);
    const stored = members.find((member) => !others.includes(member));
    const [claimed, isImpaired] = [stored?.claims, this.#isImpaired()];
    this.#memberCount = others.length + 1;
    const hasExpired = performance.now() - this.#renewedAt >= renewDeadlineMs;
    const { start, stop, claim } = planShard({
      assigned: this.#assignedAmong([{ identity: this.#leases.identity, isImpaired }, ...others]),
      claimed: claimed && !hasExpired ? claimed : new Set(),
      claimedByOthers: new Set(others.flatMap(({ claims }) => [...claims])),
      working: new Set(this.#owned.keys()),
      windingDown: new Set(this.#windingDown.keys()),
      busy: this.#busySlots(),
    });
    this.#stop(stop, new Error("the key has gone to another replica"));
    this.#start(start);

    const hasChanged =
      hasExpired || stored?.isImpaired !== isImpaired || formatSlots(claim) !== formatSlots(stored.claims);
    const askedAt = performance.now();
    if (hasChanged || askedAt - this.#renewedAt >= renewMs) {
      await this.#leases.renew({ claims: claim, isImpaired }, call);
      this.#renewed(askedAt);
    }
    if (hasChanged || stop.length > 0) return 0;
    return others.length > 0 ? POLL_MS : this.#renewedAt + renewMs - performance.now();
  }

  #assignedAmong(all: readonly Omit<Member, "claims">[]): Slots {
    const { identity } = this.#leases;
    const healthy = all.filter(({ isImpaired }) => !isImpaired);
    const members = (healthy.length > 0 ? healthy : all).map((member) => member.identity).sort();
    if (this.#share?.members.join("\n") !== members.join("\n")) {
      this.#share = { members, assigned: slotsAssignedTo(identity, members) };
      this.#log.info({ members }, "the replicas that share the keys have changed");
    }
    return this.#share.assigned;
  }

  #busySlots(): Slots {
    return new Set([
      ...[...this.#owned].filter(([, owned]) => owned.isInPass).map(([slot]) => slot),
      ...this.#pinnedKeys.flatMap((keys) => [...keys()].map(slotOf)),
    ]);
  }

  #renewed(at: number): void {
    this.#renewedAt = at;
    clearTimeout(this.#renewDeadline);
    this.#renewDeadline = setTimeout(
      () => this.#stopAll(new Error("the Lease could not be renewed")),
      at + renewDeadlineMs - performance.now(),
    );
  }

  #start(slots: readonly number[]): void {
    if (slots.length === 0) return;
    for (const slot of slots) this.#owned.set(slot, new OwnedSlot());
    this.#log.info({ slots: slots.length, share: this.share }, "gained keys");
    this.#changes.emit("change", "gained");
  }

  #stopAll(reason: Error): void {
    this.#stop([...this.#owned.keys()], reason);
  }

  #stop(slots: readonly number[], reason: Error): void {
    if (slots.length === 0) return;
    for (const slot of slots) {
      const owned = this.#owned.get(slot);
      this.#owned.delete(slot);
      const ending = owned?.end(reason).then(() => this.#windingDown.delete(slot));
      if (ending) this.#windingDown.set(slot, ending);
    }
    this.#log.info({ slots: slots.length, share: this.share, cause: messageOf(reason) }, "gave up keys");
    this.#changes.emit("change", "lost");
  }
}

async function untilEither(
  first: AbortSignal,
  second: AbortSignal,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const { signal, abort } = childSignal(first);
  setMaxListeners(0, signal);
  const follow = (): void => abort(second.reason);
  second.addEventListener("abort", follow);
  try {
    await work(signal);
  } finally {
    second.removeEventListener("abort", follow);
    abort();
  }
}
