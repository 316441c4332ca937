import { aborted, FairQueue } from "@slipway/async";

const START_GAP_MS = 5;
/** After a large write, a namespace rests for `factor` times as long as the write took. */
const REST = { factor: 4, maxMs: 5000 };

/** What each namespace's measurements may use of the service at once. */
export class Allowance {
  readonly #starts = new FairQueue({ perTenant: 1 });
  readonly #largeReplies = new FairQueue({ perTenant: 2 });
  readonly #largeWrites = new FairQueue({ perTenant: 1 });
  /** For measurements that write to the API server. */
  readonly creates = new FairQueue({ perTenant: 4 });

  /** A namespace starts its measurements one by one, so that hundreds at once stall nothing. */
  async turnToStart(namespace: string, signal: AbortSignal): Promise<void> {
    const leave = await this.#starts.enter(namespace, signal);
    setTimeout(leave, START_GAP_MS);
  }

  /** A large object takes the API server hundreds of milliseconds, so a namespace may spend only some of its time so. */
  async largeWrite<T>(namespace: string, write: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const leave = await this.#largeWrites.enter(namespace, signal);
    const startedAt = performance.now();
    try {
      return await write();
    } finally {
      setTimeout(leave, Math.min((performance.now() - startedAt) * REST.factor, REST.maxMs)).unref();
    }
  }

  /** A large reply stays in memory until a worker has judged it. This waits for a place, and keeps it until `ended`. */
  async holdLargeReply(namespace: string, ended: AbortSignal): Promise<void> {
    const leave = await this.#largeReplies.enter(namespace, ended);
    void aborted(ended).then(leave);
  }
}
