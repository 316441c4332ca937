import { byAge, keyOf, namespaceOf } from "@slipway/resources";
import type { GatewayRoute } from "./kinds.ts";
import type { Rival } from "./matches.ts";

/** A gateway ranks together the rules of all routes that have the same hostname. The older route wins a tie. */
export function rivalsAmong(all: readonly GatewayRoute[], own: GatewayRoute): Rival[] {
  return all
    .filter((other) => keyOf(other.metadata) !== keyOf(own.metadata) && competes(other, own))
    .flatMap((other) =>
      (other.spec.rules ?? [])
        .flatMap(({ matches }) => (matches?.length ? matches : [{}]))
        .map((match) => ({
          match,
          position: byAge(other, own) < 0 ? -Infinity : Infinity,
          source: `route "${keyOf(other.metadata)}"`,
        })),
    );
}

function competes(other: GatewayRoute, own: GatewayRoute): boolean {
  const hostsOf = ({ spec }: GatewayRoute): readonly string[] =>
    spec.hostnames?.length ? spec.hostnames : [""];
  const sharesListener = parentsOf(own).some((ours) =>
    parentsOf(other).some(
      ({ key, sectionName, port }) =>
        key === ours.key && mayBeSame(sectionName, ours.sectionName) && mayBeSame(port, ours.port),
    ),
  );
  // A tenant whom no gateway admits must not be able to block a step.
  const counts =
    namespaceOf(other) === namespaceOf(own) ||
    (other.status?.parents ?? []).some(({ conditions = [] }) =>
      conditions.some(({ type, status }) => type === "Accepted" && status === "True"),
    );
  return counts && sharesListener && hostsOf(other).some((host) => hostsOf(own).includes(host));
}

function parentsOf(route: GatewayRoute): { key: string; sectionName?: string; port?: number }[] {
  return (route.spec.parentRefs ?? []).map(
    ({ kind = "Gateway", namespace = namespaceOf(route), name, ...rest }) => ({
      ...rest,
      key: [kind, namespace, name].join("/"),
    }),
  );
}

function mayBeSame<T>(a: T | undefined, b: T | undefined): boolean {
  return a === undefined || b === undefined || a === b;
}
