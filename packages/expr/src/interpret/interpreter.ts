import { includes, member, slice } from "../access.ts";
import { methodOn } from "../builtins/methods.ts";
import type { Globals } from "../environment.ts";
import { ExprError, quote } from "../error.ts";
import { arityError, parameterAt, type Argument, type Parameter, type Runtime } from "../functions.ts";
import { declare, resolve, type Scope } from "../scope.ts";
import type { Node, NodeOf } from "../syntax/tree.ts";
import { expectBool, expectPosition, expectString, NIL_MAP, type Value } from "../values.ts";
import { applyBinary, applyUnary, isOrdered } from "./operators.ts";

export type Locals = Scope<Value> | undefined;

const CALL_STEPS = 2;

/** Evaluates a tree that has passed the type check, which also bounds how deep this recurses. */
export class Interpreter {
  readonly #globals: Globals;
  /** The nodes whose value is tested for nil. */
  readonly #mayBeNil = new Set<Node>();
  readonly #runtime: Runtime;

  constructor(globals: Globals, runtime: Runtime) {
    this.#globals = globals;
    this.#runtime = runtime;
  }

  valueOf(node: Node, locals: Locals): Value {
    const { budget } = this.#runtime;
    budget.step();
    switch (node.kind) {
      case "literal":
        return node.value;
      case "list":
        return budget.list(node.items.map((item) => this.valueOf(item, locals)));
      case "map":
        return new Map(budget.list(node.entries).map(([key, value]) => this.#entry(key, value, locals)));
      case "variable":
        return this.#variable(node.name, locals);
      case "unary":
        return applyUnary(node.operator, this.valueOf(node.operand, locals));
      case "binary":
        return this.#binary(node, locals);
      case "ordering":
        return this.#ordering(node, locals);
      case "member":
      case "method":
        return this.#chain(node, locals) ?? null;
      case "slice":
        return this.#slice(node, locals);
      case "call":
        return this.#call(node, locals);
      case "conditional":
        return this.valueOf(this.#holds(node.condition, locals) ? node.whenTrue : node.whenFalse, locals);
      case "let":
        return this.valueOf(node.body, declare(locals, node.name, this.valueOf(node.value, locals)));
      case "sequence":
        this.valueOf(node.first, locals);
        return this.valueOf(node.rest, locals);
    }
  }

  #holds(node: Node, locals: Locals): boolean {
    return expectBool(this.valueOf(node, locals));
  }

  #entry(key: Node, value: Node, locals: Locals): [string, Value] {
    const name = expectString(this.valueOf(key, locals));
    this.#runtime.budget.scan(name);
    return [name, this.valueOf(value, locals)];
  }

  #variable(name: string, locals: Locals): Value {
    const local = resolve(locals, name, this.#runtime.budget);
    return local === undefined ? (this.#globals.variables.get(name)?.value ?? null) : local;
  }

  #binary({ operator, left, right }: NodeOf<"binary">, locals: Locals): Value {
    switch (operator) {
      case "&&":
        return this.#holds(left, locals) && this.#holds(right, locals);
      case "||":
        return this.#holds(left, locals) || this.#holds(right, locals);
      case "??":
        return this.#valueOrNil(left, locals) ?? this.valueOf(right, locals);
      case "in":
        return this.#isAmong(this.valueOf(left, locals), right, locals);
      default:
        return applyBinary(
          operator,
          this.#operand(left, right, locals),
          this.#operand(right, left, locals),
          this.#runtime,
        );
    }
  }

  /** A gate such as `labels.approved != nil` must not open because a missing key reads as "". */
  #operand(node: Node, other: Node, locals: Locals): Value {
    const isBesideNil = other.kind === "literal" && other.value === null;
    return isBesideNil ? this.#valueOrNil(node, locals) : this.valueOf(node, locals);
  }

