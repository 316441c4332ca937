import { backoff, type BackoffPolicy, sleep } from "./timing.ts";

export interface RetryState {
  /** How many attempts have failed, from 1. */
  readonly failures: number;
  readonly elapsedMs: number;
  /** The `retryAfterMs` of the last error, which is how long a server asked to wait. */
  readonly retryAfterMs: number | undefined;
}

export interface RetryPolicy {
  readonly isRetryable: (error: unknown) => boolean;
  /** The wait between attempts. It is never shorter than the error's `retryAfterMs`. */
  readonly backoff: BackoffPolicy | ((state: RetryState) => number);
  readonly maxAttempts?: number;
  /** Gives up at once if the next wait would be longer than this. */
  readonly maxWaitMs?: number;
  /** Gives up at once if the next attempt would start later than this after the first. */
  readonly maxElapsedMs?: number;
}

/** Calls `attempt`, numbered from 1, until it succeeds. Throws the last error, or the signal's reason if that ends a wait. */
export async function retry<T>(
  attempt: (number: number) => Promise<T>,
  policy: RetryPolicy,
  signal: AbortSignal | undefined,
): Promise<T> {
  const { maxAttempts = Infinity, maxWaitMs = Infinity, maxElapsedMs = Infinity, backoff: delay } = policy;
  const startedAt = performance.now();
  for (let number = 1; ; number++) {
    try {
      return await attempt(number);
    } catch (error) {
      if (number >= maxAttempts || !policy.isRetryable(error)) throw error;
      const { retryAfterMs } = Object(error) as { retryAfterMs?: number };
      const state = { failures: number, elapsedMs: performance.now() - startedAt, retryAfterMs };
      const backoffMs = typeof delay === "function" ? delay(state) : backoff(delay, number);
      const waitMs = Math.max(retryAfterMs ?? 0, backoffMs);
      if (waitMs > maxWaitMs || state.elapsedMs + waitMs > maxElapsedMs) throw error;
      await sleep(waitMs, signal);
      signal?.throwIfAborted();
    }
  }
}
