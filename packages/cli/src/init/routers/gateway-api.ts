import {
  type BackendRef,
  GATEWAY_API_PLUGIN,
  type GatewayRoute,
  GRPCRoute,
  HTTPRoute,
} from "@slipway/routers";
import { changed, type Document } from "../document.ts";
import { allOf, BackendTLSPolicy } from "../kinds.ts";
import { isOwnNamespace, type Routing, type Split, titleOf } from "./routing.ts";

const KINDS = [
  { kind: HTTPRoute, setting: "httpRoute" },
  { kind: GRPCRoute, setting: "grpcRoute" },
];

export function gatewayRouting(split: Split): Routing {
  const routes = KINDS.flatMap(({ kind }) => allOf(kind, split.neighbours));
  const rulesOf = ({ spec }: GatewayRoute): (readonly BackendRef[])[] =>
    (spec.rules ?? [])
      .map(({ backendRefs = [] }) => backendRefs)
      .filter((refs) => refs.some((ref) => isStable(ref, split)));
  const carriers = routes.filter((route) => rulesOf(route).some(isAlone));

  const settings = KINDS.flatMap(({ kind, setting }): [string, unknown][] => {
    const names = allOf(kind, carriers).map(({ metadata }) => metadata.name);
    if (names.length > 1) return [[`${setting}s`, names.map((name) => ({ name }))]];
    return names.map((name) => [setting, name]);
  });
  return {
    settings:
      carriers.length > 0 ? { plugins: { [GATEWAY_API_PLUGIN]: Object.fromEntries(settings) } } : undefined,
    documents:
      carriers.length > 0
        ? [...tlsPolicies(split), ...carriers.map((route) => withCanary(route, split))]
        : [],
    carriers: carriers.map(titleOf),
    unweighted: routes
      .filter((route) => !rulesOf(route).every(isAlone))
      .map((route) => `a rule of ${titleOf(route)} (it already splits requests)`),
  };
}

function isStable({ group = "", kind = "Service", namespace, name }: BackendRef, split: Split): boolean {
  return (
    group === "" &&
    kind === "Service" &&
    name === split.stable.metadata.name &&
    isOwnNamespace(namespace, split)
  );
}

/** Without this, a gateway would send the canary's requests as plain text to a port that expects TLS. */
function tlsPolicies(split: Split): Document[] {
  return allOf(BackendTLSPolicy, split.neighbours).flatMap((policy) => {
    const { targetRefs = [] } = policy.spec;
    const added = targetRefs
      .filter((ref) => isStable(ref, split))
      .map((ref) => ({ ...ref, name: split.canary }));
    const spec = { ...policy.spec, targetRefs: [...targetRefs, ...added] };
    return added.length > 0 ? [changed(policy, spec, "covers the canary Service too.")] : [];
  });
}

/** Slipway's weights add up to 100, which would change the share of any other backend, or end a weight of 0. */
function isAlone(refs: readonly BackendRef[]): boolean {
  return refs.length === 1 && refs[0]?.weight !== 0;
}

function withCanary(route: GatewayRoute, split: Split): Document {
  const rules = route.spec.rules?.map((rule) => {
    const { backendRefs = [] } = rule;
    const [stable] = backendRefs;
    if (!stable || !isAlone(backendRefs) || !isStable(stable, split)) return rule;
    return {
      ...rule,
      backendRefs: [
        { ...stable, weight: 100 },
        { ...stable, name: split.canary, weight: 0 },
      ],
    };
  });
  return changed(
    route,
    { ...route.spec, rules },
    "the canary Service is a second backend, whose weight Slipway sets.",
  );
}
