import { backoff, sleep } from "@slipway/async";
import { ApiError, isConflict, UnreachableError } from "@slipway/kube";

const RETRY = { firstMs: 20, maxMs: 5000 };

/** Outlasts lost races and outages of the API server, which are no fault of the step that happens to be running. */
export async function persistently<T>(
  call: (isRetry: boolean) => Promise<T>,
  signal: AbortSignal,
): Promise<T> {
  for (let failures = 0; ;) {
    try {
      return await call(failures > 0);
    } catch (error) {
      const mayPass =
        error instanceof ApiError
          ? error.status >= 500 || error.status === 429
          : error instanceof UnreachableError;
      if (!mayPass && !isConflict(error)) throw error;
    }
    await sleep(backoff(RETRY, ++failures), signal);
    signal.throwIfAborted();
  }
}
