import {
  Document,
  isAlias,
  isCollection,
  isMap,
  isScalar,
  isSeq,
  type Node,
  Pair,
  type Scalar,
  type ScalarTag,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { goQuoted } from "../../../model/go-quoted.ts";
import { byKey, isBlank, overlaid } from "./yaml-overlay.ts";
import { parseYaml } from "./yaml.ts";

/** Every scalar stays the text that it was, so `1.10`, `0777` and `yes` mean afterwards what they meant before. */
const VERBATIM = { schema: "failsafe" } as const;

const LAYOUT = {
  lineWidth: 0,
  doubleQuotedMinMultiLineLength: Infinity,
  flowCollectionPadding: false,
  indentSeq: false,
  singleQuote: true,
};

/** Writes `key:` as it was. The library would make it an empty string. */
const BLANK: ScalarTag = {
  tag: "tag:yaml.org,2002:null",
  default: true,
  identify: (value) => value === null,
  resolve: () => null,
  stringify: () => "",
};

/** A file's document with its aliases written out, since a later file may replace their anchors. */
export function readLayer(text: string): Document | undefined {
  const [document, ...others]: Document[] = parseYaml(text, VERBATIM);
  if (!document) return undefined;
  if (others.length > 0) throw new Error("it has several documents");
  // Throws on aliases that multiply, or that contain themselves.
  JSON.stringify(document.toJS());

  const contents = expand(document.contents, aliasesIn(document));
  if (!isMap(contents) && !isSeq(contents)) throw new Error("it is neither a mapping nor a list");
  return Object.assign(document, { contents });
}

/** Laid out as Kargo does it, with no blank lines and with lists that are not indented. Modifies the layers. */
export function mergeLayers([base, ...overlays]: readonly Document[]): string {
  if (!base) return "";
  const contents = overlays.reduce<unknown>((sum, overlay) => overlaid(sum, overlay.contents), base.contents);
  const merged = new Document(contents ?? {}, { ...VERBATIM, customTags: [BLANK] });
  merged.commentBefore = base.commentBefore;
  visit(merged, {
    Node(_role, node, ancestors) {
      delete node.anchor;
      node.spaceBefore = false;
      if (isCollection(node) && node.items.length === 0) node.flow = true;
      if (!isScalar(node)) return;
      if (ancestors.some((each) => isCollection(each) && each.flow)) fitBetweenBrackets(node);
      else if (isBlank(node)) node.value = null;
    },
  });
  const ending = base.comment?.replace(/^/gm, "#").concat("\n") ?? "";
  // The library puts these characters in double quotes, but does not escape them.
  return merged.toString(LAYOUT).replace(/[\x7f-\x9f]/g, (mark) => goQuoted(mark).slice(1, -1)) + ending;
}

/** There, a blank is no value at all, and Go's parser takes `?` and `:` for syntax. */
function fitBetweenBrackets(scalar: Scalar): void {
  const text = String(scalar.value);
  if (isBlank(scalar)) scalar.value = "null";
  else if (text.includes("\n") || scalar.type?.startsWith("BLOCK")) scalar.type = "QUOTE_DOUBLE";
  else if (scalar.type === "PLAIN" && /[?:]/.test(text)) scalar.type = "QUOTE_SINGLE";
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
    .flatMap((source) => {
      if (!isMap(source)) throw new Error("the value of << is not a mapping");
      return source.items;
    });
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

function isMergeKey({ key }: Pair): boolean {
  return isScalar(key) && key.type === "PLAIN" && key.value === "<<";
}
