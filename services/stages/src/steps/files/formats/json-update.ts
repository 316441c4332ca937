import type { ArrayNode, ObjectNode, ValueNode } from "@humanwhocodes/momoa";
import { toJson } from "@slipway/expr";
import { nameOf, parseJson } from "./json.ts";
import { type Part, splitKey, type Update } from "./key.ts";
import { type Splice, withSplices } from "./splice.ts";

const APPEND = -1;
const EACH = "#";
const QUERY = /^#\((?<field>[\w-]+) *==? *(?<wanted>.+)\)$/s;

type Container = ObjectNode | ArrayNode;

/** Replaces values, in order, and no other byte. What is missing on the way to one is added. */
export function updateJson(text: string, updates: readonly Update[]): string {
  const draft = new Draft(text);
  for (const update of updates) draft.update(splitKey(update.key), update);
  return draft.toString();
}

/** A JSON text that is parsed once, and its changes. Each new value is a draft too, since an update may go inside it. */
class Draft {
  readonly #text: string;
  #root: ValueNode | undefined;
  readonly #replaced = new Map<ValueNode, Draft>();
  /** By name, or by index. */
  readonly #added = new Map<Container, Map<string, Draft>>();
  readonly #members = new Map<ObjectNode, Map<string, ValueNode[]>>();

  constructor(text: string) {
    this.#text = text;
  }

  update(parts: readonly Part[], update: Update): void {
    const draftAt = (depth: number): Draft => new Draft(nested(parts.slice(depth), update.value));
    let node = (this.#root ??= parseJson(this.#text));
    for (const [depth, part] of parts.entries()) {
      const replacement = this.#replaced.get(node);
      if (replacement) return replacement.update(parts.slice(depth), update);
      if (node.type === "Null") return void this.#replaced.set(node, draftAt(depth));
      if (node.type !== "Object" && node.type !== "Array")
        throw new Error(`${update.key} leads through a scalar`);

      if (node.type === "Array" && part.name === EACH) return this.#updateEach(node, parts, depth, update);

      const added = this.#added.get(node) ?? new Map<string, Draft>();
      const name = node.type === "Array" ? `${this.#indexOf(part, node, added.size)}` : part.name;
      const child: ValueNode | undefined = this.#childOf(node, name);
      if (child === undefined) {
        const earlier = depth + 1 < parts.length && added.get(name);
        if (earlier) return earlier.update(parts.slice(depth + 1), update);
        return void this.#added.set(node, added.set(name, draftAt(depth + 1)));
      }
      node = child;
    }
    this.#replaced.set(node, draftAt(parts.length));
  }

  toString(): string {
    return withSplices(this.#text, this.#root ? this.#splicesIn(this.#root) : []);
  }

  /** In the items that have the key's next part. */
  #updateEach(list: ArrayNode, parts: readonly Part[], depth: number, update: Update): void {
    const field = parts[depth + 1]?.name ?? "";
    const indexes = list.elements.flatMap(({ value }, index) =>
      value.type === "Object" && this.#childOf(value, field) ? index : [],
    );
    if (indexes.length === 0) throw new Error(`${update.key} matches nothing`);
    for (const index of indexes) this.update(parts.with(depth, { name: `${index}`, index }), update);
  }

  #indexOf({ name, index }: Part, list: ArrayNode, added: number): number {
    const length = list.elements.length + added;
    const found = index === APPEND ? length : (index ?? this.#search(list, name));
    if (found < 0 || found > length) throw new Error(`a list of ${length} has no item ${name}`);
    return found;
  }

  /** The first item that a query such as `#(name=="web")` matches, or -1. */
  #search(list: ArrayNode, query: string): number {
    const { field = "", wanted } = QUERY.exec(query)?.groups ?? {};
    return list.elements.findIndex(({ value: item }) => {
      const node = item.type === "Object" ? this.#childOf(item, field) : undefined;
      if (node === undefined) return false;
      const text = this.#replaced.get(node) ?? this.#text.slice(node.loc.start.offset, node.loc.end.offset);
      return [wanted, `"${wanted}"`].includes(text.toString());
    });
  }

  #childOf(node: Container, name: string): ValueNode | undefined {
    if (node.type === "Array") return node.elements[Number(name)]?.value;
    const members = this.#members.get(node) ?? membersOf(node);
    this.#members.set(node, members);
    const [value, another] = members.get(name) ?? [];
    if (another) throw new Error(`it has the key ${name} twice`);
    return value;
  }

  /** A replacement hides the earlier changes inside what it replaces. */
  #splicesIn(node: ValueNode): Splice[] {
    const replacement = this.#replaced.get(node);
    if (replacement)
      return [{ start: node.loc.start.offset, end: node.loc.end.offset, text: replacement.toString() }];
    if (node.type !== "Object" && node.type !== "Array") return [];
    const added = this.#added.get(node);
    const inside = entriesOf(node).flatMap(({ value }) => this.#splicesIn(value));
    return added ? [...inside, addition(this.#text, node, added)] : inside;
  }
}

function entriesOf(node: Container): ObjectNode["members"] | ArrayNode["elements"] {
  return node.type === "Object" ? node.members : node.elements;
}

function membersOf({ members }: ObjectNode): Map<string, ValueNode[]> {
  const byName = new Map<string, ValueNode[]>();
  for (const member of members) {
    const values = byName.get(nameOf(member)) ?? [];
    values.push(member.value);
    byName.set(nameOf(member), values);
  }
  return byName;
}

function nested(parts: readonly Part[], value: unknown): string {
  return parts.reduceRight((inner, { name, index }) => {
    if (QUERY.test(name)) throw new Error(`there is no list for ${name} to search`);
    return index === 0 || index === APPEND ? `[${inner}]` : `{${JSON.stringify(name)}:${inner}}`;
  }, jsonOf(value));
}

/** Kargo escapes `<`, `>` and `&` only in a string that needs other escapes, or is not ASCII. */
function jsonOf(value: unknown): string {
  return typeof value === "string" && /[^ -~]|["\\]/.test(value) ? toJson(value) : JSON.stringify(value);
}

/** After the last entry, and spaced like it. */
function addition(text: string, node: Container, added: ReadonlyMap<string, Draft>): Splice {
  const last = entriesOf(node).at(-1);
  const lead = text.slice(0, last?.loc.start.offset ?? 0);
  const space = lead.slice(lead.trimEnd().length);
  const entries = [...added].map(([name, draft]) => {
    const label = node.type === "Object" ? `${JSON.stringify(name)}:${space && " "}` : "";
    return label + draft.toString();
  });
  const at = last?.loc.end.offset ?? node.loc.start.offset + 1;
  return { start: at, end: at, text: (last ? `,${space}` : "") + entries.join(`,${space}`) };
}
