// Reads manifests as kubectl does, and remembers where each value was.
import {
  DATA,
  decode,
  kubectlRefusal,
  parseDocuments,
  repeatedKeys,
  valueOf,
  YamlError,
} from "@slipway/kube/yaml";
import type { Path } from "@slipway/resources";
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Node } from "yaml";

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

const JSON_START = /^\s*\{\s*"/;

export function readManifests(bytes: Buffer): { manifests: Manifest[]; parseErrors: ParseError[] } {
  const manifests: Manifest[] = [];
  const parseErrors: ParseError[] = [];
  for (const { text, linesBefore } of streamsIn(decode(bytes))) {
    const { documents, positionAt } = parseDocuments(text, DATA);
    const lineAt = (offset = 0): number => linesBefore + positionAt(offset).line;
    const report = (offset: number | undefined, message: string, isFatal: boolean): void =>
      void parseErrors.push({ line: lineAt(offset), message, isFatal });

    const isBroken = documents.some(({ errors }) => errors.length > 0);
    const refusal = isBroken || JSON_START.test(text) ? undefined : kubectlRefusal(text);
    if (refusal) report(refusal.offset, refusal.message, true);
    for (const [index, document] of documents.entries()) {
      const [error] = document.errors;
      if (error) {
        report(error.pos[0], error.message, true);
        continue;
      }
      const start = document.contents?.range[0];
      if (index > 0 && !document.directives.docStart)
        report(start, "kubectl ignores what follows a ... line; put a --- line before this", false);
      for (const { range } of repeatedKeys(document))
        report(range?.[0], "this key is given twice, and the last counts", false);
      try {
        const value = withoutNulls(valueOf(document));
        if (value !== null)
          manifests.push(...itemsOf({ value, lineOf: (path) => lineAt(offsetOf(document, path)) }));
      } catch (cause) {
        if (!(cause instanceof YamlError)) throw cause;
        report(cause.offset ?? start, cause.message, true);
      }
    }
  }
  return { manifests, parseErrors };
}

/** JSON objects may follow each other with nothing between them. */
function* streamsIn(text: string): Generator<{ text: string; linesBefore: number }> {
  let [depth, start, linesBefore] = [0, 0, 0];
  const tokens = JSON_START.test(text) ? text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g) : [];
  for (const { 0: token, index } of tokens) {
    if (token === "{") depth++;
    if (token !== "}" || --depth !== 0 || !/^\s*\{/.test(text.slice(index + 1))) continue;
    const object = text.slice(start, index + 1);
    yield { text: object, linesBefore };
    [start, linesBefore] = [index + 1, linesBefore + object.split(/\r\n?|\n/).length - 1];
  }
  yield { text: text.slice(start), linesBefore };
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
