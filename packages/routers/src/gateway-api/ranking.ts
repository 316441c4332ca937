// How a gateway chooses among the matches that a request fits: the most specific wins, and then the first.
import { sameJson } from "@slipway/kube";
import type { TextMatch } from "@slipway/resources";
import { areDisjoint } from "../shared/text-match.ts";
import type { HeaderMatch, PathMatch, RouteMatch } from "./kinds.ts";

export const ANY_PATH: PathMatch = { type: "PathPrefix", value: "/" };

export interface Placed {
  readonly match: RouteMatch;
  /** That of its rule. The lower one wins a tie. */
  readonly position: number;
}

/** Undefined if it is up to the gateway, as the rank of a path pattern is. */
export function outranks(a: Placed, b: Placed): boolean | undefined {
  const paths = [a, b].map(({ match }) => match.path);
  if (paths.some((path) => path?.type === "RegularExpression") && !sameJson(paths[0], paths[1]))
    return undefined;
  const theirs = rankOf(b.match);
  const lead = rankOf(a.match)
    .map((score, index) => score - (theirs[index] ?? 0))
    .find((difference) => difference !== 0);
  return lead === undefined ? a.position < b.position : lead > 0;
}

function rankOf({ path = ANY_PATH, method = {}, headers = [], queryParams = [] }: RouteMatch): number[] {
  const byMethod =
    typeof method === "string" ? [1, 0] : [method.service?.length ?? 0, method.method?.length ?? 0];
  return [Number(path.type === "Exact"), path.value.length, ...byMethod, headers.length, queryParams.length];
}

/** Whether `copy`, a narrowed `base`, may win requests that `other` wins against `base`. */
export function overtakes(copy: Placed, base: Placed, other: Placed): boolean {
  const wasBehind =
    outranks(other, base) ?? !sameJson(copy.match.path ?? ANY_PATH, base.match.path ?? ANY_PATH);
  return wasBehind && outranks(copy, other) !== false && mayOverlap(copy.match, other.match);
}

/** Whether every request that fits `inner` is known to fit `outer`. */
export function contains(outer: RouteMatch, inner: RouteMatch): boolean {
  const has = conditionsOf(inner);
  return (
    coversPath(outer.path ?? ANY_PATH, inner.path ?? ANY_PATH) &&
    [...conditionsOf(outer)].every(([key, condition]) => sameJson(condition, has.get(key)))
  );
}

/** A prefix matches whole path segments. */
export function coversPath(outer: PathMatch, inner: PathMatch): boolean {
  if (sameJson(outer, inner) || sameJson(outer, ANY_PATH)) return true;
  return (
    outer.type === "PathPrefix" &&
    inner.type !== "RegularExpression" &&
    `${inner.value}/`.startsWith(outer.value.replace(/\/?$/, "/"))
  );
}

export function pathsMayOverlap(a: PathMatch, b: PathMatch): boolean {
  if (a.type !== "RegularExpression" && b.type !== "RegularExpression")
    return coversPath(a, b) || coversPath(b, a);
  const asText = ({ type, value }: PathMatch): TextMatch =>
    type === "RegularExpression" ? { regex: value } : { prefix: value.replace(/\/$/, "") };
  return !areDisjoint(asText(a), asText(b));
}

function mayOverlap(a: RouteMatch, b: RouteMatch): boolean {
  const theirs = conditionsOf(b);
  const contradicts = [...conditionsOf(a)].some(([key, { type, value }]) => {
    const other = theirs.get(key);
    return type === "Exact" && other?.type === "Exact" && other.value !== value;
  });
  return !contradicts && pathsMayOverlap(a.path ?? ANY_PATH, b.path ?? ANY_PATH);
}

/** All but the path, by what they test. */
function conditionsOf({
  method = {},
  headers = [],
  queryParams = [],
}: RouteMatch): Map<string, Omit<HeaderMatch, "name">> {
  const { type = "Exact", ...parts } = typeof method === "string" ? { method } : method;
  const all = [
    ...Object.entries(parts).map(([name, value]) => ({ type, name, value })),
    ...headers.map((each) => ({ ...each, name: `header ${each.name.toLowerCase()}` })),
    ...queryParams.map((each) => ({ ...each, name: `query ${each.name}` })),
  ];
  return new Map(all.map(({ name, ...condition }) => [name, condition]));
}
