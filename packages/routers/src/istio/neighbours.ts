// The other VirtualServices that decide which requests reach a route.
import { keyOf, namespaceOf } from "@slipway/resources";
import type { IstioHttpMatch, IstioHttpRoute, VirtualService } from "./kinds.ts";

export interface Neighbours {
  /** The routes that delegate to the VirtualService. Its routes inherit the path and rewrite that they do not set. */
  readonly roots: readonly IstioHttpRoute[];
  /** What other VirtualServices match on the same host of a gateway. Istio tries these before any catch-all route. */
  readonly merged: readonly IstioHttpMatch[];
}

export function neighboursOf(own: VirtualService, all: readonly VirtualService[]): Neighbours {
  const key = keyOf(own.metadata);
  const others = all
    .filter(({ metadata }) => keyOf(metadata) !== key)
    .toSorted((a, b) => keyOf(a.metadata).localeCompare(keyOf(b.metadata)));
  const entrances = entrancesOf(own);
  return {
    roots: others.flatMap((other) =>
      (other.spec?.http ?? []).filter(
        ({ delegate }) => delegate && keyOf({ namespace: namespaceOf(other), ...delegate }) === key,
      ),
    ),
    merged: others
      .filter((other) => entrancesOf(other).some((entrance) => entrances.includes(entrance)))
      .flatMap(({ spec }) => spec?.http ?? [])
      .flatMap(({ match = [] }) => match.filter((each) => !isCatchAll(each))),
  };
}

/** Ports, gateways and sources do not count: Istio applies those when it chooses a proxy's routes. */
export function isCatchAll(match: IstioHttpMatch): boolean {
  const { uri, method, scheme, authority, headers, withoutHeaders, queryParams } = match;
  const conditions = { ...method, ...scheme, ...authority, ...headers, ...withoutHeaders, ...queryParams };
  return Object.keys(conditions).length === 0 && (!uri || uri.prefix === "/" || uri.regex === ".*");
}

/** Each pair of a gateway and a host. Sidecars do not merge VirtualServices. */
function entrancesOf(virtualService: VirtualService): string[] {
  const { gateways = [], hosts = [] } = virtualService.spec ?? {};
  return gateways
    .filter((gateway) => gateway !== "mesh")
    .map((gateway) => (gateway.includes("/") ? gateway : `${namespaceOf(virtualService)}/${gateway}`))
    .flatMap((gateway) => hosts.map((host) => `${gateway} ${host}`));
}
