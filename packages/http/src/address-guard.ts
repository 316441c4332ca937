import type { LookupAddress, LookupOptions } from "node:dns";
import { lookup } from "node:dns/promises";
import { BlockList, isIP, type LookupFunction } from "node:net";
import { isIn, isLoopback, parseLoopbackList } from "./loopback.ts";
import { SendError } from "./send-error.ts";

/** Addresses to which no connection is made. */
export interface AddressGuard {
  /** Completes "the address is …", if it is refused. With no port, only an exception for every port counts. */
  readonly denialReason: (address: string, port: number | undefined) => string | undefined;
  readonly resolve: (hostname: string, options: LookupOptions) => Promise<LookupAddress[]>;
}

const linkLocal = new BlockList();
linkLocal.addSubnet("169.254.0.0", 16, "ipv4");
linkLocal.addSubnet("fe80::", 10, "ipv6");
// The IPv4 range behind NAT64, and the IPv6 addresses of the same services on AWS and Google Cloud.
linkLocal.addSubnet("64:ff9b::a9fe:0", 112, "ipv6");
linkLocal.addSubnet("fd00:ec2::", 64, "ipv6");
linkLocal.addAddress("fd20:ce::254", "ipv6");
// Azure's WireServer and Alibaba Cloud's metadata server hand out credentials too, at addresses outside the range.
linkLocal.addAddress("168.63.129.16", "ipv4");
linkLocal.addAddress("100.100.100.200", "ipv4");

/** What the default guard knows of the network. Tests replace both, so that they need only loopback. */
export const network = {
  isLinkLocal: (address: string): boolean => isIn(linkLocal, address),
  resolve: (hostname: string, options: LookupOptions): Promise<LookupAddress[]> =>
    lookup(hostname, { ...options, all: true }),
};

const UNLISTED = "loopback, and the service's --allow-loopback does not list it";

/** Connections are pooled by guard, so equal settings must give the same one. */
const guards = new Map<string, AddressGuard>();

/**
 * Refuses link-local addresses, where clouds hand out the node's credentials, and loopback, where the service and
 * its sidecars trust their callers. Like the proxy, the exceptions come from the environment.
 */
export function defaultGuard(env = process.env): AddressGuard {
  const allowsLinkLocal = env["SLIPWAY_ALLOW_LINK_LOCAL"] === "true";
  const listed = env["SLIPWAY_ALLOW_LOOPBACK"] ?? "";
  const key = `${allowsLinkLocal} ${listed}`;
  const guard = guards.get(key) ?? guardWith(allowsLinkLocal, listed);
  guards.set(key, guard);
  return guard;
}

function guardWith(allowsLinkLocal: boolean, listed: string): AddressGuard {
  const isListed = parseLoopbackList(listed);
  return {
    denialReason(address, port) {
      if (!allowsLinkLocal && network.isLinkLocal(address)) return "link-local";
      return isLoopback(address) && !isListed(address, port) ? UNLISTED : undefined;
    },
    resolve: (hostname, options) => network.resolve(hostname, options),
  };
}

/** Resolves a host, and throws if any of its addresses is refused. For a client that cannot be given `guardedLookup`. */
export async function checkedAddresses(
  host: string,
  port?: number,
  guard = defaultGuard(),
): Promise<LookupAddress[]> {
  const name = host.replace(/^\[|\]$/g, "");
  const family = isIP(name);
  const addresses = family === 0 ? await guard.resolve(name, {}) : [{ address: name, family }];
  for (const { address } of addresses) check(address, port, guard);
  return addresses;
}

/** For a program or proxy that connects by itself. A name that does not resolve here may still do so there. */
export async function checkHost(host: string, port?: number, guard = defaultGuard()): Promise<void> {
  // curl and many proxies take these names for loopback without asking a resolver.
  if (/(^|\.)localhost\.?$/i.test(host)) check("127.0.0.1", port, guard);
  await checkedAddresses(host, port, guard).catch((error: unknown) => {
    if (error instanceof SendError) throw error;
  });
}

/** A socket does no DNS lookup for an IP address, so `guardedLookup` would not see it. */
export function checkLiteralHost(url: URL, guard: AddressGuard): void {
  const address = url.hostname.replace(/^\[|\]$/g, "");
  if (isIP(address) !== 0) check(address, portOf(url), guard);
}

/** The socket connects to the same addresses that were checked, which prevents DNS rebinding. */
export function guardedLookup(guard: AddressGuard, port: number | undefined): LookupFunction {
  async function resolve(hostname: string, options: LookupOptions): Promise<LookupAddress[]> {
    const addresses = await guard.resolve(hostname, options);
    for (const { address } of addresses) check(address, port, guard);
    return addresses;
  }
  return (hostname, options, callback) => {
    resolve(hostname, options).then(
      (all) => (options.all ? callback(null, all) : callback(null, all[0]?.address ?? "", all[0]?.family)),
      (error: Error) => callback(error, []),
    );
  };
}

const DEFAULT_PORTS: Readonly<Record<string, number>> = { "http:": 80, "https:": 443, "ssh:": 22 };

export function portOf({ port, protocol }: URL): number | undefined {
  return port === "" ? DEFAULT_PORTS[protocol] : Number(port);
}

function check(address: string, port: number | undefined, guard: AddressGuard): void {
  const reason = guard.denialReason(address, port);
  if (reason !== undefined) throw new SendError(`refused to connect: the address is ${reason}`);
}
