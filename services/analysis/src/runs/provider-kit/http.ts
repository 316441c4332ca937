import { childSignal, messageOf, retry, type RetryPolicy } from "@slipway/async";
import { type HttpRequest, RateLimitedError, retryAfterMs, send } from "@slipway/http";
import type { StringMap } from "@slipway/resources";

export interface HttpReply {
  readonly status: number;
  readonly ok: boolean;
  readonly body: string;
}

export type Send = (request: HttpRequest) => Promise<HttpReply>;

export interface ExchangeOptions {
  readonly timeoutSeconds: number;
  /** Accept any server certificate. */
  readonly insecure?: boolean;
  readonly signal: AbortSignal;
}

export const JSON_CONTENT = { "content-type": "application/json" };
export const MAX_REPLY_BYTES = 4 * 1024 * 1024;
export const MAX_TIMEOUT_SECONDS = 600;

const RATE_LIMIT_MINUTES = 5;
const RATE_LIMIT_POLICY: RetryPolicy = {
  isRetryable: (error) => error instanceof RateLimitedError,
  backoff: (state) => Math.max(state.retryAfterMs ?? state.elapsedMs, 1000),
  maxElapsedMs: RATE_LIMIT_MINUTES * 60_000,
};

/** A rate limit says nothing about the release, so it becomes an Error only once it has lasted for minutes. */
export function retryWhileRateLimited<T>(signal: AbortSignal, attempt: () => Promise<T>): Promise<T> {
  return retry(attempt, RATE_LIMIT_POLICY, signal).catch((cause: unknown) => {
    if (!(cause instanceof RateLimitedError)) throw cause;
    throw new Error(`rate limited for more than ${RATE_LIMIT_MINUTES} minutes`, { cause });
  });
}

/** Runs `attempt` under one deadline for all the requests that it sends. After a 429 it waits, and starts again. */
export function exchange<T>(options: ExchangeOptions, attempt: (send: Send) => Promise<T>): Promise<T> {
  return retryWhileRateLimited(options.signal, async () => {
    const timeoutMs = Math.min(options.timeoutSeconds, MAX_TIMEOUT_SECONDS) * 1000;
    const { signal, abort } = childSignal(options.signal, timeoutMs);
    const sendOptions = { insecure: options.insecure ?? false, maxBytes: MAX_REPLY_BYTES, signal };

    async function sendOne(request: HttpRequest): Promise<HttpReply> {
      const { status, ok, headers, body } = await send(request, sendOptions).catch((cause: unknown) => {
        // Quotes the URL as it was written, since the masker might miss a secret in a normalised one.
        throw new Error(`${request.method} "${request.url}": ${messageOf(cause)}`, { cause });
      });
      if (status === 429) throw new RateLimitedError("rate limited", retryAfterMs(headers, Date.now()));
      return { status, ok, body };
    }

    try {
      return await attempt(sendOne);
    } finally {
      abort();
    }
  });
}

/** An address with a path added, whether or not it ends in a slash. */
export function joinUrl(address: string, path: string): string {
  return address.trim().replace(/\/$/, "") + path;
}

/** A metric's `headers`. Of two with one name, the later counts. */
export function headersOf(list: readonly { key: string; value: string }[] = []): StringMap {
  // A value from a Secret often ends in a newline, which no header may hold.
  return Object.fromEntries(list.map(({ key, value }) => [key.toLowerCase(), value.trim()]));
}
