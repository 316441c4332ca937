import type { AST } from "toml-eslint-parser";
import { splitKey, type Update } from "./key.ts";
import { type Splice, withSplices } from "./splice.ts";
import { Branch, parseToml } from "./toml.ts";

/** Replaces values, and no other byte. Gives the new text, and each update as the commit message shows it. */
export function updateToml(text: string, updates: readonly Update[]): { text: string; details: string[] } {
  const root = parseToml(text);
  const splices = new Map<AST.TOMLValue, Splice>();
  const details = updates.map((update) => {
    const old = valueAt(root, update.key);
    const [[start, end], spelt] = [old.range, spell(update, old)];
    splices.set(old, { start, end, text: spelt });
    return `${update.key}: ${spelt}`;
  });
  return { text: withSplices(text, [...splices.values()]), details };
}

function valueAt(root: Branch, key: string): AST.TOMLValue {
  let node: Branch | AST.TOMLValue | undefined = root;
  for (const { name, index } of splitKey(key)) {
    // Kargo's key for the `[a.b]` after an `[[a]]` has no index. That is clear while there is only one `[[a]]`.
    if (node instanceof Branch && node.isArray && index === undefined && !node.has(name)) {
      if (node.size > 1) throw new Error(`${key} needs an index before ${name}`);
      node = node.get("0");
    }
    node = node instanceof Branch ? node.get(name) : undefined;
  }
  if (node === undefined) throw new Error(`it has no key ${key}`);
  if (node instanceof Branch)
    throw new Error(`${key} is ${node.isArray ? "an array" : "a table"}, not a single value`);
  return node;
}

/** As Kargo writes it, except that a whole number is an integer unless it replaces a float, and a date stays a date. */
function spell({ key, value }: Update, old: AST.TOMLValue): string {
  if (typeof value === "boolean") return `${value}`;
  if (typeof value === "number") {
    const digits = value.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: 21 });
    const isFloat = old.kind === "float" || Math.abs(value) >= 2 ** 63;
    return isFloat && Number.isInteger(value) ? `${digits}.0` : digits;
  }
  if (typeof value !== "string")
    throw new Error(`the value for ${key} must be a string, a number or a boolean`);
  // TOML has no lone surrogates.
  return old.value instanceof Date && isDateOrTime(value) ? value : quoted(Buffer.from(value).toString());
}

function quoted(text: string): string {
  if (!/'|(?![\t\x80-\x9F])\p{Cc}/u.test(text)) return `'${text}'`;
  // JSON's escapes are TOML's too, but TOML has no raw DEL.
  return JSON.stringify(text)
    .replaceAll("\x7F", "\\u007F")
    .replace(/\\(?:u(\w{4})|.)/g, (escape, hex?: string) => (hex ? `\\u${hex.toUpperCase()}` : escape));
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
