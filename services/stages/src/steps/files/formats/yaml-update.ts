import {
  type Alias,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isScalar,
  isSeq,
  type Node,
  type Scalar,
  visit,
  type YAMLMap,
} from "yaml";
import { type Part, splitKey, type Update } from "./key.ts";
import { type Splice, withSplices } from "./splice.ts";
import { type Place, yamlText } from "../../../model/yaml-scalar.ts";
import { parseYaml } from "./yaml.ts";

interface Target {
  readonly node: Scalar | Alias;
  readonly inFlow: boolean;
  readonly document: Document;
}

const REPEATED = Symbol("repeated");
const indexes = new WeakMap<YAMLMap, ReadonlyMap<unknown, unknown>>();

/** Where a new value goes. The old one's tag and anchor stay in front of it. */
export interface Slot extends Place {
  readonly tag: string | undefined;
  readonly anchor: string | undefined;
  /** Whether an alias here could have this name. */
  readonly seesAnchor: (name: string) => boolean;
}

export interface Spelling {
  readonly text: string;
  /** Its comment then replaces the old value's. */
  readonly hasComment?: boolean;
}

export type Spell = (value: unknown, slot: Slot) => Spelling;

/** Quoted only where it has to be, as in Kargo. Between braces the file may be JSON, which needs its quotes. */
export const literally: Spell = (value, place) => ({ text: yamlText(value, place.inFlow ? place : {}) });

/** Replaces scalars, each in the first document that has its key, and no other byte. */
export function updateYaml(text: string, updates: readonly Update[], spell = literally): string {
  const documents = parseYaml(text, { uniqueKeys: false });
  // Of two updates of one scalar, the last counts.
  const splices = new Map<Target["node"], Splice>();
  const collections = new Set<string>();
  for (const [index, { key, value }] of updates.entries()) {
    // What an earlier update has written is not in these documents.
    if (leadsInto(collections, key))
      return updateYaml(withSplices(text, [...splices.values()]), updates.slice(index), spell);
    const { node, inFlow, document } = locate(documents, key);
    const { tag, anchor } = node;
    if (tag && !suitsTag(value, tag)) throw new Error(`the new value of ${key} does not suit its tag`);
    const style = isScalar(node) ? node.type : undefined;
    const seesAnchor = (name: string): boolean => hasAnchorBefore(node, name, document);
    const written = spell(value, { style, inFlow, tag, anchor, seesAnchor });
    if (/^[[{]/.test(written.text)) collections.add(key);
    splices.set(node, spliceOf(text, node, written));
  }
  return withSplices(text, [...splices.values()]);
}

function leadsInto(collections: ReadonlySet<string>, key: string): boolean {
  return [...key.matchAll(/\./g)].some(({ index }) => collections.has(key.slice(0, index)));
}

function spliceOf(text: string, node: Target["node"], { text: written, hasComment }: Spelling): Splice {
  const [start = 0, end = 0] = node.range ?? [];
  const old = text.slice(start, end);
  if (isScalar(node) && (node.type === "BLOCK_LITERAL" || node.type === "BLOCK_FOLDED")) {
    const headerComment = hasComment ? "" : (/^\S+(.*)/.exec(old)?.[1] ?? "");
    const blankLines = old.slice(old.trimEnd().length).replace(/^[ \t]+/, "");
    return { start, end, text: written + headerComment + blankLines };
  }
  // An empty value has no spaces of its own.
  const spaced = (old === "" && /\S/.test(text.charAt(start - 1)) ? " " : "") + written;
  if (hasComment) return { start, end: end + text.slice(end).search(/[\r\n]|$/), text: spaced };
  return { start, end, text: spaced + (text[end] === "#" ? " " : "") };
}

/** An alias inside the value that has the anchor would contain itself. */
function hasAnchorBefore(target: Target["node"], name: string, document: Document): boolean {
  let latest: Node | undefined;
  let isUsable = false;
  visit(document, {
    Node(_role, node, ancestors) {
      if (node.anchor === name) latest = node;
      if (node !== target) return undefined;
      isUsable = latest !== undefined && !ancestors.includes(latest);
      return visit.BREAK;
    },
  });
  return isUsable;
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
  for (const document of documents) {
    let node: unknown = document.contents;
    let inFlow = false;
    for (const part of parts) {
      if (isAlias(node)) throw new Error(`${key} is behind the alias *${node.source}; update its anchor`);
      inFlow ||= isCollection(node) && node.flow === true;
      node = childOf(node, part);
    }
    if (isScalar(node) || isAlias(node)) return { node, inFlow, document };
    if (node !== undefined) throw new Error(`${key} is not a scalar`);
  }
  throw new Error(`it has no key ${key}`);
}

function childOf(node: unknown, { name, index = -1 }: Part): unknown {
  if (isSeq(node)) return node.items[index];
  if (!isMap(node)) return undefined;
  const value = valuesIn(node).get(name);
  if (value === REPEATED) throw new Error(`it has the key ${name} twice`);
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
