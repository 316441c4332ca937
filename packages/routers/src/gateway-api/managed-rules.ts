import { sameJson } from "@slipway/kube";
import type { ManagedRoute } from "@slipway/resources";
import { objectName } from "@slipway/resources/generated-names";
import { managedRouteError, managedRouteName } from "../shared/managed-route.ts";
import type { Additions } from "./additions.ts";
import type { Backends } from "./backends.ts";
import type { BackendRef, RouteMatch, RouteRule } from "./kinds.ts";
import { type Copy, headerMatches, matchesOf, narrowed, type Rival } from "./matches.ts";
import { contains } from "./ranking.ts";

const MAX_RULES = 16;

export interface ManagedRule extends RouteRule {
  readonly name: string;
}

/**
 * Finds the rules that this Rollout added. A rule must also look like a header or mirror rule, so that a Rollout
 * cannot remove somebody else's rule by listing its name. CRDs before Gateway API 1.4 drop rule names, so an unnamed
 * rule is recognised by the matches recorded in the annotation.
 */
export function managedAmong(
  rules: readonly RouteRule[],
  backends: Backends,
  declared: readonly string[],
  recorded: Additions["rules"],
): Map<RouteRule, ManagedRule> {
  const isKnown = (name: string): boolean =>
    recorded.some((each) => each.name === name) ||
    declared.some((each) => each === name || each === name.replace(/-\d+$/, ""));
  const candidates = rules.filter((rule) => hasManagedShape(rule, backends));
  const managed = new Map<RouteRule, ManagedRule>();
  for (const rule of candidates)
    if (rule.name !== undefined && isKnown(rule.name)) managed.set(rule, { ...rule, name: rule.name });

  // Each record matches one rule, searching from the end, because the user may have a rule with the same matches.
  for (const { name, matches } of recorded.toReversed()) {
    if (rules.some((rule) => rule.name === name)) continue;
    const rule = candidates.findLast(
      (each) => each.name === undefined && !managed.has(each) && sameJson(each.matches, matches),
    );
    if (rule) managed.set(rule, { ...rule, name });
  }
  return managed;
}

function hasManagedShape(rule: RouteRule, backends: Backends): boolean {
  const [only, ...more] = rule.backendRefs ?? [];
  const mirrored = rule.filters?.at(-1)?.requestMirror?.backendRef;
  const isHeaderRule = only !== undefined && more.length === 0 && backends.isOwn(only);
  return (
    isHeaderRule ||
    (mirrored !== undefined && backends.isOwn(mirrored) && backends.canaryIn(rule) !== undefined)
  );
}

/**
 * Adds to the user's rules a copy of each rule that has both Services, for each managed route. `neighbours` are the
 * matches of other routes. `carried` names the managed routes that match some request.
 */
export function withManagedRules(
  rules: readonly RouteRule[],
  wanted: readonly ManagedRoute[],
  backends: Backends,
  anyRequest: RouteMatch,
  neighbours: readonly Rival[],
): { readonly rules: RouteRule[]; readonly added: ManagedRule[]; readonly carried: string[] } {
  const copies = copiesFor(wanted, rules, backends, anyRequest, neighbours);
  const byHeader = wanted.flatMap((managed) => ("setHeaderRoute" in managed && copies.get(managed)) || []);
  // A mirror rule answers by the weights, so it must not win a tie with a header rule.
  const isTaken = ({ base, match }: Copy): boolean =>
    byHeader.some((other) => other.base === base && contains(other.match, match));

  const result = [...rules];
  const added: ManagedRule[] = [];
  for (const [managed, all] of copies) {
    const isMirror = "setMirrorRoute" in managed;
    const names = namesFor(managed, wanted);
    for (const [position, source] of rules.entries()) {
      const own = all.filter((copy) => copy.base.position === position && !(isMirror && isTaken(copy)));
      for (const rule of rulesFrom(source, own, backends, managed)) {
        const named = { ...rule, name: names.next().value };
        if (result.some(({ name }) => name === named.name))
          throw managedRouteError(managed, `the route has another rule named "${named.name}"`);
        result.splice(isMirror ? result.indexOf(source) : result.length, 0, named);
        added.push(named);
      }
    }
    if (result.length > MAX_RULES)
      throw managedRouteError(managed, `a route holds at most ${MAX_RULES} rules`);
  }
  return {
    rules: result,
    added: added.toSorted((a, b) => result.indexOf(a) - result.indexOf(b)),
    carried: wanted.filter((managed) => copies.get(managed)?.length).map(managedRouteName),
  };
}

