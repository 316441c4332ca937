import { Budget } from "./budget.ts";
import { ExprError } from "./error.ts";
import { formatTime, RFC_3339 } from "./time/layout.ts";
import { Duration, Time } from "./time/time.ts";
import { Zone } from "./time/zone.ts";
import { Enum, isList, isMap, Struct, type Value, type ValueMap } from "./values.ts";

const TIME_LAYOUT = "2006-01-02 15:04:05.999999999 -0700 MST";
const STEPS_PER_VALUE = 4;

/** The text that Go's `%v` would give. Each level is charged, as each level copies what is inside it. */
export function toText(value: Value, budget: Budget): string {
  budget.step(STEPS_PER_VALUE);
  return budget.text(budget.nested(() => spellText(value, budget)));
}

function spellText(value: Value, budget: Budget): string {
  const spaced = (items: Iterable<Value>): string =>
    Array.from(items, (item) => toText(item, budget)).join(" ");
  if (value === null) return "<nil>";
  if (typeof value === "number") return floatText(value);
  if (isList(value)) return `[${spaced(value)}]`;
  if (isMap(value)) {
    const entries = sortedEntries(value, budget).map(([key, item]) => `${key}:${toText(item, budget)}`);
    return `map[${entries.join(" ")}]`;
  }
  if (value instanceof Struct) return value.behaviour?.text ?? `{${spaced(value.fields.values())}}`;
  if (value instanceof Time) return formatTime(value, TIME_LAYOUT, budget);
  if (value instanceof Enum) return value.label;
  return value instanceof Zone ? value.name : value.toString();
}

function floatText(float: number): string {
  if (Number.isNaN(float)) return "NaN";
  if (!Number.isFinite(float)) return float > 0 ? "+Inf" : "-Inf";
  if (Object.is(float, -0)) return "-0";
  const size = Math.abs(float);
  const plain = size === 0 || (size >= 1e-4 && size < 1e6);
  return plain ? String(float) : float.toExponential().replace(/(?<=e[-+])\d$/, "0$&");
}

/** The value as JSON data. */
export function toData(value: Value): unknown {
  return JSON.parse(toJson(value));
}

/** JSON as Go writes it, with sorted keys. It is one line, unless it is given the `indent` to start from. */
export function toJson(value: Value, budget = new Budget(), indent?: string): string {
  budget.step(STEPS_PER_VALUE);
  budget.allocateCharacters(indent?.length ?? 0);
  return budget.text(budget.nested(() => spellJson(value, budget, indent)));
}

function spellJson(value: Value, budget: Budget, indent: string | undefined): string {
  const inner = indent === undefined ? undefined : `${indent}  `;
  const block = (open: string, lines: readonly string[], close: string): string =>
    lines.length === 0 || inner === undefined
      ? open + lines.join() + close
      : `${open}\n${inner}${lines.join(`,\n${inner}`)}\n${indent}${close}`;
  const element = (item: Value): string => toJson(item, budget, inner);
  const property = ([key, item]: readonly [string, Value]): string =>
    `${quote(key, budget)}:${inner ? " " : ""}${element(item)}`;

  if (typeof value === "string") return quote(value, budget);
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new ExprError(`${floatText(value)} cannot be written as JSON`);
  }
  if (isList(value)) return block("[", value.map(element), "]");
  if (isMap(value)) return block("{", sortedEntries(value, budget).map(property), "}");
  if (value instanceof Struct && value.behaviour?.text !== undefined)
    return quote(value.behaviour.text, budget);
  if (value instanceof Struct)
    return block("{", Array.from(value.behaviour?.json ?? value.fields, property), "}");
  if (value instanceof Time) return quote(formatTime(value, RFC_3339, budget), budget);
  if (value instanceof Duration) return String(value.nanoseconds);
  if (value instanceof Enum) return value.ordinal?.toString() ?? quote(value.label, budget);
  return value instanceof Zone ? "{}" : String(value);
}

/** Escapes what HTML gives meaning to, as Go does. */
function quote(text: string, budget: Budget): string {
  budget.step(text.length);
  return JSON.stringify(text).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function sortedEntries(map: ValueMap, budget: Budget): (readonly [string, Value])[] {
  return [...map]
    .toSorted(([a], [b]) => (a !== null && b !== null && a < b ? -1 : 1))
    .map(([key, item]) => [toText(key, budget), item]);
}
