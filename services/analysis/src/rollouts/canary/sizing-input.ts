import type { CanaryStrategy } from "@slipway/resources";
import { canaryOf } from "../spec.ts";
import { areCountsCurrent, type Update } from "../update.ts";
import { isAtDesiredCounts, meetsThreshold, nextSizes, type SizingInput, targetSizes } from "./arithmetic.ts";

export function strategyIn({ rollout }: Update): CanaryStrategy {
  return canaryOf(rollout) ?? {};
}

export function sizingInputOf(update: Update): SizingInput {
  const { replicas, status, latest, stable, others } = update;
  return {
    replicas,
    canary: strategyIn(update),
    status,
    latest,
    stable: stable === latest ? undefined : stable,
    others,
  };
}

/** Whether the pods that the current step asks for are there. */
export function hasArrived(update: Update): boolean {
  const input = sizingInputOf(update);
  const { canary } = input;
  const [next, target] = [nextSizes(input), targetSizes(input)];
  // The sets can match a move that the surge or availability limit cut short. That does not count as reaching the
  // target.
  const isWholeMove =
    next.canary === target.canary || meetsThreshold(canary, update.latest.available, target.canary);
  // A threshold may only let a step finish sooner. One above the step's pod count would otherwise block it for ever.
  const exact = { ...input, canary: { ...canary, replicaProgressThreshold: undefined } };
  return areCountsCurrent(update) && isWholeMove && (isAtDesiredCounts(input) || isAtDesiredCounts(exact));
}
