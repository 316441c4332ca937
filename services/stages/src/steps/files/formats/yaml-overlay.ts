// One YAML document over another, by the rules of a strategic merge patch, which are Kargo's.
import {
  isCollection,
  isMap,
  isScalar,
  isSeq,
  type Pair,
  type Scalar,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { TerminalError } from "../../../model/terminal-error.ts";
import { canBePlain, isNullText } from "../../../model/yaml-scalar.ts";
import { mergeKeysOf } from "./merge-keys.ts";

const DIRECTIVE = "$patch";

/** Where a value is, in an object of which `apiVersion`. */
interface Position {
  readonly apiVersion: string;
  readonly parent: string;
  readonly field: string;
}

/** Modifies both. Undefined if nothing is left. */
export function overlaid(base: unknown, overlay: unknown): unknown {
  const object = [base, overlay].find((each) => fieldOf(each, "kind") && fieldOf(each, "apiVersion"));
  return merged(base, overlay, { apiVersion: fieldOf(object, "apiVersion") ?? "", parent: "", field: "" });
}

/** Either side may be absent. */
function merged(base: unknown, overlay: unknown, at: Position): unknown {
  if (isNull(overlay)) return undefined;
  const directive = takeDirective(overlay);
  if (directive === "delete") return undefined;

  const winner = overlay ?? base;
  const under = overlay === undefined || directive === "replace" ? undefined : base;
  const keys = mergeKeysOf(at.apiVersion, at.parent, at.field);
  if (isScalar(winner) && isBlank(winner)) return undefined;

  let result = winner;
  if (isMap(winner))
    result = isMap(under) ? mergedMap(under, winner, at) : tidied(winner, at, winner === overlay);
  if (isSeq(winner) && isSeq(under) && keys) result = mergedList(under, winner, keys, at);
  if (overlay !== undefined) keepStyle(base, result);
  return result;
}

/** The base's keys keep their order, and new ones follow in the order of the alphabet. */
function mergedMap(base: YAMLMap, overlay: YAMLMap, at: Position): YAMLMap {
  const [old, given] = [byKey(base.items), byKey(overlay.items)];
  if (old.size === 0) base.flow = overlay.flow === true;
  const added = [...given].filter(([name]) => !old.has(name)).sort(([a], [b]) => (a < b ? -1 : 1));
  for (const [, { key }] of added) if (isScalar(key)) key.commentBefore = null;
  base.items = [...old, ...added].flatMap(([name, pair]) =>
    withValue(pair, merged(old.get(name)?.value, given.get(name)?.value, inside(at, name))),
  );
  return base;
}

/** A mapping that only one side has. It still loses its empty values, and an overlay's loses its nulls. */
function tidied(map: YAMLMap, at: Position, isOverlay: boolean): YAMLMap {
  map.items = [...byKey(map.items)].flatMap(([name, pair]) => {
    const [base, overlay] = isOverlay ? [undefined, pair.value] : [pair.value, undefined];
    return withValue(pair, merged(base, overlay, inside(at, name)));
  });
  return map;
}

function mergedList(base: YAMLSeq, overlay: YAMLSeq, keys: readonly string[], at: Position): YAMLSeq {
  function identityOf(item: unknown): unknown {
    if (isScalar(item)) return item.value;
    const values = keys.map((key) => fieldOf(item, key) ?? (key === "protocol" ? "TCP" : undefined));
    return values[0] === undefined ? item : JSON.stringify(values);
  }
  if (base.items.length === 0) base.flow = overlay.flow === true;
  const items = [...base.items];
  const indexes = new Map(items.map((item, index) => [identityOf(item), index]));
  for (const item of overlay.items) {
    const index = indexes.get(identityOf(item)) ?? items.length;
    items[index] = merged(items[index], item, at);
  }
  base.items = items.filter((item) => item !== undefined);
  return base;
}

/** A new value is written in the old one's style, unless that would change its type. */
function keepStyle(old: unknown, result: unknown): void {
  if (isCollection(old) && isCollection(result) && old.items.length > 0) result.flow = old.flow === true;
  if (!isScalar(old) || !isScalar(result) || !old.type || old.type === result.type || isNull(old)) return;
  const text = String(result.value);
  const isEitherPlain = old.type === "PLAIN" || result.type === "PLAIN";
  if (!isEitherPlain || canBePlain(text)) result.type = old.type;
  else if (result.type !== "PLAIN") result.type = text.includes("\n") ? "BLOCK_LITERAL" : "QUOTE_DOUBLE";
}

/** Removes `$patch` from a mapping, or the item that holds only that from a list, and gives its value. */
function takeDirective(node: unknown): string | undefined {
  const holder = isSeq(node)
    ? node.items.find((item) => isMap(item) && item.items.length === 1 && item.has(DIRECTIVE))
    : node;
  const directive = fieldOf(holder, DIRECTIVE);
  if (directive === undefined) return undefined;
  if (!["delete", "merge", "replace"].includes(directive))
    throw new TerminalError(`${DIRECTIVE} must be delete, merge or replace`);
  if (isSeq(node)) node.items = node.items.filter((item) => item !== holder);
  if (isMap(node)) node.delete(DIRECTIVE);
  return directive;
}

function inside({ apiVersion, field }: Position, name: string): Position {
  return { apiVersion, parent: field, field: name };
}

function withValue(pair: Pair, value: unknown): Pair[] {
  return value === undefined ? [] : [Object.assign(pair, { value })];
}

function fieldOf(node: unknown, name: string): string | undefined {
  const value = isMap(node) ? node.get(name) : undefined;
  return typeof value === "string" ? value : undefined;
}

/** The first of each key. */
export function byKey(pairs: readonly Pair[]): Map<string, Pair> {
  const found = new Map<string, Pair>();
  for (const pair of pairs) {
    const key = String(pair.key);
    if (!found.has(key)) found.set(key, pair);
  }
  return found;
}

/** As the value of `key:`. */
export function isBlank({ type, value, tag }: Scalar): boolean {
  return type === "PLAIN" && value === "" && !tag;
}

function isNull(node: unknown): boolean {
  if (!isScalar(node)) return false;
  return node.tag
    ? node.tag === "tag:yaml.org,2002:null"
    : node.type === "PLAIN" && isNullText(String(node.value));
}
