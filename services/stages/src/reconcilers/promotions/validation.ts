import { durationError } from "@slipway/expr/duration";
import { STEPS } from "../../steps/index.ts";
import type { NamedStep } from "./tasks.ts";

/** Why a step could never run, as far as its manifest shows. */
export function validateStep({ uses, config = {}, retry }: NamedStep): string | undefined {
  const step = STEPS.get(uses);
  if (step === undefined) return `Slipway has no step named ${uses}`;
  const error = retry?.timeout && durationError(retry.timeout);
  if (error) return `retry.timeout ${JSON.stringify(retry.timeout)} ${error}`;
  return step.unsupported?.(config);
}
