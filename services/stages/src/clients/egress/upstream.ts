// The operator's own proxy, read from the environment as git and helm would read it.
import { BlockList, isIP } from "node:net";
import { isLoopbackUrl, portOf } from "@slipway/http";

/** The proxy that a request to `target` must go through, if any. */
export function upstreamFor(target: URL, env = process.env): URL | undefined {
  const exceptions = variable("no_proxy", env)
    .toLowerCase()
    .split(/[\s,]+/);
  if (isLoopbackUrl(target) || exceptions.some((entry) => covers(entry, target))) return undefined;
  return proxyFor(target.protocol, env);
}

/** False for a SOCKS proxy, which only the programs themselves can speak to. */
export function canChainToUpstream(env = process.env): boolean {
  return ["http:", "https:"].every((scheme) => /^https?:$/.test(proxyFor(scheme, env)?.protocol ?? scheme));
}

export function bareHost({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, "");
}

function proxyFor(scheme: string, env: NodeJS.ProcessEnv): URL | undefined {
  const name = scheme.replace(":", "_proxy");
  const value = variable(name, env);
  if (value === "") return undefined;
  const url = URL.parse(value.includes("://") ? value : `http://${value}`);
  // It is not quoted, since it may hold a password.
  if (url === null) throw new Error(`${name.toUpperCase()} is not a URL`);
  return url;
}

function variable(name: string, env: NodeJS.ProcessEnv): string {
  return (env[name] || env[name.toUpperCase()] || "").trim();
}

/** An entry is `*`, a range of addresses, or a host or domain with an optional port. */
function covers(entry: string, target: URL): boolean {
  const host = bareHost(target);
  if (entry === "*" || entry === host) return true;
  if (entry.includes("/")) return isInRange(host, entry);
  const [, domain, port] = /^(?:\*?\.)?(.+?)(?::(\d+))?$/.exec(entry) ?? [];
  if (domain === undefined || (port !== undefined && Number(port) !== portOf(target))) return false;
  return `.${target.hostname}`.endsWith(`.${domain}`);
}

function isInRange(host: string, range: string): boolean {
  const [base = "", bits = ""] = range.split("/");
  const version = isIP(base);
  if (version === 0 || version !== isIP(host) || !/^\d+$/.test(bits)) return false;
  if (Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const addresses = new BlockList();
  addresses.addSubnet(base, Number(bits), family);
  return addresses.check(host, family);
}
