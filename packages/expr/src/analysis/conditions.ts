import { toFloat, toInt } from "../builtins/conversions.ts";
import type { Environment } from "../environment.ts";
import { checked, evaluate } from "../evaluate.ts";
import { define, type FunctionTable } from "../functions.ts";
import { anything, float } from "../parameters.ts";
import { MILLISECOND, Time } from "../time/time.ts";
import { ANY, BOOL, FLOAT, INT } from "../types.ts";
import { expectBool, unexpected, type Value } from "../values.ts";
import { GapFinder, type GapReport } from "./gaps.ts";
import { resultVariable, type Result } from "./result.ts";

const NUMBER_HELPERS: FunctionTable = {
  asInt: define([anything], INT, ([value]) => toInt(value)),
  asFloat: define([anything], FLOAT, ([value]) => toFloat(value)),
  isNaN: define([float], BOOL, ([value]) => Number.isNaN(value)),
  isInf: define([float], BOOL, ([value]) => Math.abs(value) === Infinity),
};

/** Both ignore their first argument and look at the whole result, as existing templates expect. */
function nilHelpers(result: Value): FunctionTable {
  return {
    isNil: define([anything], BOOL, () => result === null),
    default: define([anything, anything], ANY, ([, fallback]) => result ?? fallback),
  };
}

/** These look at their first argument, as the author of `default(result.field, 0)` expects. */
const LITERAL_NIL_HELPERS: FunctionTable = {
  isNil: define([anything], BOOL, ([value]) => value === null),
  default: define([anything, anything], ANY, ([value, fallback]) => value ?? fallback),
};

function environmentOf(result: Result, now: number, helpers?: FunctionTable): Environment {
  const variable = resultVariable(result);
  const functions = { ...NUMBER_HELPERS, ...(helpers ?? nilHelpers(variable.value)) };
  return { variables: { result: variable }, functions, now };
}

/** Evaluates a success or failure condition on a measurement. `now` is in epoch ms. Throws `ExprError`. */
export function evaluateCondition(condition: string, result: Result, now: number): boolean {
  return expectBool(evaluate(condition, environmentOf(result, now)));
}

/** Like `evaluateCondition`, but `default` and `isNil` look at their first argument. */
export function evaluateAsMeant(condition: string, result: Result, now: number): boolean {
  return expectBool(evaluate(condition, environmentOf(result, now, LITERAL_NIL_HELPERS)));
}

/** What data the condition's outcome lacks, and whether the condition allows for that. Throws `ExprError`. */
export function gapsIn(condition: string, result: Result, now: number): GapReport {
  const { tree, globals, runtime } = checked(condition, environmentOf(result, now));
  return new GapFinder(globals, runtime).report(tree);
}

/** Throws the `ExprError` that the condition would give for any result. */
export function checkCondition(condition: string): void {
  const functions = { ...NUMBER_HELPERS, ...nilHelpers(null) };
  checked(condition, { variables: { result: { type: ANY, value: null } }, functions, now: 0 });
}

/** The instant, in epoch ms, that an expression such as `now() - duration("5m")` gives. Throws `ExprError`. */
export function evaluateTime(expression: string, now: number): number {
  const value = evaluate(expression, { functions: NUMBER_HELPERS, now });
  if (!(value instanceof Time)) throw unexpected("a time", value);
  return Number(value.epoch(MILLISECOND));
}
