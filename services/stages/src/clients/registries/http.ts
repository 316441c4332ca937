import { childSignal, messageOf, sleep } from "@slipway/async";
import { defaultGuard, dispatcherFor, retryAfterMs } from "@slipway/http";
import { fetch } from "undici";
import { isLoopback } from "./repository.ts";

export interface Request {
  readonly method?: "GET" | "HEAD" | "POST";
  /** `authorization` is sent to the URL's own origin, and to no other that it redirects to. */
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly maxBytes: number;
  readonly insecureSkipTLSVerify?: boolean;
  readonly signal: AbortSignal;
}

export interface Reply {
  /** After any redirects. */
  readonly url: URL;
  readonly status: number;
  readonly headers: Pick<Headers, "get">;
  readonly body: Buffer;
}

/** The server asked for a longer wait than is worth spending inside one discovery. */
export class RateLimitedError extends Error {
  override readonly name = "RateLimitedError";
  readonly retryAfterMs: number;

  constructor(url: URL, retryAfterMs: number) {
    super(`${url.host} is rate-limiting requests (429 Too Many Requests)`);
    this.retryAfterMs = retryAfterMs;
  }
}

export const MIB = 2 ** 20;
const TIMEOUT_MS = 60_000;
const MAX_REDIRECTS = 5;
const THROTTLED = { attempts: 3, defaultWaitMs: 1000, maxWaitMs: 5000 };

/** One bounded exchange: follows redirects, and waits out a short rate limit. Any other status is a reply. */
export async function send(url: URL, request: Request): Promise<Reply> {
  for (let attempt = 1; ; attempt++) {
    const reply = await follow(url, request);
    if (reply.status !== 429) return reply;
    const waitMs =
      retryAfterMs(reply.headers.get("retry-after") ?? "", Date.now()) ?? THROTTLED.defaultWaitMs;
    if (attempt === THROTTLED.attempts || waitMs > THROTTLED.maxWaitMs)
      throw new RateLimitedError(url, waitMs);
    await sleep(waitMs, request.signal);
  }
}

async function follow(first: URL, request: Request): Promise<Reply> {
  const { authorization: _, ...anonymous } = request.headers ?? {};
  let url = first;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const reply = await exchange(
      url,
      url.origin === first.origin ? request : { ...request, headers: anonymous },
    );
    const location = reply.headers.get("location");
    if (![301, 302, 303, 307, 308].includes(reply.status) || location === null) return reply;
    url = referredTo(location, url);
  }
  throw new Error(`${first.host} redirected more than ${MAX_REDIRECTS} times`);
}

/** An address that a server gave. It may not leave TLS, or lead from outside to this machine or its cloud's metadata. */
export function referredTo(reference: string, from: URL): URL {
  const url = URL.parse(reference, from.href);
  if (url === null || !["https:", from.protocol].includes(url.protocol) || url.username || url.password)
    throw new Error(`${from.host} referred to an address that is not a plain https:// URL`);
  const isInward = isLoopback(url)
    ? !isLoopback(from)
    : /^(?:169\.254\.[\d.]+$|\[fe[89ab].:)/.test(url.hostname);
  if (isInward) throw new Error(`${from.host} referred to the local address ${url.host}`);
  return url;
}

async function exchange(url: URL, request: Request): Promise<Reply> {
  const { method = "GET", headers, body = null, maxBytes, insecureSkipTLSVerify = false } = request;
  const { signal, abort } = childSignal(request.signal, TIMEOUT_MS);
  try {
    const response = await fetch(url, {
      method,
      headers: { "user-agent": "slipway", ...headers },
      body,
      redirect: "manual",
      dispatcher: await dispatcherFor(url, { insecure: insecureSkipTLSVerify, guard: defaultGuard() }),
      signal,
    });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > maxBytes) throw new Error(`its answer is larger than ${maxBytes / MIB} MiB`);
      chunks.push(chunk);
    }
    return { url, status: response.status, headers: response.headers, body: Buffer.concat(chunks) };
  } catch (error) {
    // fetch says only "fetch failed", and keeps the reason in its cause.
    const { cause = error } = Object(error) as { cause?: unknown };
    throw new Error(`cannot read from ${url.host}: ${messageOf(cause)}`, { cause: error });
  } finally {
    abort();
  }
}

/** Undefined if the body is not JSON. */
export function jsonOf({ body }: Pick<Reply, "body">): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    return undefined;
  }
}
