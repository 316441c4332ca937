import { Budget } from "./budget.ts";
import { BUILTINS } from "./builtins/index.ts";
import { check } from "./check/checker.ts";
import type { Environment, Globals } from "./environment.ts";
import type { Runtime } from "./functions.ts";
import { Interpreter } from "./interpret/interpreter.ts";
import { Patterns } from "./patterns.ts";
import { parse, type TakesPredicate } from "./syntax/parser.ts";
import type { Node } from "./syntax/tree.ts";
import { Time } from "./time/time.ts";
import { MAP } from "./types.ts";
import type { Value } from "./values.ts";

/** Parses, type-checks and evaluates an expression, within one budget. Throws `ExprError`. */
export function evaluate(source: string, environment: Environment): Value {
  const { tree, globals, runtime } = checked(source, environment);
  return new Interpreter(globals, runtime).valueOf(tree, undefined);
}

/** Throws the `ExprError` that evaluating would throw whatever the variables' values. */
export function checked(source: string, environment: Environment): ReturnType<typeof parsed> {
  const program = parsed(source, environment);
  check(program.tree, program.globals, program.runtime);
  return program;
}

/** Every node of an expression's tree. Throws `ExprError` for bad syntax. */
export function nodesOf(source: string): Node[] {
  const parts = new Set<unknown>([parsed(source, { now: 0 }).tree]);
  const nodes: Node[] = [];
  for (const part of parts) {
    if (typeof part !== "object" || part === null) continue;
    if ("kind" in part) nodes.push(part as Node);
    for (const child of Object.values(part)) parts.add(child);
  }
  return nodes;
}

function parsed(
  source: string,
  environment: Environment,
): { tree: ReturnType<typeof parse>; globals: Globals; runtime: Runtime } {
  const budget = new Budget();
  const runtime: Runtime = {
    budget,
    patterns: new Patterns(budget),
    now: Time.fromMilliseconds(environment.now),
  };
  const globals = globalsOf(environment);
  const takesPredicate: TakesPredicate = (name, position) =>
    globals.functions.get(name)?.parameters[position]?.pointers !== undefined;

  return { tree: parse(source, takesPredicate, budget), globals, runtime };
}

function globalsOf({ variables = {}, functions = {}, unknownNamesAreNil = false }: Environment): Globals {
  const declared = Object.entries(variables);
  const everything = { type: MAP, value: new Map(declared.map(([name, { value }]) => [name, value])) };
  return {
    variables: new Map([["$env", everything], ...declared]),
    unknownNamesAreNil,
    functions: new Map([...BUILTINS, ...Object.entries(functions)]),
  };
}
