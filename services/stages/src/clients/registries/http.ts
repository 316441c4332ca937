import { messageOf, retry, type RetryPolicy } from "@slipway/async";
import {
  type HttpBody,
  type HttpReply,
  RateLimitedError,
  resolveLocation,
  retryAfterMs,
  send,
} from "@slipway/http";

export interface RegistryRequest {
  readonly method?: "GET" | "HEAD" | "POST" | "PUT";
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: HttpBody;
  readonly saveTo?: string;
  readonly timeoutMs?: number;
  readonly maxBytes: number;
  readonly beforeLargeReply?: () => Promise<void>;
  readonly insecureSkipTLSVerify?: boolean;
  readonly signal: AbortSignal;
}

export const MIB = 2 ** 20;

const LIMITS = { timeoutMs: 60_000, maxRedirects: 5 };
const DEFAULT_HEADERS = { accept: "*/*", "accept-encoding": "gzip" };
const DEFAULT_WAIT_MS = 1000;

/** A longer wait is left to the Warehouse's next discovery. */
const WHILE_RATE_LIMITED: RetryPolicy = {
  isRetryable: (error) => error instanceof RateLimitedError,
  backoff: () => 0,
  maxAttempts: 3,
  maxWaitMs: 5000,
};

/** Sends a request with the limits for registries. Waits out a short rate limit, and returns any other status. */
export function callRegistry(url: URL, request: RegistryRequest): Promise<HttpReply> {
  const { method = "GET", headers, body, insecureSkipTLSVerify = false, ...options } = request;
  async function attempt(): Promise<HttpReply> {
    const reply = await send(
      { method, url: url.href, headers: { ...DEFAULT_HEADERS, ...headers }, body },
      { ...LIMITS, ...options, insecure: insecureSkipTLSVerify },
    ).catch((cause: unknown) => {
      throw new Error(
        `cannot ${method === "PUT" ? "write to" : "read from"} ${url.host}: ${messageOf(cause)}`,
        { cause },
      );
    });
    if (reply.status !== 429) return reply;
    throw new RateLimitedError(
      `${url.host} is rate-limiting requests (429 Too Many Requests)`,
      retryAfterMs(reply.headers, Date.now()) ?? DEFAULT_WAIT_MS,
    );
  }
  return retry(attempt, WHILE_RATE_LIMITED, options.signal);
}

/** The URL of a next page or a token server, under the same rules as a redirect. */
export function referredTo(reference: string, from: URL): URL {
  try {
    return resolveLocation(reference, from);
  } catch (cause) {
    throw new Error(`${from.host} ${messageOf(cause)}`, { cause });
  }
}
