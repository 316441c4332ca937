import { setImmediate } from "node:timers/promises";
import { aborted, FairQueue } from "@slipway/async";

/** What each namespace's measurements may use of the service at once. */
export class Allowance {
  readonly #starts = new FairQueue({ perTenant: 1 });
  readonly #largeReplies = new FairQueue({ perTenant: 2 });
  /** For measurements that write to the API server. */
  readonly creates = new FairQueue({ perTenant: 4 });

  /** A namespace starts one measurement in each turn of the event loop, so that hundreds at once stall nothing. */
  turnToStart(namespace: string, signal: AbortSignal): Promise<void> {
    return this.#starts.run(namespace, () => setImmediate(), signal);
  }

  /** A large reply stays in memory until a worker has judged it. This waits for a place, and keeps it until `ended`. */
  async holdLargeReply(namespace: string, ended: AbortSignal): Promise<void> {
    const leave = await this.#largeReplies.enter(namespace, ended);
    void aborted(ended).then(leave);
  }
}
