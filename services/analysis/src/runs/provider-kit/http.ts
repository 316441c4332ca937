import { childSignal, messageOf, retry, type RetryPolicy } from "@slipway/async";
import { credentialsIn, type HttpRequest, RateLimitedError, retryAfterMs, send } from "@slipway/http";
import type { StringMap } from "@slipway/resources";
import type { HttpReply } from "./reply.ts";
import { webPageError } from "./web-page.ts";

export interface ProviderRequest extends HttpRequest {
  /** The statuses with which a web page is given back. With any other, it is an error. */
  readonly toleratesPage?: (status: number) => boolean;
}

export type Send = (request: ProviderRequest) => Promise<HttpReply>;

export interface ExchangeOptions {
  readonly timeoutSeconds: number;
  /** Accept any server certificate. */
  readonly insecure?: boolean;
}

/** Runs `attempt` under one deadline for all the requests that it sends. After a 429 it waits, and starts again. */
export type Exchange = <T>(options: ExchangeOptions, attempt: (send: Send) => Promise<T>) => Promise<T>;

/** What the requests of one measurement share. */
interface ExchangeScope {
  readonly signal: AbortSignal;
  readonly markSecret: (secret: string) => unknown;
  /** Resolves when the namespace may hold another large reply. */
  readonly beforeLargeReply: () => Promise<unknown>;
}

export const JSON_CONTENT = { "content-type": "application/json" };
export const MAX_REPLY_BYTES = 4 * 1024 * 1024;
export const MAX_TIMEOUT_SECONDS = 600;

/** Masking costs many times the size of the credentials. */
const MAX_CREDENTIALS_KIB = 64;
const RATE_LIMIT_MINUTES = 5;
const RATE_LIMIT_POLICY: RetryPolicy = {
  isRetryable: isRateLimited,
  backoff: (state) => Math.max(state.retryAfterMs ?? state.elapsedMs, 1000),
  maxElapsedMs: RATE_LIMIT_MINUTES * 60_000,
};

/** A rate limit says nothing about the release, so it becomes an Error only once it has lasted for minutes. */
export function retryWhileRateLimited<T>(signal: AbortSignal, attempt: () => Promise<T>): Promise<T> {
  return retry(attempt, RATE_LIMIT_POLICY, signal).catch((cause: unknown) => {
    if (!isRateLimited(cause)) throw cause;
    throw new Error(`rate limited for more than ${RATE_LIMIT_MINUTES} minutes`, { cause });
  });
}

/** An error from a worker has lost its class. */
function isRateLimited(error: unknown): boolean {
  return error instanceof Error && error.name === "RateLimitedError";
}

export function exchangeIn(scope: ExchangeScope): Exchange {
  return (options, attempt) =>
    retryWhileRateLimited(scope.signal, () => attemptOnce(scope, options, attempt));
}

async function attemptOnce<T>(
  scope: ExchangeScope,
  { timeoutSeconds, insecure = false }: ExchangeOptions,
  attempt: (send: Send) => Promise<T>,
): Promise<T> {
  const timeoutMs = Math.min(timeoutSeconds, MAX_TIMEOUT_SECONDS) * 1000;
  const { signal, abort } = childSignal(scope.signal);
  let isWaitingForRoom = false;
  const deadline = setTimeout(() => {
    if (!isWaitingForRoom) abort(new Error(`no answer within ${timeoutMs} ms`));
  }, timeoutMs);

  /** This wait is not the server's fault, so the deadline starts again after it. */
  async function beforeLargeReply(): Promise<void> {
    isWaitingForRoom = true;
    await scope.beforeLargeReply();
    isWaitingForRoom = false;
    if (!signal.aborted) deadline.refresh();
  }

  async function sendOne(request: ProviderRequest): Promise<HttpReply> {
    const options = { insecure, maxBytes: MAX_REPLY_BYTES, beforeLargeReply, signal };
    for (const credentials of credentialsOf(request)) scope.markSecret(credentials);
    const reply = await send(request, options).catch((cause: unknown) => {
      // Quotes the URL as it was written, since the masker might miss a secret in a normalised one.
      throw new Error(`${request.method} "${request.url}": ${messageOf(cause)}`, { cause });
    });
    const { status, ok, headers, bytes } = reply;
    if (status === 429) throw new RateLimitedError("rate limited", retryAfterMs(headers, Date.now()));
    const pageError = webPageError(reply);
    if (pageError !== undefined && !request.toleratesPage?.(status)) throw new Error(pageError);
    return { status, ok, bytes, pageError };
  }

  try {
    return await attempt(sendOne);
  } finally {
    clearTimeout(deadline);
    abort();
  }
}

/** Basic credentials and OAuth2 tokens are made from secrets, and a server may repeat them. */
function credentialsOf({ url, headers }: HttpRequest): string[] {
  const parsed = URL.parse(url);
  const { authorization = [] } = { ...(parsed && credentialsIn(parsed)), ...headers };
  const credentials = [authorization].flat().map((value) => value.slice(value.indexOf(" ") + 1));
  if (credentials.some(({ length }) => length > MAX_CREDENTIALS_KIB * 1024))
    throw new Error(`the credentials of the request are larger than ${MAX_CREDENTIALS_KIB} KiB`);
  return credentials;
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
