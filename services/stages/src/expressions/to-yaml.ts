// YAML in the layout of Kargo's `asYAML`. The library cannot indent to multiples of four inside a list's items.
import { Struct, toData, type Value } from "@slipway/expr";
import { blockScalar, inlineScalar } from "../model/yaml-scalar.ts";

const WIDTH = 4;
const KEY_PARTS = /\d+|[^]/gu;

export function toYaml(value: Value): string {
  // Throws for what is too large or too deep.
  toData(value);
  return `${linesOf(value, 0)?.join("\n") ?? scalarOf(value, WIDTH, 0)}\n`;
}

/** The entries of a collection that starts at this column, without their indentation. Undefined if it has none. */
function linesOf(value: Value, column: number): string[] | undefined {
  const lines = Array.isArray(value)
    ? value.map((item: Value) => itemOf(item, column))
    : entriesOf(value).map(([key, item]) => entryOf(key, item, column));
  return lines.length > 0 ? lines : undefined;
}

function itemOf(item: Value, column: number): string {
  return `- ${linesOf(item, column + 2)?.join(breakTo(column + 2)) ?? scalarOf(item, column + 2, column)}`;
}

function entryOf(key: string, item: Value, column: number): string {
  const inner = column + WIDTH - (column % WIDTH);
  const lines = linesOf(item, inner);
  return `${inlineScalar(key)}:${lines ? ["", ...lines].join(breakTo(inner)) : ` ${scalarOf(item, inner, column)}`}`;
}

function breakTo(column: number): string {
  return `\n${" ".repeat(column)}`;
}

function entriesOf(value: Value): (readonly [string, Value])[] {
  if (value instanceof Struct && value.behaviour?.text === undefined)
    return Array.from(value.fields, ([name, field]) => [name.toLowerCase(), field]);
  if (!(value instanceof Map)) return [];
  return Array.from(value, ([key, item]) => [String(key), item] as const).sort(([a], [b]) => byKey(a, b));
}

/** Numbers in a key count by their value. Signs come before numbers, and numbers before letters. */
function byKey(first: string, second: string): number {
  const [left, right] = [first.match(KEY_PARTS) ?? [], second.match(KEY_PARTS) ?? []];
  const at = left.findIndex((part, index) => part !== right[index]);
  const [a, b] = [left[at], right[at]];
  if (a === undefined || b === undefined) return left.length - right.length;
  const rankOf = (part: string): number => (/\p{L}/u.test(part) ? 2 : Number(/\d/.test(part)));
  return rankOf(a) - rankOf(b) || Number(a) - Number(b) || (a < b ? -1 : 1);
}

function scalarOf(value: Value, column: number, parentColumn: number): string {
  if (typeof value === "bigint") return String(value);
  const data = toData(value);
  if (typeof data !== "string") return JSON.stringify(data);
  return blockScalar(data, column, parentColumn) ?? inlineScalar(data);
}
