import { ExprError } from "./error.ts";
import type { Argument, Parameter, Predicate } from "./functions.ts";
import { Duration, Time } from "./time/time.ts";
import { Zone } from "./time/zone.ts";
import { mayBe, type Kind } from "./types.ts";
import { expectBool, isList, isMap, isNumber, unexpected, type Value } from "./values.ts";

export const anything: Parameter<Value> = {
  expects: "a value",
  admits: () => true,
  read(argument, budget) {
    if (argument === undefined || typeof argument === "function") throw new ExprError("expected a value");
    if (typeof argument === "string") budget.scan(argument);
    return argument;
  },
};

/** The type check rejects other kinds. A kind that is known only at run time is left to the function. */
export function nominally(expects: string, ...kinds: readonly Kind[]): Parameter<Value> {
  return { ...anything, expects, admits: (type) => mayBe(type, ...kinds) };
}

function strictly<T extends Value>(
  expects: string,
  kinds: readonly Kind[],
  accepts: (value: Value) => value is T,
): Parameter<T> {
  return {
    ...nominally(expects, ...kinds),
    read(argument, budget) {
      const value = anything.read(argument, budget);
      if (!accepts(value)) throw unexpected(expects, value);
      return value;
    },
  };
}

export const text = strictly("a string", ["string"], (value) => typeof value === "string");
export const int = strictly("an int", ["int"], (value) => typeof value === "bigint");
export const number = strictly("a number", ["int", "float"], isNumber);
export const list = strictly("a list", ["list"], isList);
export const map = strictly("a map", ["map"], isMap);
export const time = strictly("a time", ["time"], (value) => value instanceof Time);
export const duration = strictly("a duration", ["duration"], (value) => value instanceof Duration);
export const zone = strictly("a timezone", ["timezone"], (value) => value instanceof Zone);

export const float: Parameter<number> = {
  ...strictly("a float", ["int", "float"], (value) => typeof value === "number"),
  widensLiterals: true,
};

/** An int, or a float read from JSON that stands for one. */
export const count: Parameter<number> = {
  ...int,
  read: (argument, budget) => Math.trunc(Number(number.read(argument, budget))) || 0,
};

export const selector: Parameter<Predicate> = {
  expects: "a predicate",
  pointers: ["#"],
  admits: () => true,
  read: readPredicate,
};

export const mapper: Parameter<Predicate> = { ...selector, pointers: ["#", "#index"] };
export const reducer: Parameter<Predicate> = { ...selector, pointers: ["#", "#index", "#acc"] };

export const condition: Parameter<(element: Value, index: number) => boolean> = {
  expects: "a predicate that gives a bool",
  pointers: ["#"],
  admits: (type) => mayBe(type, "bool"),
  read(argument) {
    const predicate = readPredicate(argument);
    return (element, index) => expectBool(predicate(element, index));
  },
};

function readPredicate(argument: Argument): Predicate {
  if (typeof argument !== "function") throw new ExprError("expected a predicate");
  return argument;
}

export function optional<T>(parameter: Parameter<T>): Parameter<T | undefined> {
  return {
    ...parameter,
    optional: true,
    read: (argument, budget) => (argument === undefined ? undefined : parameter.read(argument, budget)),
  };
}

export function variadic<T>(parameter: Parameter<T>): Parameter<T> & { readonly variadic: true } {
  return { ...parameter, variadic: true };
}
