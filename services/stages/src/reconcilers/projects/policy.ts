import { messageOf } from "@slipway/async";
import { type PromotionPolicy, selects, type Stage } from "@slipway/resources";
import { defineTask } from "@slipway/workers/task";
import { nameMatcher } from "../../model/patterns.ts";

const OPERATORS_WITH_VALUES = ["In", "NotIn"];
const OPERATORS_WITHOUT_VALUES = ["Exists", "DoesNotExist"];
const ROLLBACK_PHASES = { onPromotion: ["Failed", "Errored"], onVerification: ["Failed", "Error"] };

type Selectable = Pick<Stage["metadata"], "name" | "labels">;

export const CHOOSE_POLICY = defineTask(
  "choosing the promotion policy",
  ({ stage, policies }: { stage: Selectable; policies: readonly PromotionPolicy[] }) =>
    policyFor(stage, policies),
);

export const CHECK_POLICIES = defineTask("checking the promotion policies", validatePolicies);

/** The first policy that matches decides. A broken one may have been meant to say no, so reaching it says no. */
export function policyFor(
  stage: Selectable,
  policies: readonly PromotionPolicy[],
): PromotionPolicy | undefined {
  for (const policy of policies) {
    if (validatePolicy(policy) !== undefined) return undefined;
    if (matches(policy, stage)) return policy;
  }
  return undefined;
}

export function validatePolicies(policies: readonly PromotionPolicy[] = []): string[] {
  const names = policies.map(soleStageOf);
  const firstUses = new Map([...names.entries()].toReversed().map(([index, name]) => [name, index]));
  return policies.flatMap((policy, index) => {
    const name = names[index];
    const isRepeat = name !== undefined && firstUses.get(name) !== index;
    const error = validatePolicy(policy) ?? (isRepeat ? `an earlier policy names "${name}" too` : undefined);
    return error === undefined ? [] : [`spec.promotionPolicies[${index}]: ${error}`];
  });
}

function matches({ stage, stageSelector = {} }: PromotionPolicy, metadata: Selectable): boolean {
  if (stage) return stage === metadata.name;
  const { name } = stageSelector;
  return (!name || nameMatcher(name)(metadata.name)) && selects(stageSelector, metadata.labels);
}

/** The name or pattern that a policy selects by, where labels do not narrow it. */
function soleStageOf({ stage, stageSelector }: PromotionPolicy): string | undefined {
  if (stageSelector?.matchLabels || stageSelector?.matchExpressions) return undefined;
  return stage || stageSelector?.name || undefined;
}

function validatePolicy({ stage, stageSelector, autoRollback = {} }: PromotionPolicy): string | undefined {
  for (const field of ["onPromotion", "onVerification"] as const) {
    const phases = ROLLBACK_PHASES[field];
    if (autoRollback[field]?.some((phase) => !phases.includes(phase)))
      return `autoRollback.${field} takes only ${phases.join(" and ")}`;
  }
  if (Boolean(stage) === Boolean(stageSelector)) return "give exactly one of stage and stageSelector";
  for (const { key, operator, values = [] } of stageSelector?.matchExpressions ?? []) {
    const [fitting, count] =
      values.length > 0 ? [OPERATORS_WITH_VALUES, "with"] : [OPERATORS_WITHOUT_VALUES, "without"];
    if (!fitting.includes(operator))
      return `the operator for "${key}" must be ${fitting.join(" or ")} ${count} values, not "${operator}"`;
  }
  try {
    if (stageSelector?.name) nameMatcher(stageSelector.name);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
