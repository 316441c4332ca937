// Turns a provider's result into a phase. Missing data never passes, unless a condition says that it should.
import { messageOf } from "@slipway/async";
import {
  evaluateAsMeant,
  evaluateCondition,
  type Gap,
  gapsIn,
  isEmptyResult,
  type Missing,
  type Result,
} from "@slipway/expr";
import type { CompletedPhase, Metric } from "@slipway/resources";

export type Conditions = Pick<Metric, "successCondition" | "failureCondition">;

export interface Outcome {
  readonly phase: Exclude<CompletedPhase, "Error">;
  /** Given when the conditions would have passed, but for lack of data. */
  readonly message?: string;
}

const NO_DATA = "metric result is nil or empty: no data returned from the metric provider";

const NIL_HELPER = /\b(default|isNil)\b/;

/** The phase that the conditions give, without the checks for missing data. */
export function phaseFor(
  conditions: Conditions,
  result: Result,
  now: number,
  evaluate = evaluateCondition,
): Outcome["phase"] {
  function holds(field: keyof Conditions): boolean | undefined {
    const condition = conditions[field];
    if (!condition) return undefined;
    try {
      return evaluate(condition, result, now);
    } catch (cause) {
      const why = isEmptyResult(result) ? NO_DATA : messageOf(cause);
      throw new Error(`could not evaluate ${field} "${condition}": ${why}`, { cause });
    }
  }

  const success = holds("successCondition");
  const failure = holds("failureCondition");
  if (failure === true) return "Failed";
  if (success !== false) return "Successful";
  return failure === false ? "Inconclusive" : "Failed";
}

/** Evaluates a metric's conditions on a result. Throws if they cannot be evaluated. */
export function outcomeFor(conditions: Conditions, result: Result, now: number): Outcome {
  const phase = phaseFor(conditions, result, now);
  if (phase !== "Successful") return { phase };
  const missing = unnamedGap(conditions, result, now);
  if (missing) return { phase: "Inconclusive", message: adviceOn(missing) };
  const usesNilHelpers = NIL_HELPER.test(`${conditions.successCondition} ${conditions.failureCondition}`);
  if (usesNilHelpers && phaseFor(conditions, result, now, evaluateAsMeant) !== "Successful")
    throw new Error(
      "the conditions pass only because default and isNil look at the whole result, whatever they are given: " +
        "for a field, write (result.field ?? 0) or result.field == nil",
    );
  return { phase };
}

function adviceOn({ gap, path }: Missing): string {
  const value = path ?? "VALUE";
  const tests: Record<Gap, string> = {
    empty: `len(${value}) == 0 || ...`,
    nil: path === "result" ? "default(result, 0) < 1" : `(${value} ?? 0) < 1`,
    NaN: `isNaN(${value}) || ...`,
  };
  const where = path?.startsWith("#") ? "inside the predicate" : "in the successCondition";
  return (
    `no data: ${path ?? "a value that is judged"} is ${gap}. ` +
    `If that should pass, say so ${where}, as in ${tests[gap]}`
  );
}

/** The missing data that the conditions read, unless one of them tests for that case. */
function unnamedGap(
  { successCondition, failureCondition }: Conditions,
  result: Result,
  now: number,
): Missing | undefined {
  const [success, failure] = [successCondition, failureCondition].map((condition) =>
    condition ? gapsIn(condition, result, now) : undefined,
  );
  if (success?.untested || success?.isNamed) return success.untested;
  // A reply that meets the successCondition may omit the field that the failureCondition reads.
  if (failure?.untested && !(success && failure.untested.gap === "nil")) return failure.untested;
  return failure?.isNamed ? undefined : wholeGap(result);
}

/** For conditions that look at no values, and for a metric that has none. */
function wholeGap({ shape, value }: Result): Missing | undefined {
  const values =
    shape === "cloudwatch"
      ? value.map(({ Values }) => Values)
      : shape === "newrelic"
        ? [value].flat().map((row) => Object.values(row))
        : value;
  const gap = gapOf(values);
  if (gap === undefined) return undefined;
  if (!Array.isArray(values) || values.length === 0) return { gap, path: "result" };
  if (shape === "cloudwatch" && gap === "empty") return { gap, path: "result[0].Values" };
  return shape === "floats" ? { gap, path: "result[0]" } : { gap };
}

function gapOf(value: unknown): Gap | undefined {
  if (value === null || value === undefined) return "nil";
  if (Number.isNaN(value)) return "NaN";
  if (!Array.isArray(value)) return undefined;
  const gaps = value.map(gapOf);
  return gaps.includes(undefined) ? undefined : (gaps[0] ?? "empty");
}
