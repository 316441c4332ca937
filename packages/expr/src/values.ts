import { Budget } from "./budget.ts";
import { ExprError } from "./error.ts";
import { Duration, Time } from "./time/time.ts";
import { Zone } from "./time/zone.ts";
import { ANY, LIST, MAP, type Kind, type Type } from "./types.ts";

/** Ints are bigints and floats are numbers. Maps are `Map`s, so no key can reach a prototype. */
export type Value = Key | List | ValueMap | Struct | Enum | Time | Duration | Zone;
export type Key = null | boolean | bigint | number | string;
export type List = readonly Value[];
export type ValueMap = ReadonlyMap<Key, Value>;

/** What makes a record an object, such as a version. */
export interface Behaviour {
  /** Each takes one string at most. An object that is passed to one arrives as its `text`. */
  readonly methods?: Readonly<Record<string, (argument: string) => Value>>;
  /** What it prints as. */
  readonly text?: string;
  /** What it is written as in JSON, if that is not its fields. */
  readonly json?: ReadonlyMap<string, Value>;
}

/** Go's `map[string]string`, in which a missing key reads as "". To `??` and `== nil` it is still missing. */
export class TextMap extends Map<Key, Value> {}

/** Go's nil map, as an entry of another map: it equals nil, and so does whatever is read from it. */
export const NIL_MAP: ValueMap = new Map();

/** A record with fixed fields: unlike a missing key of a map, an unknown field is an error. */
export class Struct {
  readonly fields: ReadonlyMap<string, Value>;
  readonly behaviour: Behaviour | undefined;

  constructor(fields: Readonly<Record<string, Value>>, behaviour?: Behaviour) {
    this.fields = new Map(Object.entries(fields));
    this.behaviour = behaviour;
  }
}

/** A named constant, such as a weekday. It equals neither its label nor its ordinal until converted. */
export class Enum {
  readonly label: string;
  readonly ordinal: bigint | undefined;

  constructor(label: string, ordinal?: bigint) {
    this.label = label;
    this.ordinal = ordinal;
  }
}

export function isList(value: Value): value is List {
  return Array.isArray(value);
}

export function isMap(value: Value): value is ValueMap {
  return value instanceof Map;
}

export function isNumber(value: Value): value is bigint | number {
  return typeof value === "number" || typeof value === "bigint";
}

export function kindOf(value: Value): Exclude<Kind, "any"> {
  if (value === null) return "nil";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "bigint") return "int";
  if (typeof value === "number") return "float";
  if (typeof value === "string") return "string";
  if (isList(value)) return "list";
  if (value instanceof Time) return "time";
  if (value instanceof Duration) return "duration";
  if (value instanceof Zone) return "timezone";
  if (value instanceof Struct) return "record";
  return value instanceof Enum ? "enum" : "map";
}

/** The type of a value, with whatever it contains left to be checked at run time. */
export function shallowTypeOf(value: Value): Type {
  const kind = kindOf(value);
  if (kind === "list") return LIST;
  if (kind === "map") return MAP;
  return kind === "record" || kind === "enum" ? ANY : { kind };
}

export function unexpected(wanted: string, value: Value): ExprError {
  return new ExprError(`expected ${wanted}, got ${kindOf(value)}`);
}

export function expectBool(value: Value): boolean {
  if (typeof value !== "boolean") throw unexpected("a bool", value);
  return value;
}

export function expectString(value: Value): string {
  if (typeof value !== "string") throw unexpected("a string", value);
  return value;
}

export function expectKey(value: Value): Key {
  if (typeof value === "object" && value !== null) throw unexpected("a map key", value);
  return value;
}

/** Floats are truncated, because a position that was read from JSON is one. */
export function expectPosition(value: Value): number {
  if (!isNumber(value) || Number.isNaN(value)) throw unexpected("an int", value);
  return Math.trunc(Number(value));
}

/** Ints have 64 bits, and overflow wraps around. */
export function wrap(int: bigint): bigint {
  return BigInt.asIntN(64, int);
}

/** Converts JSON data, which may also hold bigints and dates, reading own properties only. */
export function toValue(data: unknown, budget = new Budget()): Value {
  switch (typeof data) {
    case "boolean":
    case "number":
    case "string":
      return data;
    case "bigint":
      return wrap(data);
    case "undefined":
      return null;
    case "object":
      return data === null ? null : budget.nested(() => objectToValue(data, budget));
    default:
      throw new ExprError(`a ${typeof data} is not data`);
  }
}

function objectToValue(data: object, budget: Budget): Value {
  if (data instanceof Date) return Time.fromMilliseconds(data.getTime());
  if (Array.isArray(data)) return Array.from(data, (item) => toValue(item, budget));
  return new Map(Object.entries(data).map(([key, item]) => [key, toValue(item, budget)]));
}
