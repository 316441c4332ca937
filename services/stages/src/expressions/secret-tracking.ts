import { isDeepStrictEqual } from "node:util";
import { type Environment, evaluate, ExprError, toData, type Value } from "@slipway/expr";
import { storedValue } from "./artifacts.ts";
import { retype } from "./retype.ts";
import { MASK } from "@slipway/http/masker";
import type { Secrets } from "./secrets.ts";
import { spliced } from "./text.ts";
import { withVariables } from "./variables.ts";

export interface TemplateEnvironment extends Environment {
  /** Collects the values that expressions derive from a Secret. */
  readonly secrets?: Secrets;
}

const QUOTED = /"(?:[^"\\]|\\.)*"/g;

/** Evaluates one expression, and remembers its result as a secret if it was made from one. Throws `ExprError`. */
export function evaluateTracked(source: string, environment: TemplateEnvironment): Value {
  const { secrets } = environment;
  const usesBefore = secrets?.uses;
  try {
    const value = evaluate(source, environment);
    if (secrets?.uses && (secrets.uses !== usesBefore || reshapesSecret(source, value, environment, secrets)))
      secrets.add([toData(value), retype(spliced(value)), unquoted(value)]);
    return value;
  } catch (error) {
    if (!(error instanceof ExprError) || !secrets?.uses) throw error;
    // An error can quote a value halfway through being derived from a secret, which would not be recognised later.
    error.message = error.message.replace(QUOTED, (quoted) =>
      source.includes(quoted.slice(1, -1)) ? quoted : MASK,
    );
    throw error;
  }
}

/** What a field holds when all of it is the result of `quote`. */
function unquoted(value: Value): unknown {
  try {
    return typeof value === "string" && value.startsWith('"') ? JSON.parse(value) : undefined;
  } catch {
    return undefined;
  }
}

/** Whether the result shows more of a secret in a variable than masking would hide, as `upper(vars.token)` does. */
function reshapesSecret(source: string, value: Value, environment: Environment, secrets: Secrets): boolean {
  const masked = Object.entries(environment.variables ?? {})
    .filter(([name]) => source.includes(name))
    .flatMap(([name, variable]) => {
      const data = toData(variable.value);
      const hidden = secrets.maskData(data);
      return isDeepStrictEqual(data, hidden) ? [] : [[name, hidden] as const];
    });
  if (masked.length === 0) return false;
  try {
    const without = evaluate(source, withVariables(environment, Object.fromEntries(masked), storedValue));
    return !isDeepStrictEqual(secrets.maskData(toData(without)), secrets.maskData(toData(value)));
  } catch (error) {
    if (error instanceof ExprError) return true;
    throw error;
  }
}
