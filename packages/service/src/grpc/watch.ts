import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { aborted, childSignal, FairQueue, sleep } from "@slipway/async";

export interface Watched<View> {
  /** Throwing ends the stream of every viewer. */
  readonly read: () => Promise<View>;
  /** Returns a function that removes the listener. */
  readonly onChange?: (listener: () => void) => () => void;
}

/** Changes of staleness and scope notify no listener, and neither does any change while the bus is stale. */
const POLL_MS = 1000;
/** While the bus is stale, each read makes several calls to the API server. */
const MIN_INTERVAL_MS = { fresh: 100, stale: 1000 };
/** A read keeps its turn for a multiple of the time that it took, so viewers leave most of the time to passes. */
const REST = { factor: 4, maxMs: 1000 };

// These are for the whole process, as is the event loop that they protect.
const reads = new FairQueue({ concurrency: 2, perTenant: 1 });
const sends = new FairQueue({ concurrency: 1, perTenant: 1 });

/** Resolves when a stream may send a message. One goes in each turn of the event loop, and namespaces take turns. */
export async function turnToSend(namespace: string): Promise<void> {
  setImmediate(await sends.enter(namespace));
}

/** The views behind one kind of watch stream. Each key is read once, however many viewers it has. */
export class SharedViews<View extends object> {
  readonly #views = new Map<string, SharedView<View>>();

  /**
   * Yields the view as it is after this call, and then whenever it differs. Nothing is queued: a viewer that falls
   * behind gets the latest view. `watched` is used only if the key has no viewer yet.
   */
  async *watch(
    { namespace = "", name = "" }: { readonly namespace?: string; readonly name?: string },
    watched: Watched<View>,
    signal: AbortSignal,
  ): AsyncGenerator<View> {
    const key = JSON.stringify([namespace, name]);
    const existing = this.#views.get(key);
    const shared = existing?.isOpen ? existing : new SharedView(namespace, watched);
    this.#views.set(key, shared);
    try {
      yield* shared.follow(signal);
    } finally {
      if (!shared.isOpen && this.#views.get(key) === shared) this.#views.delete(key);
    }
  }
}

class SharedView<View extends object> {
  readonly #namespace: string;
  readonly #closed = new AbortController();
  readonly #events = new EventEmitter().setMaxListeners(0);
  #viewers = 0;
  #readsBegun = 0;
  #latest: { readonly view: View; readonly read: number } | undefined;
  #readAgain = (): void => {};

  constructor(namespace: string, watched: Watched<View>) {
    this.#namespace = namespace;
    this.#keepReading(watched).catch((error: unknown) => {
      this.#closed.abort(error);
      this.#events.emit("read");
    });
  }

  get isOpen(): boolean {
    return !this.#closed.signal.aborted;
  }

  async *follow(signal: AbortSignal): AsyncGenerator<View> {
    // A caller who has just made a change must not be shown a view from before it.
    const joinedAfter = this.#readsBegun;
    this.#readAgain();
    this.#viewers++;
    let [sent, wake]: [View | undefined, () => void] = [undefined, () => {}];
    const listener = (): void => wake();
    this.#events.on("read", listener);
    signal.addEventListener("abort", listener);
    try {
      while (!signal.aborted) {
        if (this.#latest && this.#latest.read > joinedAfter && this.#latest.view !== sent) {
          await turnToSend(this.#namespace);
          yield (sent = this.#latest.view);
        } else {
          this.#closed.signal.throwIfAborted();
          await new Promise<void>((resolve) => (wake = resolve));
        }
      }
    } finally {
      signal.removeEventListener("abort", listener);
      this.#events.off("read", listener);
      if (--this.#viewers === 0) this.#closed.abort();
    }
  }

  async #keepReading({ read, onChange }: Watched<View>): Promise<void> {
    const { signal } = this.#closed;
    const unsubscribe = onChange?.(() => this.#readAgain());
    try {
      while (!signal.aborted) {
        const leave = await reads.enter(this.#namespace, signal);
        // Set before reading, so that a change during the read is not missed.
        const due = childSignal(signal, POLL_MS);
        this.#readAgain = due.abort;
        const [number, startedAt] = [++this.#readsBegun, performance.now()];
        const view = await read().finally(() => {
          setTimeout(leave, Math.min((performance.now() - startedAt) * REST.factor, REST.maxMs));
        });
        const last = this.#latest?.view;
        this.#latest = { view: last && isDeepStrictEqual(view, last) ? last : view, read: number };
        this.#events.emit("read");
        await Promise.all([
          aborted(due.signal),
          sleep(MIN_INTERVAL_MS["stale" in view && view.stale ? "stale" : "fresh"], signal),
        ]);
      }
    } finally {
      unsubscribe?.();
    }
  }
}
