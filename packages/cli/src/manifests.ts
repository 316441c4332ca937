// Reads manifests as kubectl does, and remembers where each value was.
import type { Path } from "@slipway/resources";
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseAllDocuments,
  type ScalarTag,
} from "yaml";

export interface Manifest {
  /** Without the fields that were left empty, which the API server drops. */
  readonly value: unknown;
  /** The line of the field, or else of its nearest ancestor that exists. */
  readonly lineOf: (path: Path) => number;
}

export interface ParseError {
  readonly line: number;
  readonly message: string;
  /** kubectl would not read the document. */
  readonly isFatal: boolean;
}

/** kubectl reads YAML 1.1, where these are booleans too. The library's 1.1 goes further than kubectl's, and takes `.` for a number. */
const OLD_BOOLEANS: ScalarTag = {
  tag: "tag:yaml.org,2002:bool",
  default: true,
  test: /^(?:[yYnN]|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$/,
  resolve: (text) => /^(y|on)/i.test(text),
};
const OPTIONS = { merge: true, logLevel: "error", prettyErrors: false, customTags: [OLD_BOOLEANS] } as const;
const MAX_ALIASES = 10_000;

export function readManifests(bytes: Buffer): { manifests: Manifest[]; parseErrors: ParseError[] } {
  const manifests: Manifest[] = [];
  const parseErrors: ParseError[] = [];
  for (const text of streamsIn(decoded(bytes))) {
    const lineCounter = new LineCounter();
    const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
    for (const document of parseAllDocuments(text, {
      ...OPTIONS,
      customTags: [...OPTIONS.customTags],
      lineCounter,
    })) {
      const broken = document.errors.find(({ code }) => code !== "DUPLICATE_KEY");
      for (const { message, pos } of broken ? [broken] : document.errors)
        parseErrors.push({
          line: lineAt(pos[0]),
          message: broken ? message : "this key is given twice, and the last counts",
          isFatal: Boolean(broken),
        });
      if (broken) continue;
      try {
        const value: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
        const whole = {
          value: withoutNulls(value),
          lineOf: (path: Path) => lineAt(offsetOf(document, path)),
        };
        if (value !== null) manifests.push(...itemsOf(whole));
      } catch (error) {
        parseErrors.push({
          line: lineAt(document.contents?.range[0]),
          message: (error as Error).message,
          isFatal: true,
        });
      }
    }
  }
  return { manifests, parseErrors };
}

function decoded(bytes: Buffer): string {
  // PowerShell's `>` writes UTF-16.
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n");
}

/** JSON objects may follow each other with nothing between them. Each is padded so that its lines keep their numbers. */
function streamsIn(text: string): string[] {
  if (!/^\s*\{\s*"/.test(text)) return [text];
  const objects: string[] = [];
  let [depth, start, line] = [0, 0, 0];
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g)) {
    if (token === "{") depth++;
    if (token !== "}" || --depth !== 0 || !/^\s*\{/.test(text.slice(index + 1))) continue;
    const object = text.slice(start, index + 1);
    objects.push("\n".repeat(line) + object);
    [start, line] = [index + 1, line + object.split("\n").length - 1];
  }
  return [...objects, "\n".repeat(line) + text.slice(start)];
}

function itemsOf({ value, lineOf }: Manifest): Manifest[] {
  const { items, kind, apiVersion } = value as { items?: unknown; kind?: unknown; apiVersion?: unknown };
  if (!Array.isArray(items) || typeof kind !== "string") return [{ value, lineOf }];
  // In a list as the API server gives it, the items have no kind of their own.
  const implied = kind === "List" ? {} : { apiVersion, kind: kind.replace(/List$/, "") };
  return items.flatMap((item: object, index) =>
    itemsOf({ value: { ...implied, ...item }, lineOf: (path) => lineOf(["items", index, ...path]) }),
  );
}

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, child]) => (child === null ? [] : [[key, withoutNulls(child)]])),
  );
}

function offsetOf(document: Document, path: Path): number | undefined {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0];
  for (const key of path) {
    const [place, value] = childOf(node, String(key), document) ?? [];
    if (place === undefined) break;
    [offset, node] = [place.range?.[0], value];
  }
  return offset;
}

/** Where the key is written, and its value. It may be behind an alias or a merge. */
function childOf(parent: unknown, key: string, document: Document): [Node, unknown] | undefined {
  const node = isAlias(parent) ? parent.resolve(document) : parent;
  if (isSeq(node)) {
    const item = node.items[Number(key)];
    return isNode(item) ? [item, item] : undefined;
  }
  if (!isMap(node)) return undefined;
  const named = (name: string): typeof node.items =>
    node.items.filter((pair) => isScalar(pair.key) && pair.key.source === name);
  const own = named(key).at(-1);
  if (own) return [own.key as Node, own.value];
  const merged = named("<<").flatMap(({ value }) => (isSeq(value) ? value.items : [value]));
  return merged.map((each) => childOf(each, key, document)).find(Boolean);
}
