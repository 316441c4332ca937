import {
  causeSuffix,
  commandRemedy,
  type Explanation,
  handledByAnother,
  heldByStaleBus,
} from "@slipway/api/explain";
import { TrafficTarget } from "@slipway/resources";
import type { TargetsPorts } from "./ports.ts";

export function explainTarget(
  target: TrafficTarget,
  { home, scope }: TargetsPorts,
  slipwayNamespace: string,
): Explanation {
  const { handled, reason } = scope.decisionFor(target);
  if (!handled) return handledByAnother(reason);
  const explanation = explainStatus(target);
  return explanation.state === "Settled" || home.isFresh([TrafficTarget])
    ? explanation
    : heldByStaleBus(slipwayNamespace);
}

function explainStatus(target: TrafficTarget): Explanation {
  const { metadata, status } = target;
  if (status?.observedGeneration !== metadata.generation)
    return { state: "Moving", message: "has just changed" };
  const remedies = [
    commandRemedy(target, ["slipway", "traffic", "list"], "see the wanted and the real shares"),
  ];
  const unmet = [
    ...(status?.clusters ?? []).flatMap(({ name, conditions = [] }) =>
      conditions.map((each) => ({ ...each, where: ` in cluster ${name}` })),
    ),
    ...(status?.conditions ?? []).map((each) => ({ ...each, where: "" })),
  ].filter((condition) => condition.status === "False");

  const broken = unmet.find(({ type }) => type === "Operational");
  if (broken)
    return {
      state: "Stuck",
      message: `cannot be steered${broken.where}${causeSuffix(broken.message)}`,
      remedies,
    };
  const [unready] = unmet;
  if (unready === undefined) return { state: "Settled", message: "has its share in every cluster" };
  return {
    state: "Moving",
    message: `does not have its share${unready.where}${causeSuffix(unready.message || unready.reason)}`,
    remedies,
  };
}
