import { patch } from "@slipway/cluster/writes";
import { mergePatch, sameJson } from "@slipway/kube";
import { keyOf, type Kind, type ManagedRoute, namespaceOf } from "@slipway/resources";
import { allVerified, type RouterPlan, type Split } from "../router.ts";
import { managedRouteError, requireCarried } from "../shared/managed-route.ts";
import { additionsOf, withEntry } from "./additions.ts";
import { Backends, type ExperimentBackend } from "./backends.ts";
import { type GatewayRoute, HTTPRoute, type RouteRule } from "./kinds.ts";
import { managedAmong, withManagedRules } from "./managed-rules.ts";
import { anyRequest, type Rival } from "./matches.ts";
import { type Label, settingError } from "./settings.ts";
import { isAccepted, rejectionMessage } from "./verify.ts";

export interface ObservedRoute {
  readonly kind: Kind<GatewayRoute>;
  readonly route: GatewayRoute;
  /** The setting that picked it. */
  readonly field: string;
  readonly takesManagedRoutes: boolean;
  /** What the classes of all its Gateways support. Read only when a mirror is wanted. */
  readonly features: readonly string[];
  /** The matches of other routes on its hostnames. Read only when a header or mirror rule is wanted. */
  readonly neighbours: readonly Rival[];
}

export interface Observed {
  readonly routes: readonly ObservedRoute[];
  readonly experiments: readonly ExperimentBackend[];
  readonly label: Label | undefined;
}

export function planGateway(split: Split, observed: Observed): RouterPlan {
  const uncarried = split.managedRoutes.find(
    (managed) => !observed.routes.some((to) => carries(to, managed)),
  );
  if (uncarried) {
    const fields = "setHeaderRoute" in uncarried ? "httpRoute or grpcRoute" : "httpRoute";
    throw managedRouteError(uncarried, `needs a route named by ${fields}, or listed with useHeaderRoutes`);
  }
  const plans = observed.routes.map((route) => planOne(split, route, observed));
  requireCarried(
    split.managedRoutes,
    plans.flatMap(({ carried }) => carried),
  );

  return {
    changes: plans.flatMap(({ changes }) => changes),
    verified: allVerified(plans.map(({ verified }) => verified)),
    pending: plans.find(({ pending }) => pending)?.pending,
  };
}

function carries({ kind, takesManagedRoutes }: ObservedRoute, managed: ManagedRoute): boolean {
  return takesManagedRoutes && ("setHeaderRoute" in managed || kind === HTTPRoute);
}

function planOne(
  split: Split,
  observed: ObservedRoute,
  { experiments, label }: Observed,
): RouterPlan & { readonly carried: readonly string[] } {
  const { kind, route, field } = observed;
  const { metadata, spec } = route;
  const rollout = keyOf({ namespace: split.namespace, name: split.owner.name });
  const before = additionsOf(metadata)[rollout];
  const backends = new Backends(split, route);

  const declared = (split.routing.managedRoutes ?? []).map(({ name }) => name);
  const { rules: stored = [] } = spec;
  const found = managedAmong(stored, backends, declared, before?.rules ?? []);
  const users = stored.filter((rule) => !found.has(rule));
  if (!users.some((rule) => backends.canaryIn(rule))) {
    const services = `"${split.stable.serviceName}" and "${split.canary.serviceName}"`;
    const detail = `no rule refers to both of the Services ${services} of namespace "${split.namespace}"`;
    throw settingError(
      field,
      metadata.name,
      `backendRef was not found in ${field.replace(/Route.*/, "Route")}: ${detail}`,
    );
  }

  const wanted = split.managedRoutes.filter((managed) => carries(observed, managed));
  const weighted = users.map((rule) => backends.weighted(rule, experiments, before?.backends ?? []));
  for (const managed of wanted) {
    requireFeatures(managed, observed);
    if (namespaceOf(route) !== split.namespace) requireNoOtherTenant(managed, weighted, backends);
  }
  const { rules, added, carried } = withManagedRules(
    weighted,
    wanted,
    backends,
    anyRequest(kind),
    observed.neighbours,
  );

  const isInProgress = split.canary.weight > 0 || experiments.length > 0 || added.length > 0;
  const additions = {
    sides: { stable: split.stable.serviceName, canary: split.canary.serviceName, weight: split.maxWeight },
    backends: experiments.map(({ name }) => name),
    rules: added.map(({ name, matches }) => ({ name, matches })),
  };
  const { labels = {}, annotations = {} } = metadata;
  const metadataPatch = mergePatch(
    { labels, annotations },
    withEntry(metadata, rollout, isInProgress ? additions : undefined, label),
  );
  // The position of our rules among those that other Rollouts added is ignored. Otherwise two Rollouts that share a
  // route would keep moving their rules to the end.
  const theirs = Object.entries(additionsOf(metadata)).flatMap(([key, entry]) =>
    key === rollout ? [] : entry.rules,
  );
  const counts = (rule: RouteRule): boolean =>
    rule.backendRefs?.some((ref) => backends.isOwn(ref)) === true ||
    !theirs.some(({ matches }) => sameJson(matches, rule.matches));
  const isSettled = sameJson(
    stored.map((rule) => found.get(rule) ?? rule).filter(counts),
    rules.filter(counts),
  );
  const change = {
    ...(metadataPatch && { metadata: metadataPatch }),
    ...(!isSettled && { spec: { rules } }),
  };
  const verified = isAccepted(route, isInProgress);
  return {
    changes: Object.keys(change).length === 0 ? [] : [{ write: patch(kind, route, change) }],
    verified,
    pending: verified === false ? { object: route, message: rejectionMessage(route) } : undefined,
    carried,
  };
}

/** A gateway may accept a filter that it does not implement, and then fail every request. */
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
  throw managedRouteError(managed, `${detail} in status.supportedFeatures`);
}

/** The most specific rule wins, so an added one could draw requests away from another tenant's. */
function requireNoOtherTenant(managed: ManagedRoute, rules: readonly RouteRule[], backends: Backends): void {
  const refs = rules.flatMap(({ backendRefs = [] }) => backendRefs);
  if (refs.some((ref) => backends.serviceOf(ref) === undefined))
    throw managedRouteError(
      managed,
      "a route in another namespace must have no backends outside the Rollout's",
    );
}
