import { retry } from "@slipway/async";

/** GitHub's advice for a new token is to try for about this long. */
export const MAX_LAG_MS = 45_000;

/**
 * A host can be slow to know of a new branch, pull request or token, and then answers as if there were none.
 * Repeats `attempt` for up to `MAX_LAG_MS` while its error could mean that, and then throws the last error.
 */
export function allowingForLag<T>(
  attempt: () => Promise<T>,
  mayBeLag: (error: unknown) => boolean,
  signal: AbortSignal,
): Promise<T> {
  const backoff = ({ failures }: { failures: number }): number => Math.min(250 * 2 ** (failures - 1), 6000);
  return retry(attempt, { isRetryable: mayBeLag, backoff, maxElapsedMs: MAX_LAG_MS }, signal);
}
