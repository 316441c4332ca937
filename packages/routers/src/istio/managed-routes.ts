// Header and mirror routes.
import { sameJson } from "@slipway/kube";
import type { ManagedRoute } from "@slipway/resources";
import { managedRouteName } from "../shared/managed-route.ts";
import { backendOf, isOwn, type RouteContext } from "./backends.ts";
import type { IstioDestination, IstioHttpMatch, IstioHttpRoute } from "./kinds.ts";
import type { Neighbours } from "./neighbours.ts";
import { scopesOf } from "./scope.ts";

/**
 * Whether a route is this Rollout's header or mirror route. The name is not enough if another Rollout uses it too, or
 * if the VirtualService is in another namespace. Then the route must also lead to the Rollout's pods.
 */
export function isManaged(
  { name, route = [], mirror, mirrors }: IstioHttpRoute,
  context: RouteContext,
): boolean {
  if (name === undefined || !context.managedNames.includes(name)) return false;
  if (context.namespace === context.split.namespace && !context.othersNames.includes(name)) return true;
  const owned = route.map(({ destination }) => isOwn(destination, context));
  const mirrored = mirror ?? mirrors?.at(-1)?.destination;
  return (
    owned.includes(true) && (!owned.includes(false) || (mirrored !== undefined && isOwn(mirrored, context)))
  );
}

/**
 * Puts narrowed copies directly before each of the `weighted` routes. Istio takes the first route that fits, so a copy
 * gets only requests that its original would have had.
 */
export function withManagedRoutes(
  routes: readonly IstioHttpRoute[],
  weighted: readonly IstioHttpRoute[],
  context: RouteContext,
  neighbours: Neighbours,
): readonly IstioHttpRoute[] {
  // A mirror route answers by the weights, so it would otherwise take requests from a header route behind it.
  const steps = context.split.managedRoutes.toSorted(
    (a, b) => Number("setMirrorRoute" in a) - Number("setMirrorRoute" in b),
  );
  const wanted = routes.flatMap((route) => {
    if (isManaged(route, context)) return [];
    if (!weighted.includes(route)) return [route];
    return [...steps.flatMap((step) => copiesOf(route, step, context, neighbours)), route];
  });
  // Two Rollouts that share a weighted route must not keep taking the place before it from each other.
  const counts = (route: IstioHttpRoute): boolean =>
    !context.othersNames.includes(route.name ?? "") || isManaged(route, context);
  return sameJson(routes.filter(counts), wanted.filter(counts)) ? routes : wanted;
}

function copiesOf(
  base: IstioHttpRoute,
  step: ManagedRoute,
  context: RouteContext,
  neighbours: Neighbours,
): IstioHttpRoute[] {
  const name = managedRouteName(step);
  const canary = backendOf("canary", base.route ?? [], context);
  const copy =
    "setHeaderRoute" in step
      ? { ...base, route: [{ ...canary, weight: 100 }] }
      : mirroring(base, canary.destination, step.setMirrorRoute.percentage ?? 100);
  const refuse = (detail: string): Error =>
    context.configError(`cannot narrow route "${base.name ?? ""}": route "${name}" ${detail}`);
  return scopesOf(base, matchesOf(step), neighbours, refuse).map((scope) => ({ ...copy, name, ...scope }));
}

/** Any one of them is enough. */
function matchesOf(step: ManagedRoute): IstioHttpMatch[] {
  if ("setMirrorRoute" in step)
    return (step.setMirrorRoute.match ?? []).map(({ method, path, headers }) => ({
      method,
      uri: path,
      headers,
    }));
  const { match = [] } = step.setHeaderRoute;
  return match.map(({ headerName, headerValue }) => ({ headers: { [headerName]: headerValue } }));
}

/** A route's own mirrors go on. Istio refuses a route that has both `mirror` and `mirrors`. */
function mirroring(base: IstioHttpRoute, destination: IstioDestination, value: number): IstioHttpRoute {
  const {
    mirror,
    mirrorPercent = 100,
    mirrorPercentage = { value: mirrorPercent },
    mirrors = [],
    ...rest
  } = base;
  const earlier = mirror ? [{ destination: mirror, percentage: mirrorPercentage }] : mirrors;
  return earlier.length === 0
    ? { ...rest, mirror: destination, mirrorPercentage: { value } }
    : { ...rest, mirrors: [...earlier, { destination, percentage: { value } }] };
}
