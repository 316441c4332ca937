import { createWriteStream } from "node:fs";
import { PassThrough, type Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { createGunzip, gunzip } from "node:zlib";
import { abortable, childSignal, messageOf } from "@slipway/async";
import type { Dispatcher } from "undici";
import { defaultGuard } from "./address-guard.ts";
import { credentialsIn } from "./authorization.ts";
import type { ConnectOptions } from "./dispatchers.ts";
import type { ReplyHeaders } from "./rate-limit.ts";
import { resolveLocation } from "./redirect.ts";
import { ReplyTooLargeError, SendError, toSendError } from "./send-error.ts";

/** A function opens a stream, and is called again for each time that the request is sent. */
export type HttpBody = string | Buffer | (() => Readable);

export interface HttpRequest<Body extends HttpBody = string> {
  readonly method: string;
  readonly url: string;
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly body?: Body | undefined;
  /** For a request whose body holds credentials, which a redirect could carry elsewhere. */
  readonly refuseRedirects?: boolean;
}

export interface HttpReply {
  readonly status: number;
  readonly ok: boolean;
  readonly headers: ReplyHeaders;
  readonly bytes: Buffer;
  /** The bytes as UTF-8. */
  readonly body: string;
  /** After any redirects. */
  readonly url: URL;
  readonly isRedirected?: boolean;
  /** The method that was answered: most redirects turn a request into a GET. */
  readonly method: string;
}

export interface SendOptions
  extends Pick<ConnectOptions, "insecure">, Partial<Pick<ConnectOptions, "guard">> {
  readonly maxBytes: number;
  /** 10 by default. */
  readonly maxRedirects?: number;
  /** Covers every redirect and the reading of the reply. */
  readonly timeoutMs?: number;
  /** In place of the environment's. */
  readonly proxy?: string | undefined;
  /** Awaited before a reply grows past 128 KiB in memory, so that the caller can limit how many large ones it holds. */
  readonly beforeLargeReply?: () => Promise<void>;
  /** A file that takes the body of a 2xx reply, whose `bytes` are then empty. The caller removes it after an error. */
  readonly saveTo?: string;
  readonly signal: AbortSignal;
}

const LARGE_REPLY_BYTES = 128 * 1024;
/** For the error that comes in place of a file, and is read into memory. */
const MAX_ERROR_BYTES = 2 * 2 ** 20;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
/** Any other header may be a credential: API keys go by many names. */
const HARMLESS_HEADERS = new Set(["accept", "accept-encoding", "content-type", "user-agent"]);

let client: Promise<typeof import("./dispatchers.ts")> | undefined;

/** undici takes 7 MiB, which a service that sends nothing can do without. */
function loadClient(): NonNullable<typeof client> {
  return (client ??= import("./dispatchers.ts"));
}

/** Follows redirects, and gives the reply whatever its status. Throws only `SendError`. */
export async function send(request: HttpRequest<HttpBody>, given: SendOptions): Promise<HttpReply> {
  const { proxyDispatcher } = await loadClient();
  const options = { guard: defaultGuard(), ...given };
  const { signal, abort } = childSignal(options.signal, options.timeoutMs);
  let proxy: Dispatcher | undefined;
  try {
    if (options.proxy !== undefined) proxy = proxyDispatcher(options.proxy, options);
    // undici notices an abort only once it is connected.
    return await abortable(follow(request, { ...options, signal }, proxy), signal);
  } catch (error) {
    throw signal.aborted
      ? new SendError(messageOf(signal.reason), { isRetryable: true })
      : toSendError(error);
  } finally {
    abort();
    await proxy?.destroy();
  }
}

async function follow(
  first: HttpRequest<HttpBody>,
  options: SendOptions & ConnectOptions,
  proxy?: Dispatcher,
): Promise<HttpReply> {
  const { maxRedirects = 10, saveTo, signal } = options;
  const { dispatch, dispatcherFor } = await loadClient();
  let url = new URL(first.url);
  let request: Hop = { ...first, headers: { ...credentialsIn(url), ...first.headers } };
  url.username = url.password = "";
  for (let redirects = 0; redirects <= maxRedirects; redirects++) {
    const { method, body = null } = request;
    const dispatcher = await dispatcherFor(url, options, proxy);
    const response = await dispatch(url, {
      method,
      headers: { "user-agent": "slipway", ...request.headers },
      body: typeof body === "function" ? body() : body,
      dispatcher,
      signal,
    });
    const { statusCode: status, headers } = response;
    if (!REDIRECTS.has(status) || typeof headers.location !== "string" || first.refuseRedirects) {
      const ok = status >= 200 && status < 300;
      const bytes = await (ok && saveTo ? saveBody(response, saveTo, options) : readBody(response, options));
      return {
        status,
        ok,
        headers,
        method,
        url,
        isRedirected: redirects > 0,
        bytes,
        get body() {
          return bytes.toString();
        },
      };
    }
    await response.body.dump();
    const target = resolveLocation(headers.location, url);
    request = redirected(request, status, target.origin === url.origin);
    url = target;
  }
  throw new SendError(`stopped after ${maxRedirects} redirects`);
}

type Hop = Pick<HttpRequest<HttpBody>, "method" | "headers" | "body">;

function redirected({ method, headers: all, body }: Hop, status: number, isSameOrigin: boolean): Hop {
  const kept = Object.entries(all).filter(([name]) => isSameOrigin || HARMLESS_HEADERS.has(name));
  const headers = Object.fromEntries(kept);
  if (status === 307 || status === 308) return { method, headers, body };
  return { method: method === "HEAD" ? method : "GET", headers };
}

async function saveBody(
  { headers, body }: Dispatcher.ResponseData,
  file: string,
  { maxBytes, signal }: SendOptions,
): Promise<Buffer> {
  const isCompressed = headers["content-encoding"] === "gzip";
  async function* limited(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    if (!isCompressed && Number(headers["content-length"]) > maxBytes) throw new ReplyTooLargeError(maxBytes);
    let size = 0;
    for await (const chunk of chunks) {
      if ((size += chunk.length) > maxBytes) throw new ReplyTooLargeError(maxBytes);
      yield chunk;
    }
  }
  const decoder = isCompressed ? createGunzip() : new PassThrough();
  await pipeline(body, decoder, limited, createWriteStream(file), { signal });
  return Buffer.alloc(0);
}

async function readBody({ headers, body }: Dispatcher.ResponseData, options: SendOptions): Promise<Buffer> {
  const { beforeLargeReply, saveTo } = options;
  const maxBytes = saveTo ? MAX_ERROR_BYTES : options.maxBytes;
  const tooLarge = (): Error => new ReplyTooLargeError(maxBytes);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    if (size <= LARGE_REPLY_BYTES && size + chunk.length > LARGE_REPLY_BYTES) await beforeLargeReply?.();
    size += chunk.length;
    if (size > maxBytes) throw tooLarge();
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  if (size === 0 || headers["content-encoding"] !== "gzip") return bytes;
  if (size <= LARGE_REPLY_BYTES) await beforeLargeReply?.();
  return promisify(gunzip)(bytes, { maxOutputLength: maxBytes }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ERR_BUFFER_TOO_LARGE" ? tooLarge() : error;
  });
}
