// A managed rule takes only requests that the user's rule would have taken, so its matches narrow that rule's.
import { sameJson } from "@slipway/kube";
import type { Kind, ManagedRoute, TextMatch } from "@slipway/resources";
import { RouterConfigError } from "../router.ts";
import { type HeaderMatch, HTTPRoute, type PathMatch, type RouteMatch } from "./kinds.ts";

const ANY_PATH: PathMatch = { type: "PathPrefix", value: "/" };

/** The default match, exactly as the API server stores it. Any other form would be patched again on every pass. */
export function anyRequest(kind: Kind): RouteMatch {
  return kind === HTTPRoute ? { path: ANY_PATH } : {};
}

export function nameOf(managed: ManagedRoute): string {
  return "setHeaderRoute" in managed ? managed.setHeaderRoute.name : managed.setMirrorRoute.name;
}

export function managedRouteError(managed: ManagedRoute, detail: string): RouterConfigError {
  return new RouterConfigError("managedRoutes", nameOf(managed), detail);
}

/** The requests that fit both one of `bases` and the step. `otherMatches` belong to the route's other rules. */
export function narrowed(
  bases: readonly RouteMatch[],
  managed: ManagedRoute,
  otherMatches: readonly RouteMatch[],
): RouteMatch[] {
  return bases.flatMap((base) =>
    matchesOf(managed).flatMap((wanted) => {
      const match = intersection(base, wanted, managed);
      return match && !otherMatches.some((other) => isOvertaken(other, base, match)) ? [match] : [];
    }),
  );
}

function matchesOf(managed: ManagedRoute): RouteMatch[] {
  if ("setHeaderRoute" in managed) {
    const { match = [] } = managed.setHeaderRoute;
    return [{ headers: match.map(({ headerName, headerValue }) => headerMatch(headerName, headerValue)) }];
  }
  return (managed.setMirrorRoute.match ?? []).map(({ method, path, headers = {} }) => {
    if (method && method.exact === undefined)
      throw managedRouteError(managed, "a method can only be matched by exact");
    return {
      ...(method?.exact && { method: method.exact }),
      ...(path && { path: pathMatch(path) }),
      headers: Object.entries(headers).map(([name, value]) => headerMatch(name, value)),
    };
  });
}

function headerMatch(name: string, { exact, prefix = "", regex }: TextMatch): HeaderMatch {
  if (exact !== undefined) return { type: "Exact", name, value: exact };
  // Some gateways match the whole value, and some search in it. This pattern works in both.
  const value = regex ?? `^${prefix.replaceAll(/[\\.+*?()|[\]{}^$]/g, "\\$&")}.*`;
  return { type: "RegularExpression", name, value };
}

function pathMatch({ exact, prefix = "/", regex }: TextMatch): PathMatch {
  if (exact !== undefined) return { type: "Exact", value: exact };
  return regex === undefined
    ? { type: "PathPrefix", value: prefix }
    : { type: "RegularExpression", value: regex };
}

/** Undefined when no request fits both. */
function intersection(base: RouteMatch, wanted: RouteMatch, managed: ManagedRoute): RouteMatch | undefined {
  if (base.method && wanted.method && base.method !== wanted.method) return undefined;
  const path = wanted.path && narrowerPath(base.path ?? ANY_PATH, wanted.path, managed);
  if (wanted.path && path === undefined) return undefined;

  const headers = [...(base.headers ?? [])];
  for (const header of wanted.headers ?? []) {
    const other = headers.find(({ name }) => name.toLowerCase() === header.name.toLowerCase());
    if (other?.type === "Exact" && header.type === "Exact" && other.value !== header.value) return undefined;
    if (other) throw managedRouteError(managed, `header "${header.name}" would be matched twice in one rule`);
    headers.push(header);
  }
  return {
    ...base,
    ...(wanted.method && { method: wanted.method }),
    ...(path && { path }),
    ...(headers.length > 0 && { headers }),
  };
}

function narrowerPath(base: PathMatch, wanted: PathMatch, managed: ManagedRoute): PathMatch | undefined {
  if (covers(wanted, base)) return base;
  if (covers(base, wanted)) return wanted;
  if ([base, wanted].some(({ type }) => type === "RegularExpression"))
    throw managedRouteError(
      managed,
      `paths "${wanted.value}" and "${base.value}" cannot be combined in one match`,
    );
  return undefined;
}

/** Whether every path that fits `inner` is known to fit `outer`. A prefix matches whole path segments. */
function covers(outer: PathMatch, inner: PathMatch): boolean {
  if (sameJson(outer, inner) || sameJson(outer, ANY_PATH)) return true;
  return (
    outer.type === "PathPrefix" &&
    inner.type !== "RegularExpression" &&
    `${inner.value}/`.startsWith(outer.value.replace(/\/?$/, "/"))
  );
}

/**
 * Whether the narrowed match would take requests from `other`. The longest path wins, so that happens when the
 * other's path lies between the base's and the narrowed one.
 */
function isOvertaken(
  { path: other }: RouteMatch,
  { path: base = ANY_PATH }: RouteMatch,
  { path = ANY_PATH }: RouteMatch,
): boolean {
  return other !== undefined && covers(other, path) && !covers(other, base);
}
