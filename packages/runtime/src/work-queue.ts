import { backoff, type BackoffPolicy } from "@slipway/async";
import { refOf } from "@slipway/resources";
import { WaitingKeys } from "./waiting-keys.ts";

/** Waiting is a result, not a failure. */
export interface PassResult {
  /** When to run the key again if nothing wakes it sooner, in epoch milliseconds. */
  readonly wakeAt?: number | undefined;
}

export interface WakeOptions {
  /** An urgent key and its retries go first, and have spare concurrency so that they need not wait for other passes. */
  readonly urgent?: boolean;
  /** For a resync, where nothing is known to have changed. Other keys go first, but cannot starve it. */
  readonly routine?: boolean;
}

export interface WorkQueueOptions {
  readonly concurrency: number;
  /** Extra concurrency for namespaces that have no pass running. A quarter more by default. */
  readonly reserve?: number | undefined;
  readonly retry: BackoffPolicy;
  /** A pass that throws is run again after a back-off. */
  readonly run: (key: string) => Promise<PassResult>;
}

/** The longest delay that `setTimeout` honours. A timer cut short to it only causes an idle pass. */
const MAX_TIMER_MS = 2 ** 31 - 1;
const ROUTINE_EVERY = 8;

/**
 * Runs each woken key, never two passes of one key at once. Any number of wake-ups collapse into one pass.
 * Namespaces take turns, and one whose passes fill the queue cannot keep out another.
 */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #urgent = new WaitingKeys();
  readonly #normal = new WaitingKeys();
  readonly #routine = new WaitingKeys();
  /** By priority. A key is in at most one queue. */
  readonly #queues = [this.#urgent, this.#normal, this.#routine];
  readonly #running = new Map<string, Promise<void>>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #failures = new Map<string, number>();
  #started = 0;
  #stopped = false;

  constructor(options: WorkQueueOptions) {
    this.#options = options;
  }

  /** How many keys are waiting for a pass. */
  get depth(): number {
    return this.#queues.reduce((sum, { size }) => sum + size, 0);
  }

  wake(key: string, { urgent = false, routine = false }: WakeOptions = {}): void {
    const asked = urgent ? this.#urgent : routine ? this.#routine : this.#normal;
    const best = this.#queues.find((queue) => queue === asked || queue.has(key));
    if (this.#stopped || best?.has(key)) return;
    for (const queue of this.#queues) queue.delete(key);
    asked.add(key);
    // Deferred, because the caller may be halfway through a batch of changes.
    queueMicrotask(() => this.#dispatch());
  }

  /** Starts nothing more, and resolves when the running passes have ended. */
  async stop(): Promise<void> {
    this.#stopped = true;
    for (const queue of this.#queues) queue.clear();
    for (const timer of this.#timers.values()) clearTimeout(timer);
    await Promise.all(this.#running.values());
  }

  #dispatch(): void {
    const isRoutineTurn = this.#started % ROUTINE_EVERY === ROUTINE_EVERY - 1;
    for (const waiting of isRoutineTurn ? [this.#urgent, this.#routine, this.#normal] : this.#queues) {
      for (let key = this.#next(waiting); key !== undefined; key = this.#next(waiting)) {
        this.#started++;
        this.#running.set(key, this.#pass(key, { urgent: waiting === this.#urgent }));
      }
    }
  }

  #next(waiting: WaitingKeys): string | undefined {
    const { concurrency, reserve = Math.floor(concurrency / 4) } = this.#options;
    const limit = waiting === this.#urgent ? 2 * concurrency : concurrency;
    const { size } = this.#running;
    if (waiting.size === 0 || size >= limit + (waiting === this.#routine ? 0 : reserve)) return undefined;
    const busy = new Set(size < limit ? [] : [...this.#running.keys()].map((key) => refOf(key).namespace));
    return waiting.take(
      (namespace) => !busy.has(namespace),
      (key) => !this.#running.has(key),
    );
  }

  async #pass(key: string, woken: WakeOptions): Promise<void> {
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    // Passes that need no I/O would otherwise starve the event loop while thousands of keys wait.
    await (woken.urgent ? undefined : new Promise(setImmediate));
    if (this.#stopped) return;
    try {
      const { wakeAt } = await this.#options.run(key);
      this.#failures.delete(key);
      if (wakeAt !== undefined) this.#wakeAfter(key, wakeAt - Date.now());
    } catch {
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      this.#wakeAfter(key, backoff(this.#options.retry, failures), woken);
    }
    this.#running.delete(key);
    this.#dispatch();
  }

  #wakeAfter(key: string, delayMs: number, options?: WakeOptions): void {
    if (this.#stopped) return;
    this.#timers.set(
      key,
      setTimeout(() => this.wake(key, options), Math.min(Math.max(Math.ceil(delayMs), 1), MAX_TIMER_MS)),
    );
  }
}
