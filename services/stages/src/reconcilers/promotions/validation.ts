import { tryParseDuration } from "@slipway/expr/duration";
import { STEPS } from "../../steps/index.ts";
import type { NamedStep } from "./tasks.ts";

/** Why a step could never run, as far as its manifest shows. */
export function validateStep({ uses, config = {}, retry }: NamedStep): string | undefined {
  const step = STEPS.get(uses);
  if (step === undefined) return `Slipway has no step named ${uses}`;
  if (retry?.timeout && (tryParseDuration(retry.timeout) ?? -1) < 0)
    return `retry.timeout ${JSON.stringify(retry.timeout)} is not a duration, such as 10m`;
  return step.unsupported?.(config);
}
