import { setMaxListeners } from "node:events";
import { sleep } from "@slipway/async";
import { OUTAGE_TIMERS } from "@slipway/cluster";

/** One slot, from when this replica gains it until it loses it, and the work that runs for its keys. */
export class OwnedSlot {
  readonly #ending = new AbortController();
  readonly #work = new Set<Promise<unknown>>();
  #passes = 0;

  constructor() {
    setMaxListeners(0, this.#ending.signal);
  }

  get isInPass(): boolean {
    return this.#passes > 0;
  }

  /** Runs a reconcile pass, which rebalancing waits for. */
  pass<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    this.#passes++;
    return this.run(work).finally(() => this.#passes--);
  }

  /** Runs long-lived work, which ends when its signal aborts. */
  run<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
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
