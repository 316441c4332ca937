import { abortable, childSignal, messageOf } from "@slipway/async";
import { type Dispatcher, request as dispatch } from "undici";
import { defaultGuard } from "./address-guard.ts";
import { credentialsIn } from "./authorization.ts";
import { type ConnectOptions, dispatcherFor, proxyDispatcher } from "./dispatchers.ts";
import { SendError, toSendError } from "./send-error.ts";

export interface HttpRequest {
  readonly method: string;
  readonly url: string;
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly body?: string | undefined;
  /** For a request whose body holds credentials, which a redirect could carry elsewhere. */
  readonly refuseRedirects?: boolean;
}

export interface HttpReply {
  readonly status: number;
  readonly ok: boolean;
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body: string;
  /** The method that was answered: most redirects turn a request into a GET. */
  readonly method: string;
}

export interface SendOptions
  extends Pick<ConnectOptions, "insecure">, Partial<Pick<ConnectOptions, "guard">> {
  readonly maxBytes: number;
  /** Covers every redirect and the reading of the reply. */
  readonly timeoutMs?: number;
  /** In place of the environment's. */
  readonly proxy?: string | undefined;
  readonly signal: AbortSignal;
}

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
/** Any other header may be a credential: API keys go by many names. */
const HARMLESS_HEADERS = new Set(["accept", "content-type", "user-agent"]);

/** Follows redirects, and gives the reply whatever its status. Throws only `SendError`. */
export async function send(request: HttpRequest, given: SendOptions): Promise<HttpReply> {
  const options = { guard: defaultGuard(), ...given };
  const { signal, abort } = childSignal(options.signal, options.timeoutMs);
  let proxy: Dispatcher | undefined;
  try {
    if (options.proxy !== undefined) proxy = proxyDispatcher(options.proxy, options);
    // undici notices an abort only once it is connected.
    return await abortable(follow(request, { ...options, signal }, proxy), signal);
  } catch (error) {
    throw signal.aborted ? new SendError(messageOf(signal.reason), { passing: true }) : toSendError(error);
  } finally {
    abort();
    await proxy?.destroy();
  }
}

async function follow(
  first: HttpRequest,
  options: SendOptions & ConnectOptions,
  proxy?: Dispatcher,
): Promise<HttpReply> {
  let request = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const { method } = request;
    const url = new URL(request.url);
    const {
      statusCode: status,
      headers,
      body,
    } = await dispatch(url, {
      method,
      headers: { "user-agent": "slipway", ...credentialsIn(url), ...request.headers },
      body: request.body ?? null,
      dispatcher: await dispatcherFor(url, options, proxy),
      signal: options.signal,
    });
    const { location } = headers;
    if (!REDIRECTS.has(status) || typeof location !== "string" || request.refuseRedirects) {
      const ok = status >= 200 && status < 300;
      return { status, ok, headers, method, body: await readBounded(body, options.maxBytes) };
    }
    await body.dump();
    request = redirected(request, status, new URL(location, url));
  }
  throw new SendError(`stopped after ${MAX_REDIRECTS} redirects`);
}

function redirected({ method, url, headers, body }: HttpRequest, status: number, target: URL): HttpRequest {
  const sameOrigin = target.origin === new URL(url).origin;
  const kept = Object.entries(headers).filter(([name]) => sameOrigin || HARMLESS_HEADERS.has(name));
  const next = { url: target.href, headers: Object.fromEntries(kept) };
  return status === 307 || status === 308 ? { ...next, method, body } : { ...next, method: "GET" };
}

async function readBounded(body: AsyncIterable<Buffer>, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxBytes) throw new SendError(`the reply is larger than ${maxBytes / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
