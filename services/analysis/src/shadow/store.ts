import type { Difference as Entry } from "@slipway/api/shadow";
import { refOf } from "@slipway/resources";
import type { Difference } from "./plan.ts";

const MAX_ENDED = 1000;

/** The live controller needs a moment for each action, so a difference counts only after a grace period. */
export class DifferenceStore {
  readonly #graceMs: number;
  readonly #open = new Map<string, { readonly entries: readonly Entry[]; readonly seenAt: number }>();
  #ended: readonly Entry[] = [];

  constructor(graceMs: number) {
    this.#graceMs = graceMs;
  }

  /** Replaces a Rollout's open differences. Those that are not among the new ones end now. */
  setOpen(key: string, differences: readonly Difference[], now: number): void {
    const before = this.#open.get(key)?.entries ?? [];
    const open = differences.map(
      (each) => before.find(({ message }) => message === each.message) ?? entryOf(key, each, now),
    );
    for (const entry of before) if (!open.includes(entry) && this.#counts(entry, now)) this.#end(entry, now);
    if (open.length > 0) this.#open.set(key, { entries: open, seenAt: now });
    else this.#open.delete(key);
  }

  /** Ends every open difference at the time when it was last seen. */
  endAll(): void {
    for (const [key, { seenAt }] of this.#open) this.setOpen(key, [], seenAt);
  }

  /** For a difference that is over as soon as it has happened. */
  addEnded(key: string, difference: Difference, now: number): void {
    this.#end(entryOf(key, difference, now), now);
  }

  /** `namespace` is empty for all. */
  read(namespace: string, now: number): { differences: Entry[]; undecided: number } {
    const isWanted = (entry: Entry): boolean => namespace === "" || entry.namespace === namespace;
    const open = [...this.#open.values()].flatMap(({ entries }) => entries).filter(isWanted);
    const counted = open.filter((entry) => this.#counts(entry, now));
    return {
      differences: [...this.#ended.filter(isWanted), ...counted].sort(
        (a, b) => Number(a.began) - Number(b.began),
      ),
      undecided: open.length - counted.length,
    };
  }

  #counts({ began }: Entry, now: number): boolean {
    return now - Number(began) >= this.#graceMs;
  }

  #end(entry: Entry, now: number): void {
    this.#ended = [...this.#ended, { ...entry, ended: new Date(now) }].slice(-MAX_ENDED);
  }
}

function entryOf(key: string, { message, deliberate = "" }: Difference, now: number): Entry {
  const { namespace, name } = refOf(key);
  return { namespace, name, message, deliberate, began: new Date(now), ended: undefined };
}
