import { isDeepStrictEqual } from "node:util";
import { isMap, isNode, isScalar, isSeq, type Pair, type YAMLMap, type YAMLSeq } from "yaml";
import { z } from "zod";
import { lineEndingOf } from "../../workspace/encoding.ts";
import { isNullText, yamlText } from "../../../model/yaml-scalar.ts";
import { updateYaml } from "../../files/formats/yaml-update.ts";
import { parseYaml } from "../../files/formats/yaml.ts";

/** An entry of a kustomization's `images`. */
export type Entry = Readonly<Record<string, string>> & { readonly name: string };

const KEEP = "*";
const entries = z.array(z.object({ name: z.string() }).catchall(z.string()));

/** Replaces entries by name and sorts the list. The rest of the file, and every other entry, keeps its bytes. */
export function setImages(text: string, wanted: readonly Entry[]): { text: string; images: Entry[] } {
  const before = read(text);
  const expected = withEntries(before.images, wanted).toSorted(byName);
  if (isDeepStrictEqual(before.images, expected)) return { text, images: expected };

  const edited =
    isSeq(before.list) && !before.list.flow
      ? editList(text, before.images, expected)
      : replaceList(text, expected);
  const after = read(edited);
  if (!isDeepStrictEqual([after.images, after.rest], [expected, before.rest])) {
    throw new Error("its images cannot be changed alone; write them without anchors");
  }
  return { text: edited, images: expected };
}

function withEntries(images: readonly Entry[], wanted: readonly Entry[]): Entry[] {
  const first = firstIndexes(images, ({ name }) => name);
  const changed = new Map<string, Entry>();
  for (const entry of wanted) {
    const old = changed.get(entry.name) ?? images[first.get(entry.name) ?? -1];
    const fields = Object.entries(entry)
      .map(([field, value]): [string, string] => [field, value === KEEP ? (old?.[field] ?? "") : value])
      .filter(([, value]) => value !== "");
    changed.set(entry.name, { ...Object.fromEntries(fields), name: entry.name });
  }
  return [...images.filter(({ name }) => !changed.has(name)), ...changed.values()];
}

function firstIndexes(images: readonly Entry[], keyOf: (entry: Entry) => string): Map<string, number> {
  return new Map(images.map((entry, index) => [keyOf(entry), index] as const).toReversed());
}

function byName(a: Entry, b: Entry): number {
  return Number(a.name > b.name) - Number(a.name < b.name);
}

interface Kustomization {
  readonly root: YAMLMap | undefined;
  readonly list: unknown;
  readonly images: Entry[];
  readonly rest: unknown;
}

function read(text: string): Kustomization {
  const [document] = parseYaml(text, { schema: "failsafe" });
  if (!document) return { root: undefined, list: undefined, images: [], rest: {} };
  if (!isMap(document.contents)) throw new Error("it is not a mapping");

  const { images = "", ...rest } = document.toJS() as Record<string, unknown>;
  const parsed = entries.safeParse(typeof images === "string" && isNullText(images) ? [] : images).data;
  if (!parsed) throw new Error("images is not a list of entries with a name each");
  return { root: document.contents, list: document.get("images", true), images: parsed, rest };
}

/** Moves whole lines, so that an entry takes its comments with it. */
function editList(original: string, images: readonly Entry[], expected: readonly Entry[]): string {
  const eol = lineEndingOf(original);
  const padding = /[\r\n]$/.test(original) ? "" : eol;

  const sources = sourcesOf(expected, images);
  const updates = expected.flatMap((entry, position) => {
    const old = images[sources[position] ?? -1];
    if (!old || !hasSameFields(old, entry)) return [];
    return Object.entries(entry)
      .filter(([field, value]) => value !== old[field])
      .map(([field, value]) => ({ key: `images.${sources[position]}.${field}`, value }));
  });
  const text = updateYaml(original + padding, updates);

  const list = read(text).list as YAMLSeq;
  const start = lineStart(text, list.range?.[0] ?? 0);
  const indent = /^ */.exec(text.slice(start))?.[0] ?? "";
  const ends = list.items.map((item) => lineEnd(text, endOf(item)));
  const lines = expected.map((entry, position) => {
    const index = sources[position] ?? -1;
    const old = images[index];
    if (!old) return blockOf([entry], indent, eol);
    const source = text.slice(ends[index - 1] ?? start, ends[index]);
    const comments = /^(\s*#.*(\r\n|\r|\n))*/.exec(source)?.[0] ?? "";
    return hasSameFields(old, entry) ? source : comments + blockOf([entry], indent, eol);
  });
  const edited = text.slice(0, start) + lines.join("") + text.slice(ends.at(-1));
  return edited.slice(0, edited.length - padding.length);
}

/** For each entry, the index of the same one among the old, or else of the first with its name. */
function sourcesOf(expected: readonly Entry[], images: readonly Entry[]): (number | undefined)[] {
  const contentOf = (entry: Entry): string => JSON.stringify(entry, Object.keys(entry).sort());
  const [same, named] = [firstIndexes(images, contentOf), firstIndexes(images, ({ name }) => name)];
  return expected.map((entry) => same.get(contentOf(entry)) ?? named.get(entry.name));
}

function hasSameFields(a: Entry, b: Entry): boolean {
  return isDeepStrictEqual(Object.keys(a).sort(), Object.keys(b).sort());
}

/** For a list that is missing, empty or in brackets. */
function replaceList(text: string, expected: readonly Entry[]): string {
  const { root, list } = read(text);
  const eol = lineEndingOf(text);
  const [rootStart = 0] = root?.range ?? [];
  const [start = 0, end = 0] = (isNode(list) && list.range) || [];
  if (root?.flow) {
    if (list) return text.slice(0, start) + yamlText(expected) + text.slice(end);
    return `${text.slice(0, rootStart + 1)}"images": ${yamlText(expected)},${text.slice(rootStart + 1)}`;
  }

  const indent = " ".repeat(rootStart - lineStart(text, rootStart));
  const at = list ? lineEnd(text, end) : root ? lineEnd(text, endOf(root)) : text.length;
  const head = list
    ? text.slice(0, start).replace(/ +$/, "") + text.slice(end, at).replace(/^#/, " #")
    : text.slice(0, at);
  const opening = (/(^|[\r\n])$/.test(head) ? "" : eol) + (list ? "" : `${indent}images:${eol}`);
  return head + opening + blockOf(expected, indent, eol) + text.slice(at);
}

function blockOf(images: readonly Entry[], indent: string, eol: string): string {
  return images
    .flatMap((entry) =>
      Object.entries(entry).map(
        ([field, value], index) => `${indent}${index === 0 ? "-" : " "} ${field}: ${yamlText(value)}${eol}`,
      ),
    )
    .join("");
}

/** The position of a node's last character. A collection's own range runs on over the comments after it. */
function endOf(node: unknown): number {
  if (isSeq(node) && !node.flow) return endOf(node.items.at(-1));
  if (isMap(node) && !node.flow) return endOf((node.items.at(-1) as Pair).value);
  const [start = 0, end = 0] = (isNode(node) && node.range) || [];
  return isScalar(node) && start === end ? end : end - 1;
}

function lineStart(text: string, position: number): number {
  return Math.max(text.lastIndexOf("\n", position), text.lastIndexOf("\r", position)) + 1;
}

/** Just after the line break. */
function lineEnd(text: string, position: number): number {
  return position + (/^[^\r\n]*(\r\n|\r|\n|$)/.exec(text.slice(position))?.[0].length ?? 0);
}
