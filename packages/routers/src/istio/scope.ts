// Which requests a header or mirror route takes: those that fit both its step and the weighted route.
import { sameJson } from "@slipway/kube";
import type { TextMatch } from "@slipway/resources";
import { areDisjoint, covers, escaped, prefixOf, startOf } from "../shared/text-match.ts";
import type { IstioHttpMatch, IstioHttpRoute } from "./kinds.ts";
import { isCatchAll, type Neighbours } from "./neighbours.ts";

type Rewrite = IstioHttpRoute["rewrite"];
type Refusal = (detail: string) => Error;

interface Narrowed {
  readonly match: IstioHttpMatch;
  /** Set if the weighted route's would give another path. */
  readonly rewrite?: Rewrite;
}

/** What a route has of its own, or from a route that delegates to it. */
interface Base {
  readonly match: IstioHttpMatch;
  readonly inheritedUri: TextMatch | undefined;
  readonly rewrite: Rewrite;
}

const ANY_PATH: TextMatch = { prefix: "/" };

/** The matches and rewrite of each route that is needed. A route has one rewrite, so there can be several. */
export function scopesOf(
  route: IstioHttpRoute,
  wanted: readonly IstioHttpMatch[],
  { roots, merged }: Neighbours,
  refuse: Refusal,
): Pick<IstioHttpRoute, "match" | "rewrite">[] {
  const inherited = unique(
    roots.flatMap(({ match, rewrite }) =>
      (match?.length ? match : [{}]).map(({ uri, ignoreUriCase, sourceNamespace }) => ({
        uri,
        rewrite: route.rewrite ?? rewrite,
        // Istio ignores a delegate's match that differs from its root's in these.
        repeated: { ignoreUriCase, sourceNamespace },
      })),
    ),
  );
  if (inherited.length > 1 && inherited.some(({ rewrite }) => rewrite?.uri) && wanted.some(({ uri }) => uri))
    throw refuse("cannot match a path, because several paths are delegated here and rewritten");

  // Istio drops the matches after a catch-all. In a copy they would come back, ahead of the other VirtualServices.
  if (merged.length > 0 && route.match?.slice(0, -1).some(isCatchAll))
    throw refuse("needs the match that fits every request to be the last, because the host is shared");

  const contexts =
    inherited.length > 0 ? inherited : [{ uri: undefined, rewrite: route.rewrite, repeated: {} }];
  const bases = contexts.flatMap(({ uri, rewrite, repeated }) =>
    (route.match?.length ? route.match : [repeated]).map((match) => ({ match, inheritedUri: uri, rewrite })),
  );
  const all = bases.flatMap((base) =>
    wanted.flatMap((step) => {
      const result = narrowed(base, step, refuse);
      const jumpsAhead = result && isCatchAll(base.match) && !isCatchAll(result.match);
      return jumpsAhead ? { ...result, match: avoiding(merged, result.match, refuse) } : (result ?? []);
    }),
  );
  // The first match that fits decides the rewrite, so their order is kept.
  const groups: { match: IstioHttpMatch[]; rewrite?: NonNullable<Rewrite> }[] = [];
  for (const { match, rewrite } of unique(all)) {
    const last = groups.at(-1);
    if (last && sameJson(last.rewrite, rewrite)) last.match.push(match);
    else groups.push({ match: [match], ...(rewrite && { rewrite }) });
  }
  return groups;
}

/** Undefined when no request fits both. */
function narrowed(base: Base, step: IstioHttpMatch, refuse: Refusal): Narrowed | undefined {
  const { match } = base;
  const headers = Object.entries(step.headers ?? {}).map(([given, wanted]) => {
    const name = Object.keys(match.headers ?? {}).find((each) => each.toLowerCase() === given.toLowerCase());
    return [name ?? given, narrower(match.headers?.[name ?? given], wanted, refuse)] as const;
  });
  const method = step.method && narrower(match.method, step.method, refuse);
  const path = step.uri ? withPath(base, step.uri, refuse) : { match };
  if (!path || (step.method && !method) || headers.some(([, value]) => !value)) return undefined;
  return {
    ...path,
    match: {
      ...path.match,
      ...(method && { method }),
      ...(headers.length > 0 && { headers: { ...match.headers, ...Object.fromEntries(headers) } }),
    },
  };
}

