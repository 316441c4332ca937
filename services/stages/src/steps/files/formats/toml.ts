import { type AST, ParseError, parseTOML } from "toml-eslint-parser";

const MAX_DEPTH = 256;

/** A table or an array, by name or by index. */
export class Branch extends Map<string, Branch | AST.TOMLValue> {
  readonly isArray: boolean;
  readonly #depth: number;

  constructor(parent?: Branch, isArray = false) {
    super();
    this.isArray = isArray;
    this.#depth = parent ? parent.#depth + 1 : 0;
    if (this.#depth > MAX_DEPTH) throw new Error(`it is nested more than ${MAX_DEPTH} levels deep`);
  }
}

/** The document's values, each with its place in `text`, however its tables and dotted keys are spelt. */
export function parseToml(text: string): Branch {
  const root = new Branch();
  for (const node of statementsOf(text)) {
    if (node.type === "TOMLKeyValue") assign(root, [node]);
    else assign(descend(root, node.resolvedKey), node.body);
  }
  return root;
}

/** An integer is a bigint, which expressions take as an int. A date or time, and a number that JSON would lose, are given as text. */
export function readToml(text: string): unknown {
  const valueOf = (node: Branch | AST.TOMLValue): unknown => {
    if (node instanceof Branch) {
      const entries = [...node].map(([name, child]) => [name, valueOf(child)] as const);
      return node.isArray ? entries.map(([, value]) => value) : Object.fromEntries(entries);
    }
    switch (node.kind) {
      case "string":
      case "boolean":
        return node.value;
      case "integer":
        return Number.isSafeInteger(node.value) ? node.bigint : `${node.bigint}`;
      case "float":
        return Number.isFinite(node.value) ? node.value : text.slice(...node.range);
      default:
        return text.slice(...node.range);
    }
  };
  return valueOf(parseToml(text));
}

function statementsOf(text: string): AST.TOMLTopLevelTable["body"] {
  try {
    return parseTOML(text, { tomlVersion: "1.1" }).body[0].body;
  } catch (cause) {
    // The parser's stack overflows, also on a string of some 100,000 characters.
    if (cause instanceof RangeError)
      throw new Error("it has a string that is too long, or is nested too deeply", { cause });
    if (!(cause instanceof ParseError)) throw cause;
    const place = `line ${cause.lineNumber}, column ${cause.column + 1}`;
    throw new Error(`it is not valid TOML: ${cause.message} at ${place}`, { cause });
  }
}

/** Makes what is missing on the way. The parser has refused any key that leads through a value. */
function descend(from: Branch, path: readonly (string | number)[]): Branch {
  return path.reduce((parent, part, depth) => {
    const known = parent.get(`${part}`);
    const child = known instanceof Branch ? known : new Branch(parent, typeof path[depth + 1] === "number");
    parent.set(`${part}`, child);
    return child;
  }, from);
}

function assign(table: Branch, pairs: readonly AST.TOMLKeyValue[]): Branch {
  for (const { key, value } of pairs) {
    const names = key.keys.map((part) => (part.type === "TOMLBare" ? part.name : part.value));
    const parent = descend(table, names.slice(0, -1));
    parent.set(names.at(-1) ?? "", contentOf(value, parent));
  }
  return table;
}

function contentOf(node: AST.TOMLContentNode, parent: Branch): Branch | AST.TOMLValue {
  if (node.type === "TOMLValue") return node;
  if (node.type === "TOMLInlineTable") return assign(new Branch(parent), node.body);
  const array = new Branch(parent, true);
  for (const [index, element] of node.elements.entries()) array.set(`${index}`, contentOf(element, array));
  return array;
}
