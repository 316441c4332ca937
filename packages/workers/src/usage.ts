/** The share of one worker that a namespace can use for ever and still count as light. */
const LIGHT_SHARE = 0.1;
const BURST_MS = 250;
/** However much it has used, a namespace is light again half a minute after its load stops. */
const MAX_DEBT_MS = 3000;

/** Tells the namespaces that have lately used much of the workers' time from the rest. It is a leaky bucket for each. */
export class Usage {
  /** When each namespace's bucket will be empty. */
  readonly #emptyAt = new Map<string, number>();

  isHeavy(namespace: string, now: number): boolean {
    return this.#debtOf(namespace, now) > BURST_MS;
  }

  charge(namespace: string, ms: number, now: number): void {
    const debt = Math.min(this.#debtOf(namespace, now) + ms, MAX_DEBT_MS);
    this.#emptyAt.delete(namespace);
    this.#emptyAt.set(namespace, now + debt / LIGHT_SHARE);
    for (const [oldest, emptyAt] of this.#emptyAt) {
      if (emptyAt > now) break;
      this.#emptyAt.delete(oldest);
    }
  }

  #debtOf(namespace: string, now: number): number {
    return Math.max((this.#emptyAt.get(namespace) ?? now) - now, 0) * LIGHT_SHARE;
  }
}
