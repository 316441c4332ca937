import { ExprError, quote } from "../error.ts";
import { define, type FunctionTable } from "../functions.ts";
import { parseDecimal, parseInteger, truncate } from "../numbers.ts";
import { anything, nominally, text } from "../parameters.ts";
import { toJson, toText } from "../print.ts";
import { Duration } from "../time/time.ts";
import { ANY, FLOAT, INT, STRING, type Kind } from "../types.ts";
import { Enum, isNumber, kindOf, toValue, unexpected, type Value } from "../values.ts";

const CONVERTIBLE = "a number or a string";

/** The kinds for which `type()` returns Go's name. */
const GO_NAMES: Readonly<Partial<Record<Kind, string>>> = {
  list: "array",
  record: "struct",
  time: "time.Time",
  duration: "time.Duration",
  timezone: "time.Location",
};

export const CONVERSIONS: FunctionTable = {
  int: define([nominally(CONVERTIBLE, "int", "float", "string", "duration", "enum")], INT, ([value]) => {
    if (value instanceof Duration) return value.nanoseconds;
    return value instanceof Enum && value.ordinal !== undefined ? value.ordinal : toInt(value);
  }),
  float: define([nominally(CONVERTIBLE, "int", "float", "string")], FLOAT, ([value]) => toFloat(value)),
  string: define([anything], STRING, ([value], { budget }) => toText(value, budget)),
  type: define([anything], STRING, ([value]) => GO_NAMES[kindOf(value)] ?? kindOf(value)),

  toJSON: define([anything], STRING, ([value], { budget }) => toJson(value, budget, "")),
  fromJSON: define([text], ANY, ([json], { budget }) => {
    budget.step(json.length);
    return toValue(parseJson(json), budget);
  }),

  toBase64: define([text], STRING, ([value], { budget }) =>
    budget.text(Buffer.from(value).toString("base64")),
  ),
  fromBase64: define([text], STRING, ([value], { budget }) => {
    budget.step(value.length);
    const encoded = value.replace(/[\r\n]+/g, "");
    if (encoded.length % 4 !== 0 || /[^A-Za-z\d+/]/.test(encoded.replace(/==?$/, ""))) {
      throw new ExprError(`not base64: ${quote(value)}`);
    }
    return budget.text(Buffer.from(encoded, "base64").toString());
  }),
};

export function toInt(value: Value): bigint {
  if (typeof value === "bigint") return value;
  if (typeof value === "number") return truncate(value);
  if (typeof value === "string") return parseInteger(value);
  throw unexpected(CONVERTIBLE, value);
}

export function toFloat(value: Value): number {
  if (isNumber(value)) return Number(value);
  if (typeof value === "string") return parseDecimal(value);
  throw unexpected(CONVERTIBLE, value);
}

function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch (cause) {
    throw new ExprError(`not JSON: ${quote(json)}`, { cause });
  }
}
