import {
  Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type Node,
  Pair,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { isNullText } from "./yaml-scalar.ts";
import { parseYaml } from "./yaml.ts";

/** Every scalar stays the text that it was, so `1.10`, `0777` and `yes` mean afterwards what they meant before. */
const VERBATIM = { schema: "failsafe" } as const;

/** A file's mapping with its aliases written out, since a later file may replace their anchors. */
export function readLayer(text: string): YAMLMap | undefined {
  const [document, ...others] = parseYaml(text, VERBATIM);
  if (!document) return undefined;
  if (others.length > 0) throw new Error("it has several documents");
  // Throws on aliases that multiply, or that contain themselves.
  JSON.stringify(document.toJS());

  const layer = expand(document.contents, aliasesIn(document));
  if (!isMap(layer)) throw new Error("it is not a mapping");
  layer.commentBefore = [document.commentBefore, layer.commentBefore].filter(Boolean).join("\n") || null;
  return layer;
}

/** Mappings merge, a null removes, and anything else replaces. Modifies the layers. */
export function mergeLayers([base, ...overlays]: readonly YAMLMap[]): string {
  if (!base) return "";
  for (const overlay of overlays) mergeInto(base, overlay);
  const merged = new Document(base, VERBATIM);
  visit(merged, {
    Node(_role, node) {
      delete node.anchor;
      if (isMap(node) && node.items.length > 0) node.flow = false;
      if (isScalar(node) && node.type === "PLAIN" && node.value === "" && !node.tag) node.value = "null";
    },
  });
  return merged.toString({ lineWidth: 0, flowCollectionPadding: false });
}

function mergeInto(base: YAMLMap, overlay: YAMLMap): void {
  const pairs = byKey(base.items);
  for (const [key, pair] of byKey(overlay.items)) {
    const existing = pairs.get(key);
    if (!existing) pairs.set(key, pair);
    else if (isNull(pair.value)) pairs.delete(key);
    else if (isMap(existing.value) && isMap(pair.value)) mergeInto(existing.value, pair.value);
    else existing.value = pair.value;
  }
  base.items = [...pairs.values()];
}

/** What each alias stands for. The library would search the whole document for every one. */
function aliasesIn(document: Document): ReadonlyMap<Node, Node | undefined> {
  const [anchors, aliases] = [new Map<string, Node>(), new Map<Node, Node | undefined>()];
  visit(document, {
    Node(_role, node) {
      if (isAlias(node)) aliases.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });
  return aliases;
}

function expand(node: unknown, aliases: ReadonlyMap<Node, Node | undefined>): unknown {
  if (isAlias(node)) return expand(aliases.get(node), aliases);
  if (isSeq(node))
    return withItems(
      node,
      node.items.map((item) => expand(item, aliases)),
    );
  if (!isMap(node)) return isScalar(node) ? node.clone() : node;

  const pairs = node.items.map(({ key, value }) => new Pair(expand(key, aliases), expand(value, aliases)));
  const own = pairs.filter((pair) => !isMergeKey(pair));
  const inherited = pairs
    .filter(isMergeKey)
    .flatMap(({ value }) => (isSeq(value) ? value.items : [value]))
    .flatMap((source) => (isMap(source) ? source.items : []));
  return withItems(node, [...byKey([...own, ...inherited]).values()]);
}

/** The library's `clone` would copy all the old items first, once for each level above them. */
function withItems(collection: YAMLMap | YAMLSeq, items: readonly unknown[]): unknown {
  const properties = {
    ...Object.getOwnPropertyDescriptors(collection),
    items: { value: items, writable: true },
  };
  return Object.create(Object.getPrototypeOf(collection) as object, properties);
}

/** The first of each key. */
function byKey(pairs: readonly Pair[]): Map<unknown, Pair> {
  const found = new Map<unknown, Pair>();
  for (const pair of pairs) {
    const key = isScalar(pair.key) ? pair.key.value : pair.key;
    if (!found.has(key)) found.set(key, pair);
  }
  return found;
}

function isMergeKey({ key }: Pair): boolean {
  return isScalar(key) && key.type === "PLAIN" && key.value === "<<";
}

function isNull(node: unknown): boolean {
  return isScalar(node) && node.type === "PLAIN" && isNullText(String(node.value));
}
