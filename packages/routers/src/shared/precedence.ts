import { sameJson } from "@slipway/kube";

export interface Precedence<Rule> {
  readonly isManaged: (rule: Rule) => boolean;
  readonly isWeighted: (rule: Rule) => boolean;
}

/**
 * Replaces a list's managed rules with the wanted ones, at the front. Rules that already come before the weighted
 * ones stay in place. Otherwise two Rollouts that share the list would keep moving their rules to the front.
 */
export function withInFront<Rule>(
  rules: readonly Rule[],
  wanted: readonly Rule[],
  { isManaged, isWeighted }: Precedence<Rule>,
): readonly Rule[] {
  const isAhead = rules.findLastIndex(isManaged) < rules.findIndex(isWeighted);
  if (isAhead && sameJson(rules.filter(isManaged), wanted)) return rules;
  return [...wanted, ...rules.filter((rule) => !isManaged(rule))];
}