function copiesFor(
  wanted: readonly ManagedRoute[],
  rules: readonly RouteRule[],
  backends: Backends,
  anyRequest: RouteMatch,
  neighbours: readonly Rival[],
): Map<ManagedRoute, Copy[]> {
  const matches = rules.flatMap((rule, position) =>
    (rule.matches?.length ? rule.matches : [anyRequest]).map((match) => ({
      match,
      position,
      source: rule.name === undefined ? `rules[${position}]` : `rule "${rule.name}"`,
      isBase: backends.canaryIn(rule) !== undefined,
    })),
  );
  const [bases, rivals] = [matches.filter(({ isBase }) => isBase), [...matches, ...neighbours]];
  const mirrors = wanted.filter((managed) => "setMirrorRoute" in managed);
  // The first rule wins a tie. A mirror rule must win that with its source, and a header rule should lose any.
  const beforeSource = ({ position }: Rival): number => position - 0.5;
  const atEnd = ({ position }: Rival): number => rules.length + position;
  return new Map(
    wanted.map((managed) => [
      managed,
      "setMirrorRoute" in managed
        ? matchesOf(managed).flatMap((match) => narrowed(bases, match, managed, rivals, beforeSource))
        : headerMatches(managed, mirrors).flatMap((match) => narrowed(bases, match, managed, rivals, atEnd)),
    ]),
  );
}

/** `qa`, `qa-1` and so on, but for those that another managed route is called. */
function* namesFor(managed: ManagedRoute, wanted: readonly ManagedRoute[]): Generator<string, never> {
  const reserved = wanted.filter((other) => other !== managed).map(managedRouteName);
  for (let count = 0; ; count++) {
    const name = objectName(managedRouteName(managed), count === 0 ? "" : `-${count}`);
    if (count === 0 || !reserved.includes(name)) yield name;
  }
}

function rulesFrom(
  source: RouteRule,
  copies: readonly Copy[],
  backends: Backends,
  managed: ManagedRoute,
): RouteRule[] {
  const canary = backends.canaryIn(source);
  const matches = copies
    .map(({ match }) => match)
    .filter((match, index, all) => all.findIndex((other) => sameJson(other, match)) === index);
  if (canary === undefined || matches.length === 0) return [];
  if (!rewritesPrefix(source)) return [derive(source, matches, canary, managed)];

  if (matches.some(({ path }) => !sameJson(path, source.matches?.[0]?.path)))
    throw managedRouteError(
      managed,
      "a mirror's narrower path would change what the rule's URLRewrite replaces",
    );
  // The API server allows such a rule only one match.
  return matches.map((match) => derive(source, [match], canary, managed));
}

function rewritesPrefix({ filters = [], backendRefs = [] }: RouteRule): boolean {
  return [...filters, ...backendRefs.flatMap((ref) => ref.filters ?? [])].some(
    ({ urlRewrite }) => urlRewrite?.path?.type === "ReplacePrefixMatch",
  );
}

function derive(
  source: RouteRule,
  matches: readonly RouteMatch[],
  canary: BackendRef,
  managed: ManagedRoute,
): RouteRule {
  // Weight 1 is what the API server would fill in.
  if ("setHeaderRoute" in managed) return { ...source, matches, backendRefs: [{ ...canary, weight: 1 }] };

  const { weight: _weight, filters: _filters, ...backendRef } = canary;
  const { percentage: percent = 100 } = managed.setMirrorRoute;
  const mirror = { type: "RequestMirror", requestMirror: { backendRef, ...(percent < 100 && { percent }) } };
  return { ...source, matches, filters: [...(source.filters ?? []), mirror] };
}
