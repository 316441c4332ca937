import { sameJson } from "@slipway/kube";

export interface Precedence<Rule> {
  readonly isManaged: (rule: Rule) => boolean;
  readonly isWeighted: (rule: Rule) => boolean;
}

/**
 * Replaces the managed rules of a list with the wanted ones, in front. Where they already come before the weighted
 * rules they stay, or two Rollouts that share the list would take the front from each other for ever.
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
