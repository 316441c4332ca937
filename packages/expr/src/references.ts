// What an expression refers to, as far as its text shows.
import { BUILTINS } from "./builtins/index.ts";
import { nodesOf } from "./evaluate.ts";
import type { Node } from "./syntax/tree.ts";

export interface Reference {
  /** A variable that the expression does not declare, or a function that is not built in. */
  readonly kind: "variable" | "call";
  readonly name: string;
  /** The keys that are read from a variable, or a call's first argument, as far as they are written out. */
  readonly path: readonly string[];
  /** The expression allows for it to be missing, as in `a.b ?? 1`, `a.b != nil` or `"b" in a`. */
  readonly isGuarded: boolean;
}

/** Throws `ExprError` for bad syntax. */
export function referencesIn(source: string): Reference[] {
  const nodes = nodesOf(source);
  const declared = new Set(nodes.flatMap((node) => (node.kind === "let" ? node.name : [])));
  const targets = new Set(nodes.flatMap((node) => (node.kind === "member" ? node.target : [])));
  const guarded = new Set(nodes.flatMap(guardedBy));

  return nodes.flatMap((node): Reference[] => {
    if (targets.has(node)) return [];
    const chain = chainOf(node);
    const [root = node, ...members] = chain;
    const isGuarded = chain.some((each) => guarded.has(each));
    if (root.kind === "call" && !BUILTINS.has(root.name))
      return [{ kind: "call", name: root.name, path: written(root.args.slice(0, 1)), isGuarded }];
    if (root.kind !== "variable" || declared.has(root.name) || /^[#$]/.test(root.name)) return [];
    const keys = members.flatMap((member) => (member.kind === "member" ? member.key : []));
    return [{ kind: "variable", name: root.name, path: written(keys), isGuarded }];
  });
}

/** `a`, `a.b` and `a.b.c`, for the last of them. */
function chainOf(last: Node): Node[] {
  const chain = [last];
  for (const node of chain) if (node.kind === "member") chain.push(node.target);
  return chain.reverse();
}

function written(nodes: readonly Node[]): string[] {
  const texts: string[] = [];
  for (const node of nodes) {
    if (node.kind !== "literal" || typeof node.value !== "string") break;
    texts.push(node.value);
  }
  return texts;
}

function guardedBy(node: Node): Node[] {
  if (node.kind === "member" || node.kind === "method") return node.optional ? [node.target] : [];
  if (node.kind !== "binary") return [];
  const { operator, left, right } = node;
  if (operator === "??") return [left];
  if (operator === "in") return right.kind === "list" ? [] : [right];
  return [left, right].some((side) => side.kind === "literal" && side.value === null) ? [left, right] : [];
}
