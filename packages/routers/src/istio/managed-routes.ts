// Header and mirror routes.
import { sameJson } from "@slipway/kube";
import type { ManagedRoute, TextMatch } from "@slipway/resources";
import { withInFront } from "../shared/precedence.ts";
import { backendOf, isOwn, type RouteContext } from "./backends.ts";
import type { IstioHttpMatch, IstioHttpRoute } from "./kinds.ts";

/**
 * Whether a route is this Rollout's header or mirror route. The name is not enough if another Rollout uses it too, or
 * if the VirtualService is in another namespace. Then the route must also lead to the Rollout's pods.
 */
export function isManaged({ name, route = [], mirror }: IstioHttpRoute, context: RouteContext): boolean {
  if (name === undefined || !context.managedNames.includes(name)) return false;
  if (context.namespace === context.split.namespace && !context.othersNames.includes(name)) return true;
  const owned = route.map(({ destination }) => isOwn(destination, context));
  return owned.includes(true) && (!owned.includes(false) || (mirror !== undefined && isOwn(mirror, context)));
}

/** `weighted` are those among `routes` that carry the split. */
export function withManagedRoutes(
  routes: readonly IstioHttpRoute[],
  weighted: readonly IstioHttpRoute[],
  context: RouteContext,
): readonly IstioHttpRoute[] {
  const { managedRoutes, namespace } = context.split;
  if (context.namespace === namespace) {
    const wanted = weighted
      .slice(0, 1)
      .flatMap((base) => managedRoutes.map((step) => routeFor(step, base, context)));
    return withInFront(routes, wanted, {
      isManaged: (route) => isManaged(route, context),
      isWeighted: (route) => weighted.includes(route),
    });
  }
  // Other tenants' routes are here too, so a managed route may take only requests that the weighted one matches.
  return routes.flatMap((route) => {
    if (isManaged(route, context)) return [];
    if (!weighted.includes(route)) return [route];
    return [...managedRoutes.map((step) => confined(routeFor(step, route, context), route, context)), route];
  });
}

function routeFor(step: ManagedRoute, { route = [] }: IstioHttpRoute, context: RouteContext): IstioHttpRoute {
  const { destination } = backendOf("canary", route, context);
  if ("setHeaderRoute" in step) {
    const { name, match = [] } = step.setHeaderRoute;
    return {
      name,
      match: match.map(({ headerName, headerValue }) => ({ headers: { [headerName]: headerValue } })),
      route: [{ destination, weight: 100 }],
    };
  }
  const { name, match = [], percentage = 100 } = step.setMirrorRoute;
  return {
    name,
    match: match.map(({ method, path, headers }) => ({ method, uri: path, headers })),
    route,
    mirror: destination,
    mirrorPercentage: { value: percentage },
  };
}

function confined(managed: IstioHttpRoute, base: IstioHttpRoute, context: RouteContext): IstioHttpRoute {
  const narrowed = (outer: TextMatch | undefined, inner: TextMatch | undefined): TextMatch | undefined => {
    if (outer === undefined || inner === undefined || sameJson(outer, inner)) return inner ?? outer;
    if (isWithin(inner, outer)) return inner;
    if (isWithin(outer, inner)) return outer;
    throw context.configError(
      `is in another namespace, so route "${managed.name}" must stay within ${JSON.stringify(outer)} of route "${base.name ?? ""}"`,
    );
  };
  const both = (outer: IstioHttpMatch, inner: IstioHttpMatch): IstioHttpMatch => {
    const headers = Object.entries(inner.headers ?? {}).map(
      ([name, match]) => [name, narrowed(outer.headers?.[name], match)] as const,
    );
    return {
      ...outer,
      uri: narrowed(outer.uri, inner.uri),
      method: narrowed(outer.method, inner.method),
      headers: headers.length === 0 ? outer.headers : { ...outer.headers, ...Object.fromEntries(headers) },
    };
  };
  const outers = base.match?.length ? base.match : [{}];
  const match = outers.flatMap((outer) => (managed.match ?? []).map((inner) => both(outer, inner)));
  return { ...base, ...managed, match };
}

function isWithin(inner: TextMatch, { prefix }: TextMatch): boolean {
  return prefix !== undefined && (inner.exact ?? inner.prefix)?.startsWith(prefix) === true;
}
