import { ConfigError } from "../config-error.ts";
import { type Block, type Node, type Operand, parseTemplate } from "./parse.ts";

/** Escapes a value for its place in the output, which follows the text `before`. */
export type Escape = (value: string, before: string) => string;

/** `$` is the root, and `.` the current value. */
type Scope = ReadonlyMap<string, unknown>;

const MAX_LENGTH = 40_000;

const FUNCTIONS = new Map<string, (...args: unknown[]) => unknown>(
  Object.entries({
    add: (...terms) => terms.reduce<number>((sum, term) => sum + Number(term ?? 0), 0),
    and: (...values) => values.reduce((left, right) => (isTrue(left) ? right : left), true),
    default: (fallback, value) => (isTrue(value) ? value : fallback),
    eq: (left, ...others) => others.includes(left),
    index: (value, ...keys) => keys.map(String).reduce(fieldOf, value),
    len: (value) => Object.keys(value ?? {}).length,
    lower: (value) => printed(value).toLowerCase(),
    ne: (left, right) => left !== right,
    not: (value) => !isTrue(value),
    or: (...values) => values.reduce((left, right) => (isTrue(left) ? left : right), false),
    upper: (value) => printed(value).toUpperCase(),
  } satisfies Record<string, (...args: unknown[]) => unknown>),
);

/** The template's own text is the administrator's and stays as it is. Whatever it prints is escaped. */
export function render(template: string, root: object, escape: Escape): string {
  let output = "";

  function write(nodes: readonly Node[], scope: Scope): void {
    for (const node of nodes) {
      if (typeof node === "string") output += node;
      else if (node.kind === "print") output += escape(printed(evaluate(node.value, scope)), output);
      else writeBlock(node, scope);
      if (output.length > MAX_LENGTH) throw new ConfigError(`it gives more than ${MAX_LENGTH} characters`);
    }
  }

  function writeBlock({ kind, variables, value: operand, body, otherwise }: Block, scope: Scope): void {
    const value = evaluate(operand, scope);
    if (!isTrue(value)) return write(otherwise, scope);
    for (const [key, each] of kind === "range" ? entriesOf(value) : [[0, value]]) {
      const inner = new Map(scope);
      if (kind !== "if") inner.set(".", each);
      variables.forEach((name, index) => inner.set(name, index < variables.length - 1 ? key : each));
      write(body, inner);
    }
  }

  write(parseTemplate(template), new Map(Object.entries({ $: root, ".": root })));
  return output;
}

function evaluate(operand: Operand, scope: Scope): unknown {
  switch (operand.kind) {
    case "literal":
      return operand.value;
    case "field": {
      const { from, path } = operand;
      if (!scope.has(from)) throw new ConfigError(`the variable ${from} is not defined`);
      const start = scope.get(from);
      if (start === scope.get("$") && path[0] !== undefined && fieldOf(start, path[0]) === undefined)
        throw new ConfigError(`.${path[0]} is not available`);
      return path.reduce(fieldOf, start);
    }
    case "call": {
      const call = FUNCTIONS.get(operand.name);
      if (call === undefined) throw new ConfigError(`the function ${operand.name} is not supported`);
      return call(...operand.args.map((arg) => evaluate(arg, scope)));
    }
  }
}

function fieldOf(value: unknown, key: string): unknown {
  return isComposite(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

function entriesOf(value: unknown): [unknown, unknown][] {
  if (!isComposite(value)) throw new ConfigError("range needs a list or a map");
  if (Array.isArray(value)) return [...value.entries()];
  return Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1));
}

function isTrue(value: unknown): boolean {
  return isComposite(value) ? Object.keys(value).length > 0 : Boolean(value);
}

function isComposite(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

function printed(value: unknown): string {
  if (typeof value === "string") return value;
  return value === undefined || value === null ? "" : JSON.stringify(value);
}
