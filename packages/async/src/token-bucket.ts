export interface Rate {
  readonly perSecond: number;
  readonly burst: number;
}

export class TokenBucket {
  readonly #rate: Rate;
  #fullAt = -Infinity;

  constructor(rate: Rate) {
    this.#rate = rate;
  }

  hasAny(now = performance.now()): boolean {
    const { perSecond, burst } = this.#rate;
    return ((this.#fullAt - now) * perSecond) / 1000 <= burst - 1;
  }

  spend(now = performance.now()): void {
    this.#fullAt = Math.max(this.#fullAt, now) + 1000 / this.#rate.perSecond;
  }

  /** Spends a token if there is one. */
  take(now = performance.now()): boolean {
    if (!this.hasAny(now)) return false;
    this.spend(now);
    return true;
  }
}
