import { sleep } from "@slipway/async";
import { retryAfterMs } from "@slipway/http";

/** For one measurement, its attempts included. Beyond it, being throttled is an Error like any other. */
const PATIENCE_MS = 5 * 60_000;
const SHORTEST_WAIT_MS = 1000;

/** The source asks to be left alone for a while, which says nothing about the release. */
export class Throttled extends Error {
  override readonly name = "Throttled";
  readonly waitMs: number | undefined;

  constructor(waitMs?: number) {
    super("rate limited");
    this.waitMs = waitMs;
  }
}

/** Datadog gives the seconds until its reset. Where that header holds a time, it is far larger. */
export function askedWaitMs(headers: Readonly<Record<string, unknown>>, now: number): number | undefined {
  const { "retry-after": retryAfter, "x-ratelimit-reset": reset } = headers;
  if (typeof retryAfter === "string") return retryAfterMs({ "retry-after": retryAfter }, now);
  if (typeof reset !== "string" || !/^\d+$/.test(reset)) return undefined;
  return Number(reset) > 1e9 ? Number(reset) * 1000 - now : Number(reset) * 1000;
}

/** Makes the attempt again each time that it is throttled: after the wait asked for, or else after ever longer ones. */
export async function patiently<T>(signal: AbortSignal, attempt: () => Promise<T>): Promise<T> {
  for (const start = performance.now(); ;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Throttled)) throw error;
      const spentMs = performance.now() - start;
      const waitMs = Math.max(error.waitMs ?? spentMs, SHORTEST_WAIT_MS);
      if (spentMs + waitMs > PATIENCE_MS)
        throw new Error(`rate limited for more than ${PATIENCE_MS / 60_000} minutes`, { cause: error });
      await sleep(waitMs, signal);
      signal.throwIfAborted();
    }
  }
}
