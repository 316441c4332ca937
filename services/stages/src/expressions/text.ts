import {
  define,
  ExprError,
  type FunctionTable,
  parameters,
  toJson,
  toText,
  types,
  type Value,
} from "@slipway/expr";
import { goQuoted } from "../model/go-quoted.ts";
import { toYaml } from "./to-yaml.ts";

const { anything } = parameters;

/** Nil would be written as the word `null`, which is nearly always a misspelt or missing name. */
export class NilInTextError extends ExprError {}

/** How a result is spliced into a string. */
export function spliced(value: Value): string {
  return typeof value === "string" ? value : toJson(value);
}

/** Each result is added to `meanings`, with the string that it stands for where it is all of a field. */
export function textFunctions(meanings = new Map<string, string>()): FunctionTable {
  function writing(
    write: (value: Value) => string,
    mean: (value: Value, text: string) => string,
  ): FunctionTable[string] {
    return define([anything], types.STRING, ([value], { budget }) => {
      const text = budget.text(write(value));
      meanings.set(text, mean(value, text));
      return text;
    });
  }
  const itself = (_value: Value, text: string): string => text;
  const inQuotes = (value: Value): string => {
    if (value === null) throw new NilInTextError("nil cannot be quoted");
    return `"${toJson(value)}"`;
  };
  return {
    string: define([anything], types.STRING, ([value], { budget }) => {
      if (value === null) throw new NilInTextError("nil cannot be made a string");
      return toText(value, budget);
    }),
    quote: writing((value) => (typeof value === "string" ? goQuoted(value) : inQuotes(value)), spliced),
    unsafeQuote: writing(inQuotes, (value) => toJson(value)),
    asJSON: writing((value) => `${toJson(value, undefined, "")}\n`, itself),
    asYAML: writing(toYaml, itself),
  };
}
