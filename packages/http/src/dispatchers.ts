import { Agent, type Dispatcher, EnvHttpProxyAgent, Pool, ProxyAgent } from "undici";
import { type AddressGuard, checkHost, checkLiteralHost, guardedLookup, portOf } from "./address-guard.ts";
import { isLoopbackUrl } from "./redirect.ts";

export { request as dispatch } from "undici";

export interface ConnectOptions {
  /** Accept any server certificate. */
  readonly insecure: boolean;
  readonly guard: AddressGuard;
}

/** undici's own timeouts are off, so that only the caller's deadline applies. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };

const PROXY_VARIABLES = ["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"];

const pools = new Map<AddressGuard, Map<string, Dispatcher>>();

/**
 * The dispatcher for one request. Throws if the guard refuses the address. Without `proxy`, every request but one
 * to loopback goes through the environment's proxy.
 */
export async function dispatcherFor(
  url: URL,
  options: ConnectOptions,
  proxy?: Dispatcher,
): Promise<Dispatcher> {
  const direct = isLoopbackUrl(url);
  checkLiteralHost(url, options.guard);
  // A proxy resolves the name by itself, and may be a sidecar that shares our loopback.
  if (proxy || (!direct && PROXY_VARIABLES.some((name) => process.env[name])))
    await checkHost(url.hostname, portOf(url), options.guard);
  return proxy ?? sharedDispatcher(direct, options);
}

/** One connection pool for each way of connecting. */
function sharedDispatcher(direct: boolean, { insecure, guard }: ConnectOptions): Dispatcher {
  const key = `${direct}/${insecure}`;
  const guarded = pools.get(guard) ?? new Map<string, Dispatcher>();
  const connect = { rejectUnauthorized: !insecure };
  function factory(origin: string | URL, given: Pool.Options): Dispatcher {
    // undici passes a function when it connects to the operator's own proxy, which may be at any address.
    if (typeof given.connect === "function") return new Pool(origin, given);
    const lookup = guardedLookup(guard, portOf(new URL(origin)));
    return new Pool(origin, { ...given, connect: { ...connect, lookup } });
  }
  const settings = { ...NO_TIMEOUTS, connect, factory };
  const dispatcher =
    guarded.get(key) ??
    (direct ? new Agent(settings) : new EnvHttpProxyAgent({ ...settings, proxyTunnel: false }));
  pools.set(guard, guarded.set(key, dispatcher));
  return dispatcher;
}

/** For a proxy that a manifest names. These are not pooled, so the caller destroys it after use. */
export function proxyDispatcher(proxy: string, { insecure, guard }: ConnectOptions): Dispatcher {
  const url = new URL(proxy);
  checkLiteralHost(url, guard);
  const tls = { rejectUnauthorized: !insecure };
  return new ProxyAgent({
    ...NO_TIMEOUTS,
    uri: proxy,
    proxyTunnel: false,
    requestTls: tls,
    proxyTls: { ...tls, lookup: guardedLookup(guard, portOf(url)) },
  });
}
