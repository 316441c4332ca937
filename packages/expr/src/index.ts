export {
  checkCondition,
  evaluateAsMeant,
  evaluateCondition,
  evaluateTime,
  gapsIn,
} from "./analysis/conditions.ts";
export type { Gap, Missing } from "./analysis/gaps.ts";
export { type End, fieldsReadBy, readsOnly } from "./analysis/reads.ts";
export { isEmptyResult } from "./analysis/result.ts";
export type { InfluxValue, NewRelicRow, Result } from "./analysis/result.ts";
export { LIMITS } from "./budget.ts";
export { ExprError } from "./error.ts";
export { compileJsonPath } from "./jsonpath/jsonpath.ts";

// The language itself, for callers that bring their own variables and functions.
export type { Environment } from "./environment.ts";
export { evaluate } from "./evaluate.ts";
export { define, type FunctionTable } from "./functions.ts";
export * as parameters from "./parameters.ts";
export { toData, toJson, toText } from "./print.ts";
export { type Reference, referencesIn } from "./references.ts";
export * as types from "./types.ts";
export { type Key, NIL_MAP, shallowTypeOf, Struct, TextMap, toValue, type Value } from "./values.ts";
