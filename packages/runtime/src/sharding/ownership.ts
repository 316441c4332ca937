import { EventEmitter, once, setMaxListeners } from "node:events";
import { childSignal, messageOf, sleep } from "@slipway/async";
import { OUTAGE_TIMERS } from "@slipway/cluster";
import type { Logger } from "pino";
import type { Leases, Member } from "./leases.ts";
import { planShare } from "./plan.ts";
import { formatSlots, slotOf, SLOTS, type Slots, slotsDueTo } from "./slots.ts";
import { Term } from "./term.ts";

const { renewMs, renewDeadlineMs } = OUTAGE_TIMERS;
/** With other members there, so that the slots of one that leaves are not left waiting. */
const LOOK_MS = 500;
const CALL_TIMEOUT_MS = 3000;

/** Which keys are this replica's. Keys hash to slots, and the replicas of a service share those out. */
export class Ownership {
  readonly #leases: Pick<Leases, "identity" | "members" | "renew" | "leave">;
  readonly #log: Logger;
  readonly #isImpaired: () => boolean;
  #memberCount = 0;
  readonly #terms = new Map<number, Term>();
  readonly #windingDown = new Map<number, Promise<unknown>>();
  readonly #keepers: (() => Iterable<string>)[] = [];
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #share: { readonly members: readonly string[]; readonly due: Slots } | undefined;
  #renewedAt = -Infinity;
  #giveUp: NodeJS.Timeout | undefined;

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
    return this.#terms.size / SLOTS;
  }

  get memberCount(): number {
    return this.#memberCount;
  }

  owns(key: string): boolean {
    return this.#terms.has(slotOf(key));
  }

  /** True only once it is known that the key is due to another replica. */
  isForAnother(key: string): boolean {
    return this.#share?.due.has(slotOf(key)) === false;
  }

  /** Runs the work if the key is ours. It is not handed over meanwhile, but its signal aborts if the key is lost. */
  async pass<T>(key: string, work: (term: AbortSignal) => Promise<T>): Promise<T | undefined> {
    return this.#terms.get(slotOf(key))?.pass(work);
  }

  /** Runs the work each time that the key becomes ours, until `signal` aborts. It must end when its own signal does. */
  async whileOwner(
    key: string,
    signal: AbortSignal,
    work: (signal: AbortSignal) => Promise<void>,
  ): Promise<void> {
    while (!signal.aborted) {
      const term = this.#terms.get(slotOf(key));
      if (term === undefined) await once(this.#changes, "change", { signal }).catch(() => {});
      else await term.host((ending) => untilEither(ending, signal, work));
    }
  }

  /** Names keys that stay here for now, even if they are due to a newcomer. */
  keep(keys: () => Iterable<string>): void {
    this.#keepers.push(keys);
  }

  /** Called after keys were gained or lost. */
  onChange(listener: (change: "gained" | "lost") => void): void {
    this.#changes.on("change", listener);
  }

  /** Takes part until the signal aborts, and leaves when all its work has ended. */
  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener("abort", () => this.#stopAll(signal.reason as Error));
    while (!signal.aborted) {
      const waitMs = await this.#round(signal).catch((error: unknown) => {
        if (!signal.aborted) this.#log.warn({ cause: messageOf(error) }, "cannot renew the Lease");
        return LOOK_MS;
      });
      await sleep(waitMs, signal);
    }
    clearTimeout(this.#giveUp);
    await Promise.all(this.#windingDown.values());
    await this.#leases
      .leave({ timeoutMs: CALL_TIMEOUT_MS })
      .catch((error: unknown) => this.#log.warn({ cause: messageOf(error) }, "cannot delete the Lease"));
  }

  /** Returns how long to wait before the next. */
  async #round(signal: AbortSignal): Promise<number> {
    const call = { signal, timeoutMs: CALL_TIMEOUT_MS };
    const members = await this.#leases.members(call);
    signal.throwIfAborted();
    const others = members.filter(({ identity }) => identity !== this.#leases.identity);
    const stored = members.find((member) => !others.includes(member));
    const [claimed, isImpaired] = [stored?.claims, this.#isImpaired()];
    this.#memberCount = others.length + 1;
    const isLapsed = performance.now() - this.#renewedAt >= renewDeadlineMs;
    const { start, stop, claim } = planShare({
      due: this.#dueAmong([{ identity: this.#leases.identity, isImpaired }, ...others]),
      claimed: claimed && !isLapsed ? claimed : new Set(),
      claimedByOthers: new Set(others.flatMap(({ claims }) => [...claims])),
      working: new Set(this.#terms.keys()),
      windingDown: new Set(this.#windingDown.keys()),
      busy: this.#busySlots(),
    });
    this.#stop(stop, new Error("the key has gone to another replica"));
    this.#start(start);

    const isNews =
      isLapsed || stored?.isImpaired !== isImpaired || formatSlots(claim) !== formatSlots(stored.claims);
    const askedAt = performance.now();
    if (isNews || askedAt - this.#renewedAt >= renewMs) {
      await this.#leases.renew({ claims: claim, isImpaired }, call);
      this.#renewed(askedAt);
    }
    if (isNews || stop.length > 0) return 0;
    return others.length > 0 ? LOOK_MS : this.#renewedAt + renewMs - performance.now();
  }

  #dueAmong(all: readonly Omit<Member, "claims">[]): Slots {
    const { identity } = this.#leases;
    const fit = all.filter(({ isImpaired }) => !isImpaired);
    const members = (fit.length > 0 ? fit : all).map((member) => member.identity).sort();
    if (this.#share?.members.join("\n") !== members.join("\n")) {
      this.#share = { members, due: slotsDueTo(identity, members) };
      this.#log.info({ members }, "the replicas that share the keys have changed");
    }
    return this.#share.due;
  }

  #busySlots(): Slots {
    return new Set([
      ...[...this.#terms].filter(([, term]) => term.isInPass).map(([slot]) => slot),
      ...this.#keepers.flatMap((keys) => [...keys()].map(slotOf)),
    ]);
  }

  #renewed(at: number): void {
    this.#renewedAt = at;
    clearTimeout(this.#giveUp);
    this.#giveUp = setTimeout(
      () => this.#stopAll(new Error("the Lease could not be renewed")),
      at + renewDeadlineMs - performance.now(),
    );
  }

  #start(slots: readonly number[]): void {
    if (slots.length === 0) return;
    for (const slot of slots) this.#terms.set(slot, new Term());
    this.#log.info({ slots: slots.length, share: this.share }, "gained keys");
    this.#changes.emit("change", "gained");
  }

  #stopAll(reason: Error): void {
    this.#stop([...this.#terms.keys()], reason);
  }

  #stop(slots: readonly number[], reason: Error): void {
    if (slots.length === 0) return;
    for (const slot of slots) {
      const term = this.#terms.get(slot);
      this.#terms.delete(slot);
      const ending = term?.end(reason).then(() => this.#windingDown.delete(slot));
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
