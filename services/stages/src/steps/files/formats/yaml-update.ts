import {
  type Alias,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isScalar,
  isSeq,
  type Scalar,
  type YAMLMap,
} from "yaml";
import { indexIn, splitKey, type Update } from "./key.ts";
import { type Splice, withSplices } from "./splice.ts";
import { yamlText } from "./yaml-scalar.ts";
import { parseYaml } from "./yaml.ts";

interface Target {
  readonly node: Scalar | Alias;
  readonly inFlow: boolean;
}

const REPEATED = Symbol("repeated");
const indexes = new WeakMap<YAMLMap, ReadonlyMap<unknown, unknown>>();

/** Replaces scalars, each in the first document that has its key, and no other byte. */
export function updateYaml(text: string, updates: readonly Update[]): string {
  const documents = parseYaml(text, { uniqueKeys: false });
  // Of two updates of one scalar, the last counts.
  const splices = new Map<Target["node"], Splice>();
  const collections = new Set<string>();
  for (const [index, { key, value }] of updates.entries()) {
    // What an earlier update has written is not in these documents.
    if (leadsInto(collections, key))
      return updateYaml(withSplices(text, [...splices.values()]), updates.slice(index));
    if (typeof value === "object" && value !== null) collections.add(key);
    const target = locate(documents, key);
    const { tag } = target.node;
    if (tag && !suitsTag(value, tag)) throw new Error(`the new value of ${key} does not suit its tag`);
    splices.set(target.node, spliceOf(text, target, value));
  }
  return withSplices(text, [...splices.values()]);
}

function leadsInto(collections: ReadonlySet<string>, key: string): boolean {
  return [...key.matchAll(/\./g)].some(({ index }) => collections.has(key.slice(0, index)));
}

function spliceOf(text: string, { node, inFlow }: Target, value: unknown): Splice {
  const [start = 0, end = 0] = node.range ?? [];
  const old = text.slice(start, end);
  const style = isScalar(node) ? node.type : undefined;
  const written = yamlText(value, { style, inFlow });
  if (style === "BLOCK_LITERAL" || style === "BLOCK_FOLDED") {
    const headerComment = /^\S+(.*)/.exec(old)?.[1] ?? "";
    const blankLines = old.slice(old.trimEnd().length).replace(/^[ \t]+/, "");
    return { start, end, text: written + headerComment + blankLines };
  }
  // An empty value has no spaces of its own.
  const gapBefore = old === "" && /\S/.test(text.charAt(start - 1)) ? " " : "";
  return { start, end, text: gapBefore + written + (text[end] === "#" ? " " : "") };
}

function suitsTag(value: unknown, tag: string): boolean {
  const type = /^tag:yaml\.org,2002:(.*)/.exec(tag)?.[1];
  if (type === "int") return Number.isInteger(value);
  if (type === "float") return typeof value === "number";
  if (type === "bool") return typeof value === "boolean";
  return type === "null" ? value === null : typeof value !== "object";
}

function locate(documents: readonly Document[], key: string): Target {
  const parts = splitKey(key);
  for (const { contents } of documents) {
    let node: unknown = contents;
    let inFlow = false;
    for (const part of parts) {
      if (isAlias(node)) throw new Error(`${key} is behind the alias *${node.source}; update its anchor`);
      inFlow ||= isCollection(node) && node.flow === true;
      node = childOf(node, part);
    }
    if (isScalar(node) || isAlias(node)) return { node, inFlow };
    if (node !== undefined) throw new Error(`${key} is not a scalar`);
  }
  throw new Error(`it has no key ${key}`);
}

function childOf(node: unknown, part: string): unknown {
  if (isSeq(node)) return node.items[indexIn(part) ?? -1];
  if (!isMap(node)) return undefined;
  const value = valuesIn(node).get(part);
  if (value === REPEATED) throw new Error(`it has the key ${part} twice`);
  return value;
}

/** By key, so that many updates of one long mapping do not each search it. */
function valuesIn(map: YAMLMap): ReadonlyMap<unknown, unknown> {
  const known = indexes.get(map);
  if (known) return known;
  const values = new Map<unknown, unknown>();
  for (const { key, value } of map.items)
    if (isScalar(key)) values.set(key.source, values.has(key.source) ? REPEATED : value);
  indexes.set(map, values);
  return values;
}
