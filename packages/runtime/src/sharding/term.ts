import { setMaxListeners } from "node:events";
import { sleep } from "@slipway/async";
import { OUTAGE_TIMERS } from "@slipway/cluster";

/** One unbroken spell in which a slot is this replica's, and the work that runs under it. */
export class Term {
  readonly #ending = new AbortController();
  readonly #work = new Set<Promise<unknown>>();
  #passes = 0;

  constructor() {
    setMaxListeners(0, this.#ending.signal);
  }

  get isInPass(): boolean {
    return this.#passes > 0;
  }

  /** For work that ends soon by itself. */
  pass<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    this.#passes++;
    return this.host(work).finally(() => this.#passes--);
  }

  /** For work that goes on until its signal aborts. */
  host<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const running = work(this.#ending.signal).finally(() => this.#work.delete(running));
    this.#work.add(running);
    return running;
  }

  /** Resolves when its work has ended. */
  async end(reason: Error): Promise<void> {
    this.#ending.abort(reason);
    const waiting = new AbortController();
    await Promise.race([Promise.allSettled(this.#work), sleep(OUTAGE_TIMERS.windDownMs, waiting.signal)]);
    waiting.abort();
  }
}
