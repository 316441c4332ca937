// What one caller may ask of one replica.
import { childSignal, type Rate, TokenBucket } from "@slipway/async";
import { LRUCache } from "lru-cache";
import { ServerError, Status } from "nice-grpc";

export const QUOTAS = {
  messageBytes: 4 * 2 ** 20,
  calls: { perSecond: 500, burst: 2000 },
  /** Each of these costs the API server a TokenReview. */
  rejectedTokens: { perSecond: 50, burst: 200 },
  streams: 500,
  unreadMs: 30_000,
} as const;

/** A token bucket for each key. */
export class RateLimiter {
  readonly #rate: Rate;
  readonly #buckets = new LRUCache<string, TokenBucket>({ max: 10_000 });

  constructor(rate: Rate) {
    this.#rate = rate;
  }

  hasAny(key: string, now = performance.now()): boolean {
    return this.#buckets.get(key)?.hasAny(now) ?? true;
  }

  spend(key: string, now = performance.now()): void {
    const bucket = this.#buckets.get(key) ?? new TokenBucket(this.#rate);
    bucket.spend(now);
    this.#buckets.set(key, bucket);
  }
}

/** The streams that each user has open. */
export class Streams {
  readonly #counts = new Map<string, number>();

  /**
   * Relays a stream. One that is left unread is cancelled to free its resources, and the client gets an error on its
   * next read.
   */
  async *admit<T>(
    user: string,
    parent: AbortSignal,
    open: (signal: AbortSignal) => AsyncGenerator<T, unknown>,
  ): AsyncGenerator<T, void> {
    if ((this.#counts.get(user) ?? 0) >= QUOTAS.streams)
      throw exhausted(`user "${user}" has ${QUOTAS.streams} streams open, which is the most`);
    this.#count(user, 1);
    const { signal, abort } = childSignal(parent);
    const messages = open(signal);
    let unread: NodeJS.Timeout | undefined;
    try {
      for await (const message of messages) {
        unread = setTimeout(() => {
          abort(exhausted(`the stream was not read for ${QUOTAS.unreadMs / 1000} s`));
          messages.return(undefined).catch(() => {});
        }, QUOTAS.unreadMs);
        yield message;
        clearTimeout(unread);
        signal.throwIfAborted();
      }
    } finally {
      clearTimeout(unread);
      abort();
      this.#count(user, -1);
    }
  }

  #count(user: string, change: number): void {
    const count = (this.#counts.get(user) ?? 0) + change;
    if (count === 0) this.#counts.delete(user);
    else this.#counts.set(user, count);
  }
}

export function exhausted(message: string): ServerError {
  return new ServerError(Status.RESOURCE_EXHAUSTED, message);
}
