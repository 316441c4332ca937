import { retry, type RetryPolicy } from "@slipway/async";
import { ApiError, isConflict, isRefusedForGood, UnreachableError } from "@slipway/kube";

const POLICY: RetryPolicy = {
  isRetryable: (error) =>
    error instanceof ApiError
      ? (error.status >= 500 && !isRefusedForGood(error)) || error.status === 429 || isConflict(error)
      : error instanceof UnreachableError,
  backoff: { firstMs: 20, maxMs: 5000 },
};

/** Retries through conflicts and API server outages until the signal aborts, so that they do not fail a step. */
export function retryApiCall<T>(call: (isRetry: boolean) => Promise<T>, signal: AbortSignal): Promise<T> {
  return retry((attempt) => call(attempt > 1), POLICY, signal);
}
