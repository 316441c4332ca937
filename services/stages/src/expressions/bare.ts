import { toData } from "@slipway/expr";
import { evaluateTracked, type TemplateEnvironment } from "./secret-tracking.ts";
import { withVariables } from "./variables.ts";

/** Evaluates an expression that has no delimiters, to JSON. Throws `ExprError`. */
export function evaluateBare(
  source: string,
  variables: Readonly<Record<string, unknown>>,
  base: TemplateEnvironment,
): unknown {
  return toData(evaluateTracked(source, withVariables(base, variables)));
}