  /** Like `valueOf`, but a missing key is nil even in a `TextMap`. */
  #valueOrNil(node: Node, locals: Locals): Value {
    this.#expectNil(node);
    return this.valueOf(node, locals);
  }

  #expectNil(node: Node): void {
    if (this.#mayBeNil.has(node)) return;
    this.#mayBeNil.add(node);
    if (node.kind === "binary" && node.operator === "??") this.#expectNil(node.right);
  }

  /** A written list of strings is a set of keys: `code not in ["500"]` must not pass for the number 500. */
  #isAmong(wanted: Value, container: Node, locals: Locals): boolean {
    if (wanted !== null && listsStrings(container)) expectString(wanted);
    return includes(this.valueOf(container, locals), wanted, this.#runtime.budget);
  }

  #ordering({ first, comparisons }: NodeOf<"ordering">, locals: Locals): boolean {
    let left = this.valueOf(first, locals);
    for (const { operator, operand } of comparisons) {
      const right = this.valueOf(operand, locals);
      if (!isOrdered(operator, left, right, this.#runtime.budget)) return false;
      left = right;
    }
    return true;
  }

  /** Undefined once a `?.` has met nil or a nil map was read, which skips the rest of the chain too. */
  #chain(node: Node, locals: Locals): Value | undefined {
    if (node.kind !== "member" && node.kind !== "method") return this.valueOf(node, locals);

    this.#runtime.budget.step();
    const target = this.#chain(node.target, locals);
    if (target === undefined || (target === null && node.optional)) return undefined;
    if (node.kind === "method") return this.#method(target, node, locals);
    const found = member(
      target,
      this.valueOf(node.key, locals),
      this.#runtime.budget,
      this.#mayBeNil.has(node),
    );
    return found === NIL_MAP ? undefined : found;
  }

  #method(receiver: Value, { name, args }: NodeOf<"method">, locals: Locals): Value {
    const definition = methodOn(receiver, name);
    const message = arityError(definition, args.length + 1);
    if (message) throw new ExprError(`${message} for ${name}`);
    this.#runtime.budget.step(CALL_STEPS);
    return definition.call(
      [receiver, ...args.map((argument) => this.valueOf(argument, locals))],
      this.#runtime,
    );
  }

  #slice({ target, from, to }: NodeOf<"slice">, locals: Locals): Value {
    const whole = this.valueOf(target, locals);
    const start = from ? expectPosition(this.valueOf(from, locals)) : 0;
    const end = to ? expectPosition(this.valueOf(to, locals)) : Infinity;
    return slice(whole, start, end, this.#runtime.budget);
  }

  #call({ name, args }: NodeOf<"call">, locals: Locals): Value {
    const definition = this.#globals.functions.get(name);
    if (!definition) throw new ExprError(`unknown function ${quote(name)}`);
    this.#runtime.budget.step(CALL_STEPS);
    const values = args.map((argument, index) =>
      this.#argument(argument, parameterAt(definition, index), locals),
    );
    return definition.call(values, this.#runtime);
  }

  #argument(node: Node, parameter: Parameter | undefined, locals: Locals): Argument {
    if (parameter?.pointers) {
      return (element, index, accumulator) => {
        const outer = accumulator === undefined ? locals : declare(locals, "#acc", accumulator);
        return this.valueOf(node, declare(declare(outer, "#index", BigInt(index)), "#", element));
      };
    }
    const value = this.valueOf(node, locals);
    return parameter?.widensLiterals && typeof value === "bigint" && isConstant(node) ? Number(value) : value;
  }
}

function listsStrings(node: Node): boolean {
  if (node.kind !== "list" || node.items.length === 0) return false;
  return node.items.every((item) => item.kind === "literal" && typeof item.value === "string");
}

function isConstant(node: Node): boolean {
  if (node.kind === "unary") return isConstant(node.operand);
  if (node.kind === "binary") return isConstant(node.left) && isConstant(node.right);
  return node.kind === "literal";
}