/** Returns one of the two, or undefined if nothing fits both. */
function narrower(
  outer: TextMatch | undefined,
  inner: TextMatch | undefined,
  refuse: Refusal,
): TextMatch | undefined {
  if (outer === undefined || inner === undefined) return outer ?? inner;
  if (covers(inner, outer)) return outer;
  if (covers(outer, inner)) return inner;
  if (areDisjoint(outer, inner)) return undefined;
  throw refuse(`cannot match both ${JSON.stringify(inner)} and ${JSON.stringify(outer)}`);
}

function withPath(
  { match, inheritedUri, rewrite }: Base,
  wanted: TextMatch,
  refuse: Refusal,
): Narrowed | undefined {
  const uri = match.uri ?? inheritedUri ?? ANY_PATH;
  const ignoresCase = match.ignoreUriCase === true && uri.regex === undefined;
  const [outer, inner] = ignoresCase ? [lowerCase(uri), lowerCase(wanted)] : [uri, wanted];
  // Every path starts with a slash, even where a pattern does not say so.
  const chosen = covers(inner, ANY_PATH)
    ? outer
    : covers(outer, ANY_PATH)
      ? inner
      : narrower(outer, inner, refuse);
  if (chosen === undefined) return undefined;
  // The step's path heeds case. That matters under a rewrite, which depends on the match that a request fits first.
  const heedsCase = Boolean(rewrite?.uri) && !covers(wanted, ANY_PATH);
  const ignoreUriCase = (ignoresCase && !heedsCase) || undefined;
  if (chosen === outer || !rewrite?.uri)
    return { match: { ...match, uri: chosen === outer ? uri : wanted, ignoreUriCase } };

  // A rewrite replaces the prefix that matched, or else the whole path. So what the step adds to it is put back.
  const prefix = prefixOf(wanted);
  if (uri.prefix === undefined || (prefix ?? wanted.exact) === undefined)
    throw refuse(`cannot match ${JSON.stringify(wanted)} and rewrite paths as ${JSON.stringify(uri)} does`);
  return {
    match: { ...match, uri: prefix === undefined ? wanted : { prefix }, ignoreUriCase },
    rewrite: { ...rewrite, uri: rewrite.uri + startOf(wanted).slice(uri.prefix.length) },
  };
}

function lowerCase(match: TextMatch): TextMatch {
  return Object.fromEntries(Object.entries(match).map(([key, text]) => [key, text?.toLowerCase()]));
}

/** Unlike its catch-all original, a copy can come before other VirtualServices' routes. It must leave out their paths. */
function avoiding(merged: readonly IstioHttpMatch[], match: IstioHttpMatch, refuse: Refusal): IstioHttpMatch {
  const patterns = merged.map(({ uri, ignoreUriCase }) => {
    if (uri === undefined || covers(uri, ANY_PATH))
      throw refuse(
        "could take requests from another VirtualService of this host, which matches them on any path",
      );
    // `:path` includes the query.
    if (uri.regex !== undefined) return `(?:${uri.regex.replace(/(?<!\\)\$$/, "")})(?:\\?.*)?`;
    const text = ignoreUriCase ? `(?i:${escaped(startOf(uri))})` : escaped(startOf(uri));
    return uri.exact === undefined ? `${text}.*` : `${text}(?:\\?.*)?`;
  });
  if (patterns.length === 0) return match;
  return { ...match, withoutHeaders: { ":path": { regex: [...new Set(patterns)].join("|") } } };
}

function unique<T>(items: readonly T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}
