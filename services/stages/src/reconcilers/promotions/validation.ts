import { durationError } from "@slipway/expr/duration";
import { STEPS } from "../../steps/index.ts";
import type { NamedStep } from "./tasks.ts";

/** What a condition can read that the Promotion's own steps change. */
const OF_EARLIER_STEPS = /\b(outputs|stepMetas|status|freightStatus|freightMetadata|stageMetadata)\b/;

/** Why a step would fail the Promotion, as far as its manifest shows. One with `if` may never run. */
export function validateStep(step: NamedStep): string | undefined {
  const timeout = step.retry?.timeout;
  const error = timeout && durationError(timeout);
  if (error) return `retry.timeout ${JSON.stringify(timeout)} ${error}`;
  return step.if ? undefined : whyUnsupported(step);
}

export function whyUnsupported({ uses, config = {} }: NamedStep): string | undefined {
  const step = STEPS.get(uses);
  return step ? step.unsupported?.(config) : `Slipway has no step named ${uses}`;
}

/** Whether a step's `if` can be answered before the first step has run. */
export function isDecidedEarly({ if: condition, vars }: NamedStep): boolean {
  return !OF_EARLIER_STEPS.test(JSON.stringify([condition, condition?.includes("vars") && vars]));
}
