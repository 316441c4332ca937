import { basicAuthorization, credentialsIn } from "@slipway/http";
import type { Finding, Path, PrometheusMetric, StringMap } from "@slipway/resources";
import { checkedAddress, lintAddress } from "./address.ts";
import { isWorkspace, signed } from "./aws.ts";
import { type Exchange, headersOf, type Send } from "./http.ts";
import { oauth2Headers } from "./oauth2.ts";
import type { ProviderContext } from "./provider.ts";
import type { HttpReply } from "./reply.ts";

export type ServerSettings = Omit<PrometheusMetric, "query" | "rangeQuery">;

export interface Query {
  readonly api: "query" | "query_range";
  readonly parameters: StringMap;
}

const DEFAULT_TIMEOUT_SECONDS = 30;
const ADDRESS_VARIABLE = "ARGO_ROLLOUTS_PROMETHEUS_ADDRESS";

export async function queryPrometheus(
  config: ServerSettings,
  { api, parameters }: Query,
  context: Pick<ProviderContext, "env" | "markSecret">,
  exchange: Exchange,
): Promise<HttpReply> {
  const { timeout = 0, insecure = false, authentication = {} } = config;
  if (timeout < 0) throw new Error("prometheus timeout should not be negative");
  const { address, credentials } = serverOf(config, context.env);
  const headers = { ...credentials, ...headersOf(config.headers), ...basicCredentials(authentication) };
  // Argo Rollouts stores an empty object for each kind of authentication that is not in use.
  const isSigned =
    Object.values(authentication.sigv4 ?? {}).some(Boolean) && address.includes("aps-workspaces");
  if (isSigned && !isWorkspace(new URL(address), context.env))
    throw new Error("sigv4 signs only for an https address of Amazon Managed Service for Prometheus");

  return exchange({ timeoutSeconds: timeout || DEFAULT_TIMEOUT_SECONDS, insecure }, async (send) =>
    queryWithoutPartialResponse(
      endpoint(address, api),
      parameters,
      { ...headers, ...(await oauth2Headers(authentication.oauth2, send)) },
      isSigned ? signed(send, { ...authentication.sigv4, service: "aps" }, context) : send,
    ),
  );
}

function serverOf(
  { address }: ServerSettings,
  env: ProviderContext["env"],
): { address: string; credentials: StringMap } {
  if (address) return { address: checkedAddress("prometheus address", address), credentials: {} };
  const fallback = env[ADDRESS_VARIABLE];
  if (!fallback) throw new Error("prometheus address is not configured");
  // Error messages quote the address, so the operator's password is moved out of it, into a header.
  const url = new URL(checkedAddress(ADDRESS_VARIABLE, fallback));
  return { address: url.origin + url.pathname + url.search, credentials: credentialsIn(url) };
}

export function* lintServer(
  { address, authentication }: ServerSettings,
  at: (...path: Path) => string,
): Generator<Finding> {
  yield* lintAddress(at("address"), address);
  yield* lintAddress(at("authentication", "oauth2", "tokenUrl"), authentication?.oauth2?.tokenUrl);
}

/** Keeps the address's own path and parameters, by which gateways tell their tenants apart. */
function endpoint(address: string, name: string): string {
  const pathEnd = address.includes("?") ? address.indexOf("?") : address.length;
  const base = address.slice(0, pathEnd);
  return `${base}${base.endsWith("/") ? "" : "/"}api/v1/${name}${address.slice(pathEnd)}`;
}

function basicCredentials({ basicAuth = {} }: NonNullable<ServerSettings["authentication"]>): StringMap {
  const { username, password } = basicAuth;
  if (username && password) return { authorization: basicAuthorization(username, password) };
  if (!username && !password) return {};
  const missing = username ? "password" : "username";
  throw new Error(`missing mandatory parameter in metric for basic auth setup: ${missing}`);
}

/** By default Thanos answers with whatever stores it can reach. Most other servers ignore the parameter. */
async function queryWithoutPartialResponse(
  url: string,
  parameters: StringMap,
  headers: StringMap,
  send: Send,
): Promise<HttpReply> {
  const reply = await postOrGet(
    url,
    new URLSearchParams({ ...parameters, partial_response: "false" }),
    headers,
    send,
  );
  // Google's Managed Service for Prometheus rejects a parameter that it does not know, and names it.
  const isUnknown = reply.status === 400 && reply.bytes.includes("partial_response");
  return isUnknown ? postOrGet(url, new URLSearchParams(parameters), headers, send) : reply;
}

/** POST has room for long queries; some proxies let only GET through. */
async function postOrGet(
  url: string,
  form: URLSearchParams,
  headers: StringMap,
  send: Send,
): Promise<HttpReply> {
  const reply = await send({
    method: "POST",
    url,
    headers: { ...headers, "content-type": "application/x-www-form-urlencoded" },
    body: form.toString(),
    toleratesPage: refusesPost,
  });
  if (!refusesPost(reply.status)) return reply;
  // A signature covers a space as %20, and not every server takes a plus for one.
  const query = form.toString().replaceAll("+", "%20");
  return send({ method: "GET", url: `${url}${url.includes("?") ? "&" : "?"}${query}`, headers });
}

function refusesPost(status: number): boolean {
  return [403, 405, 501].includes(status);
}
