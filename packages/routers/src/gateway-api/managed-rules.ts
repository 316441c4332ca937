import { sameJson } from "@slipway/kube";
import type { ManagedRoute } from "@slipway/resources";
import type { Additions } from "./additions.ts";
import type { Backends } from "./backends.ts";
import type { BackendRef, RouteMatch, RouteRule } from "./kinds.ts";
import { managedRouteError, nameOf, narrowed } from "./matches.ts";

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

/** Adds to the user's rules one rule for each pair of a managed route and a rule that has both Services. */
export function withManagedRules(
  rules: readonly RouteRule[],
  wanted: readonly ManagedRoute[],
  backends: Backends,
  anyRequest: RouteMatch,
): { readonly rules: RouteRule[]; readonly added: ManagedRule[] } {
  const result = [...rules];
  const added: ManagedRule[] = [];
  for (const managed of wanted) {
    const derived = rules.flatMap((source) => {
      const canary = backends.canaryIn(source);
      const otherMatches = rules.flatMap((rule) => (rule === source ? [] : (rule.matches ?? [])));
      const bases = source.matches?.length ? source.matches : [anyRequest];
      const matches = canary ? narrowed(bases, managed, otherMatches) : [];
      return canary && matches.length > 0 ? [{ source, rule: derive(source, matches, canary, managed) }] : [];
    });
    for (const [index, { source, rule }] of derived.entries()) {
      const name = index === 0 ? nameOf(managed) : `${nameOf(managed)}-${index}`;
      if (result.some((other) => other.name === name))
        throw managedRouteError(managed, `the route has another rule named "${name}"`);
      const named = { ...rule, name };
      // A mirror rule goes before its source. They may have the same matches, and the first rule wins a tie.
      result.splice("setMirrorRoute" in managed ? result.indexOf(source) : result.length, 0, named);
      added.push(named);
    }
    if (result.length > MAX_RULES)
      throw managedRouteError(managed, `a route holds at most ${MAX_RULES} rules`);
  }
  return { rules: result, added: added.toSorted((a, b) => result.indexOf(a) - result.indexOf(b)) };
}

function derive(
  source: RouteRule,
  matches: readonly RouteMatch[],
  canary: BackendRef,
  managed: ManagedRoute,
): RouteRule {
  // Weight 1 is what the API server would fill in.
  if ("setHeaderRoute" in managed) return { ...source, matches, backendRefs: [{ ...canary, weight: 1 }] };

  const { filters = [], backendRefs = [] } = source;
  const rewritesPrefix = [...filters, ...backendRefs.flatMap((ref) => ref.filters ?? [])].some(
    ({ urlRewrite }) => urlRewrite?.path?.type === "ReplacePrefixMatch",
  );
  if (rewritesPrefix && matches.some(({ path }) => !sameJson(path, source.matches?.[0]?.path)))
    throw managedRouteError(managed, "a narrower path would change what the rule's URLRewrite replaces");

  const { weight: _weight, filters: _filters, ...backendRef } = canary;
  const { percentage: percent = 100 } = managed.setMirrorRoute;
  const mirror = { type: "RequestMirror", requestMirror: { backendRef, ...(percent < 100 && { percent }) } };
  return { ...source, matches, filters: [...filters, mirror] };
}
