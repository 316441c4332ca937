import type { ArrayNode, ObjectNode, ValueNode } from "@humanwhocodes/momoa";
import { nameOf, parseJson } from "./json.ts";
import { indexIn, splitKey, type Update } from "./key.ts";
import { type Splice, withSplices } from "./splice.ts";

const APPEND = "-1";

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

  update(parts: readonly string[], update: Update): void {
    const draftAt = (depth: number): Draft =>
      new Draft(JSON.stringify(nested(parts.slice(depth), update.value)));
    let node = (this.#root ??= parseJson(this.#text));
    for (const [depth, part] of parts.entries()) {
      const replacement = this.#replaced.get(node);
      if (replacement) return replacement.update(parts.slice(depth), update);
      if (node.type === "Null") return void this.#replaced.set(node, draftAt(depth));
      if (node.type !== "Object" && node.type !== "Array")
        throw new Error(`${update.key} leads through a scalar`);

      const added = this.#added.get(node) ?? new Map<string, Draft>();
      const name = node.type === "Array" ? `${indexOf(part, node.elements.length + added.size)}` : part;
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

function indexOf(part: string, length: number): number {
  const index = part === APPEND ? length : (indexIn(part) ?? Infinity);
  if (index > length) throw new Error(`a list of ${length} has no item ${part}`);
  return index;
}

function nested(parts: readonly string[], value: unknown): unknown {
  return parts.reduceRight(
    (inner, part) => (part === "0" || part === APPEND ? [inner] : { [part]: inner }),
    value,
  );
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
