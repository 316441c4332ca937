import { patch } from "@slipway/cluster/writes";
import { mergePatch, sameJson } from "@slipway/kube";
import {
  type GatewayRoute,
  HTTPRoute,
  keyOf,
  type Kind,
  type ManagedRoute,
  namespaceOf,
  type RouteRule,
} from "@slipway/resources";
import { allVerified, type RouterPlan, type Split } from "../../router.ts";
import { Backends, type Extra } from "./backends.ts";
import { ledgerOf, withEntry } from "./ledger.ts";
import { managedAmong, withManagedRules } from "./managed-rules.ts";
import { anyRequest, nameOf, refusal } from "./matches.ts";
import { fault, type Label } from "./settings.ts";
import { isAccepted, objectionTo } from "./verify.ts";

export interface ObservedRoute {
  readonly kind: Kind<GatewayRoute>;
  readonly route: GatewayRoute;
  /** The setting that picked it. */
  readonly field: string;
  readonly takesManagedRoutes: boolean;
  /** What the classes of all its Gateways support. Read only when a mirror is wanted. */
  readonly features: readonly string[];
}

export interface Observed {
  readonly routes: readonly ObservedRoute[];
  readonly extras: readonly Extra[];
  readonly label: Label | undefined;
}

export function planGateway(split: Split, observed: Observed): RouterPlan {
  const stranded = split.managedRoutes.find((managed) => !observed.routes.some((to) => carries(to, managed)));
  if (stranded) {
    const fields = "setHeaderRoute" in stranded ? "httpRoute or grpcRoute" : "httpRoute";
    throw refusal(stranded, `needs a route named by ${fields}, or listed with useHeaderRoutes`);
  }
  const plans = observed.routes.map((route) => planOne(split, route, observed));
  const idle = split.managedRoutes.find(
    (managed) => !plans.some(({ added }) => added.includes(nameOf(managed))),
  );
  if (idle) throw refusal(idle, "matches none of the requests that the routes send to the Rollout");

  return {
    changes: plans.flatMap(({ changes }) => changes),
    verified: allVerified(plans.map(({ verified }) => verified)),
    lag: plans.find(({ lag }) => lag)?.lag,
  };
}

function carries({ kind, takesManagedRoutes }: ObservedRoute, managed: ManagedRoute): boolean {
  return takesManagedRoutes && ("setHeaderRoute" in managed || kind === HTTPRoute);
}

function planOne(
  split: Split,
  observed: ObservedRoute,
  { extras, label }: Observed,
): RouterPlan & { readonly added: readonly string[] } {
  const { kind, route, field } = observed;
  const { metadata, spec } = route;
  const rollout = keyOf({ namespace: split.namespace, name: split.owner.name });
  const before = ledgerOf(metadata)[rollout];
  const backends = new Backends(split, route);

  const declared = (split.routing.managedRoutes ?? []).map(({ name }) => name);
  const { rules: stored = [] } = spec;
  const found = managedAmong(stored, backends, declared, before?.rules ?? []);
  const users = stored.filter((rule) => !found.has(rule));
  if (!users.some((rule) => backends.canaryIn(rule))) {
    const services = `"${split.stable.serviceName}" and "${split.canary.serviceName}"`;
    const detail = `no rule refers to both of the Services ${services} of namespace "${split.namespace}"`;
    throw fault(
      field,
      metadata.name,
      `backendRef was not found in ${field.replace(/Route.*/, "Route")}: ${detail}`,
    );
  }

  const wanted = split.managedRoutes.filter((managed) => carries(observed, managed));
  const weighted = users.map((rule) => backends.weighted(rule, extras, before?.backends ?? []));
  for (const managed of wanted) {
    requireFeatures(managed, observed);
    if (namespaceOf(route) !== split.namespace) requireSoleTenant(managed, weighted, backends);
  }
  const { rules, added } = withManagedRules(weighted, wanted, backends, anyRequest(kind));

  const isInProgress = split.canary.weight > 0 || extras.length > 0 || added.length > 0;
  const additions = {
    backends: extras.map(({ name }) => name),
    rules: added.map(({ name, matches }) => ({ name, matches })),
  };
  const { labels = {}, annotations = {} } = metadata;
  const marks = mergePatch(
    { labels, annotations },
    withEntry(metadata, rollout, isInProgress ? additions : undefined, label),
  );
  // Their place among others' rules is not compared, or Rollouts that share a route would vie for its end for ever.
  const isSettled = sameJson(
    stored.flatMap((rule) => found.get(rule) ?? (backends.canaryIn(rule) ? rule : [])),
    rules.filter((rule) => added.some((each) => each === rule) || backends.canaryIn(rule)),
  );
  const change = { ...(marks && { metadata: marks }), ...(!isSettled && { spec: { rules } }) };
  const verified = isAccepted(route, isInProgress);
  return {
    changes: Object.keys(change).length === 0 ? [] : [{ write: patch(kind, route, change) }],
    verified,
    lag: verified === false ? { object: route, message: objectionTo(route) } : undefined,
    added: added.map(({ name }) => name),
  };
}

/** A gateway may accept a filter that it lacks, and then fail every request. */
function requireFeatures(managed: ManagedRoute, { route, features }: ObservedRoute): void {
  if (!("setMirrorRoute" in managed)) return;
  const { percentage = 100 } = managed.setMirrorRoute;
  const needed = [
    "HTTPRouteRequestMirror",
    ...(percentage < 100 ? ["HTTPRouteRequestPercentageMirror"] : []),
  ];
  const lacking = needed.find((feature) => !features.includes(feature));
  if (lacking === undefined) return;
  const detail = `every parent of HTTPRoute "${route.metadata.name}" must be a Gateway whose class lists ${lacking}`;
  throw refusal(managed, `${detail} in status.supportedFeatures`);
}

/** The most specific rule wins, so an added one could draw requests away from another tenant's. */
function requireSoleTenant(managed: ManagedRoute, rules: readonly RouteRule[], backends: Backends): void {
  const refs = rules.flatMap(({ backendRefs = [] }) => backendRefs);
  if (refs.some((ref) => backends.serviceOf(ref) === undefined))
    throw refusal(managed, "a route in another namespace must have no backends outside the Rollout's");
}
