// A managed rule takes only requests that the user's rule would have taken, so its matches narrow that rule's.
import { sameJson } from "@slipway/kube";
import type { Kind, ManagedRoute, TextMatch } from "@slipway/resources";
import { managedRouteError } from "../shared/managed-route.ts";
import { escaped } from "../shared/text-match.ts";
import { type HeaderMatch, HTTPRoute, type PathMatch, type RouteMatch } from "./kinds.ts";
import {
  ANY_PATH,
  contains,
  coversPath,
  outranks,
  overtakes,
  pathsMayOverlap,
  type Placed,
} from "./ranking.ts";

/** A match that competes for requests. */
export interface Rival extends Placed {
  /** Where it is written, for a message. */
  readonly source: string;
}

export interface Copy extends Placed {
  readonly base: Rival;
}

/** The default match, exactly as the API server stores it. Any other form would be patched again on every pass. */
export function anyRequest(kind: Kind): RouteMatch {
  return kind === HTTPRoute ? { path: ANY_PATH } : {};
}

/**
 * The matches for the requests that fit both one of `bases` and `wanted`. A narrower match ranks higher, and Gateway
 * API cannot say "but not". So one that would take some of a rival's requests is refused.
 */
export function narrowed(
  bases: readonly Rival[],
  wanted: RouteMatch,
  managed: ManagedRoute,
  rivals: readonly Rival[],
  positionOf: (base: Rival) => number,
): Copy[] {
  const copies = bases.flatMap((base) => {
    const match = intersection(base.match, wanted, managed);
    if (match && "setHeaderRoute" in managed && match.headers?.length === base.match.headers?.length)
      throw managedRouteError(managed, `its headers would be matched twice in ${base.source}`);
    return match ? [{ base, match, position: positionOf(base) }] : [];
  });
  return copies.filter((copy) => {
    const overtaken = rivals.filter(
      (rival) => rival.position !== copy.base.position && overtakes(copy, copy.base, rival),
    );
    // The base never had any of these requests.
    if (overtaken.some(({ match }) => contains(match, copy.match))) return false;
    const robbed = overtaken.find(
      (rival) => !copies.some((its) => its.base === rival && outranks(its, copy)),
    );
    if (robbed === undefined) return true;
    // The rival may be another tenant's, and may match a secret header, so its match is not shown.
    throw managedRouteError(managed, `would outrank ${robbed.source} and take some of its requests`);
  });
}

/** A header rule, and its narrower forms that keep it ahead of each mirror rule that might outrank it. */
export function headerMatches(managed: ManagedRoute, mirrors: readonly ManagedRoute[]): RouteMatch[] {
  return matchesOf(managed).flatMap((own) => {
    const mayOutrank = ({ path = ANY_PATH, method, headers = [] }: RouteMatch): boolean =>
      method !== undefined || !sameJson(path, ANY_PATH) || headers.length >= (own.headers?.length ?? 0);
    const stronger = mirrors.flatMap(matchesOf).filter(mayOutrank);
    return [own, ...stronger.flatMap((mirror) => intersection(own, mirror, managed) ?? [])];
  });
}

/** Any one of them is enough. A header route has one, which needs all of its headers. */
export function matchesOf(managed: ManagedRoute): RouteMatch[] {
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
  const value = regex ?? `^${escaped(prefix)}.*`;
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
    if (other === undefined) headers.push(header);
    else if (other.type !== header.type || other.value !== header.value)
      throw managedRouteError(managed, `header "${header.name}" would be matched twice in one rule`);
  }
  return {
    ...base,
    ...(wanted.method && { method: wanted.method }),
    ...(path && { path }),
    ...(headers.length > 0 && { headers }),
  };
}

function narrowerPath(base: PathMatch, wanted: PathMatch, managed: ManagedRoute): PathMatch | undefined {
  if (coversPath(wanted, base)) return base;
  if (coversPath(base, wanted)) return wanted;
  if (pathsMayOverlap(base, wanted))
    throw managedRouteError(
      managed,
      `paths "${wanted.value}" and "${base.value}" cannot be combined in one match`,
    );
  return undefined;
}
