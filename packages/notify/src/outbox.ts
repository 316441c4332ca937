import { type BackoffPolicy, messageOf, retry } from "@slipway/async";
import { SendError } from "@slipway/http";
import type { Destination } from "./message.ts";

export interface Delivery {
  readonly to: Destination;
  attempt(signal: AbortSignal): Promise<void>;
  /** Called once: with nothing if it arrived, or with why it was given up. */
  settle(cause?: string): void;
}

export interface OutboxLimits {
  readonly retry: BackoffPolicy;
  /** A message older than this is not retried. */
  readonly maxAgeMs: number;
  readonly maxForRecipient: number;
  readonly maxForService: number;
}

interface Waiting {
  readonly delivery: Delivery;
  readonly deadline: number;
}

const LIMITS: OutboxLimits = {
  retry: { firstMs: 1000, maxMs: 60_000 },
  maxAgeMs: 3_600_000,
  maxForRecipient: 100,
  maxForService: 2000,
};

/** A queue for each recipient: its messages arrive in order, and its retries delay no other recipient. */
export class Outbox {
  readonly #signal: AbortSignal;
  readonly #limits: OutboxLimits;
  /** The first message in each queue is being sent. */
  readonly #queues = new Map<string, Waiting[]>();
  readonly #sizes = new Map<string, number>();
  readonly #workers = new Set<Promise<void>>();

  constructor(signal: AbortSignal, limits: Partial<OutboxLimits> = {}) {
    this.#signal = signal;
    this.#limits = { ...LIMITS, ...limits };
  }

  add(delivery: Delivery): void {
    const { maxAgeMs, maxForRecipient, maxForService } = this.#limits;
    const { service, recipient } = delivery.to;
    const key = `${service}/${recipient}`;
    const queue = this.#queues.get(key) ?? [];
    const size = this.#sizes.get(service) ?? 0;
    queue.push({ delivery, deadline: Date.now() + maxAgeMs });
    this.#sizes.set(service, size + 1);

    // The newest message matters most, so the oldest that is not being sent is dropped.
    if (queue.length > maxForRecipient || size >= maxForService)
      this.#settle(queue, Math.min(1, queue.length - 1), "too many messages are waiting");
    if (this.#queues.has(key) || queue.length === 0) return;
    this.#queues.set(key, queue);
    const worker = this.#drain(key, queue).finally(() => this.#workers.delete(worker));
    this.#workers.add(worker);
  }

  /** Resolves once all that was added so far has arrived or been given up. */
  async flush(): Promise<void> {
    await Promise.all(this.#workers);
  }

  async #drain(key: string, queue: Waiting[]): Promise<void> {
    while (queue[0]) this.#settle(queue, 0, await this.#deliver(queue[0]));
    this.#queues.delete(key);
  }

  /** Returns the cause, if the message was given up. */
  async #deliver({ delivery, deadline }: Waiting): Promise<string | undefined> {
    const signal = this.#signal;
    const policy = {
      isRetryable: (error: unknown) => error instanceof SendError && error.isRetryable,
      backoff: this.#limits.retry,
      maxElapsedMs: deadline - Date.now(),
    };
    try {
      signal.throwIfAborted();
      await retry(() => delivery.attempt(signal), policy, signal);
      return undefined;
    } catch (error) {
      return signal.aborted ? "the service stopped" : messageOf(error);
    }
  }

  #settle(queue: Waiting[], index: number, cause: string | undefined): void {
    for (const { delivery } of queue.splice(index, 1)) {
      const { service } = delivery.to;
      this.#sizes.set(service, (this.#sizes.get(service) ?? 1) - 1);
      delivery.settle(cause);
    }
  }
}
