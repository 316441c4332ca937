import type { AST } from "toml-eslint-parser";
import { splitKey, type Update } from "./key.ts";
import { type Splice, withSplices } from "./splice.ts";
import { Branch, parseToml } from "./toml.ts";

/** Replaces values, and no other byte. Gives the new text, and each update as the commit message shows it. */
export function updateToml(text: string, updates: readonly Update[]): { text: string; details: string[] } {
  const root = parseToml(text);
  const splices = new Map<AST.TOMLValue, Splice>();
  for (const update of updates) {
    const old = valueAt(root, update.key);
    const [start, end] = old.range;
    if (old.value === update.value) splices.delete(old);
    else splices.set(old, { start, end, text: spell(update, old) });
  }
  return {
    text: withSplices(text, [...splices.values()]),
    details: updates.map((update) => `${update.key}: ${spell(update)}`),
  };
}

function valueAt(root: Branch, key: string): AST.TOMLValue {
  let node: Branch | AST.TOMLValue | undefined = root;
  for (const { name } of splitKey(key)) node = node instanceof Branch ? node.get(name) : undefined;
  if (node === undefined) throw new Error(`it has no key ${key}`);
  if (node instanceof Branch)
    throw new Error(`${key} is ${node.isArray ? "an array" : "a table"}, not a single value`);
  return node;
}

/** A string takes the old one's quotes where it can. A float stays a float, and a date a date. */
function spell({ key, value }: Update, old?: AST.TOMLValue): string {
  if (typeof value === "boolean") return `${value}`;
  if (typeof value === "number") {
    if (Math.abs(value) >= 2 ** 63) return value.toExponential();
    return Number.isInteger(value) && old?.kind === "float" ? `${value}.0` : `${value}`;
  }
  if (typeof value !== "string")
    throw new Error(`the value for ${key} must be a string, a number or a boolean`);
  if (old?.value instanceof Date && isDateOrTime(value)) return value;

  const isLiteral =
    (old === undefined || (old.kind === "string" && old.style === "literal")) && !/['\p{Cc}]/u.test(value);
  // JSON's escapes are TOML's too, but TOML has no lone surrogates and no raw DEL.
  return isLiteral
    ? `'${value}'`
    : JSON.stringify(Buffer.from(value).toString()).replaceAll("\x7F", "\\u007F");
}

function isDateOrTime(text: string): boolean {
  if (!/^\d[\d:.TZ +-]*[\dZ]$/i.test(text)) return false;
  try {
    const node = parseToml(`a = ${text}`).get("a");
    return !(node instanceof Branch) && node?.value instanceof Date;
  } catch {
    return false;
  }
}
