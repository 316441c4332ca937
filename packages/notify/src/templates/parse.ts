// The part of Go's template syntax that notification templates use.
import { ConfigError } from "../config-error.ts";

export type Operand =
  | { readonly kind: "literal"; readonly value: unknown }
  /** `from` is `.` or a variable. */
  | { readonly kind: "field"; readonly from: string; readonly path: readonly string[] }
  | { readonly kind: "call"; readonly name: string; readonly args: readonly Operand[] };

export interface Block {
  readonly kind: "if" | "with" | "range";
  readonly variables: readonly string[];
  readonly value: Operand;
  readonly body: readonly Node[];
  readonly otherwise: readonly Node[];
}

export type Node = string | Block | { readonly kind: "print"; readonly value: Operand };

const ACTION = /(?:\s*\{\{-\s|\{\{)(.*?)(?:\s-\}\}\s*|\}\})/s;
const TOKEN = /"(?:[^"\\]|\\.)*"|:=|[(),|]|[^\s(),|:"]+|\S/g;
const FIELD = /^(\$\w*)?((?:\.\w+)*)$/;

export function parseTemplate(text: string): Node[] {
  // Text and actions alternate, starting with text.
  const parts = text.split(ACTION);
  const { nodes, closer } = parseList(parts);
  if (closer) throw new ConfigError(`{{${closer[0]}}} closes nothing`);
  return nodes;
}

/** Consumes parts up to the next `else` or `end`, whose tokens it returns. */
function parseList(parts: string[]): { nodes: Node[]; closer?: string[] } {
  const nodes: Node[] = [];
  for (;;) {
    const [text = "", action] = parts.splice(0, 2);
    if (text.includes("{{")) throw new ConfigError("a {{ is not closed");
    nodes.push(text);
    if (action === undefined) return { nodes };
    if (action.trim().startsWith("/*")) continue;
    const tokens: string[] = action.match(TOKEN) ?? [];
    if (tokens[0] === "else" || tokens[0] === "end") return { nodes, closer: tokens };
    nodes.push(parseBlock(tokens, parts) ?? { kind: "print", value: parseWhole(tokens) });
  }
}

function parseBlock([kind, ...tokens]: readonly string[], parts: string[]): Block | undefined {
  if (kind !== "if" && kind !== "with" && kind !== "range") return undefined;
  const variables = tokens.splice(0, tokens.indexOf(":=") + 1).filter((token) => token.startsWith("$"));
  const value = parseWhole(tokens);
  const { nodes: body, closer = [] } = parseList(parts);
  const block: Block = { kind, variables, value, body, otherwise: [] };
  if (closer[0] === "end") return block;

  const chained = parseBlock(closer.slice(1), parts);
  if (chained) return { ...block, otherwise: [chained] };
  const rest = parseList(parts);
  if (rest.closer?.[0] !== "end") throw new ConfigError(`{{${kind}}} has no {{end}}`);
  return { ...block, otherwise: rest.nodes };
}

function parseWhole(tokens: string[]): Operand {
  const value = parsePipeline(tokens);
  if (tokens.length > 0) throw unsupported(tokens[0]);
  return value;
}

function parsePipeline(tokens: string[]): Operand {
  let value = parseCommand(tokens, []);
  while (tokens[0] === "|") {
    tokens.shift();
    value = parseCommand(tokens, [value]);
  }
  return value;
}

function parseCommand(tokens: string[], piped: readonly Operand[]): Operand {
  const head = parseOperand(tokens);
  if (head.kind !== "call" || head.args.length > 0) return head;
  const args: Operand[] = [];
  while (tokens.length > 0 && tokens[0] !== "|" && tokens[0] !== ")") args.push(parseOperand(tokens));
  return { ...head, args: [...args, ...piped] };
}

function parseOperand(tokens: string[]): Operand {
  const token = tokens.shift();
  if (token === undefined) throw new ConfigError("an action lacks a value");
  if (token === "(") {
    const inner = parsePipeline(tokens);
    if (tokens.shift() !== ")") throw new ConfigError("a ( is not closed");
    return inner;
  }
  if (/^(true|false|-?(0|[1-9]\d*)(\.\d+)?|"([ !#-[\]-\uffff]|\\["\\nt])*")$/.test(token))
    return { kind: "literal", value: JSON.parse(token) };
  if (/^[a-z]\w*$/i.test(token)) return { kind: "call", name: token, args: [] };
  const field = FIELD.exec(token === "." ? "" : token);
  if (field === null) throw unsupported(token);
  return { kind: "field", from: field[1] ?? ".", path: (field[2] ?? "").split(".").slice(1) };
}

function unsupported(token: string | undefined): ConfigError {
  return new ConfigError(`${token} is not supported there`);
}
