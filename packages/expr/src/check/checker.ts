import { methodOf } from "../builtins/methods.ts";
import type { Globals } from "../environment.ts";
import { ExprError, quote } from "../error.ts";
import {
  arityError,
  parameterAt,
  type FunctionDefinition,
  type Parameter,
  type Runtime,
} from "../functions.ts";
import { declare, resolve, type Scope } from "../scope.ts";
import type { Node, NodeOf } from "../syntax/tree.ts";
import {
  ANY,
  BOOL,
  describe,
  either,
  elementOf,
  INT,
  listOf,
  MAP,
  mayBe,
  type Kind,
  type Type,
} from "../types.ts";
import { shallowTypeOf } from "../values.ts";
import { binaryType, unaryType } from "./operators.ts";

type Locals = Scope<Type> | undefined;

const TEXT_TESTS = new Set(["matches", "contains", "startsWith", "endsWith"]);

/** Rejects unknown names and operations that cannot succeed, even in branches that would not run. */
export function check(tree: Node, globals: Globals, runtime: Runtime): void {
  new Checker(globals, runtime).typeOf(tree, undefined);
}

class Checker {
  readonly #globals: Globals;
  readonly #runtime: Runtime;

  constructor(globals: Globals, runtime: Runtime) {
    this.#globals = globals;
    this.#runtime = runtime;
  }

  /** Also bounds the height of the tree, which a long chain of operators raises without any brackets. */
  typeOf(node: Node, locals: Locals): Type {
    return this.#runtime.budget.nested(() => this.#infer(node, locals));
  }

  #infer(node: Node, locals: Locals): Type {
    switch (node.kind) {
      case "literal":
        return shallowTypeOf(node.value);
      case "list":
        return listOf(commonType(node.items.map((item) => this.typeOf(item, locals))));
      case "map":
        for (const part of node.entries.flat()) this.typeOf(part, locals);
        return MAP;
      case "variable":
        return this.#variable(node.name, locals);
      case "unary":
        return unaryType(node.operator, this.typeOf(node.operand, locals));
      case "binary":
        return this.#binary(node, locals);
      case "ordering":
        return this.#ordering(node, locals);
      case "member":
        return memberType(this.typeOf(node.target, locals), this.typeOf(node.key, locals), node.key);
      case "method":
        return this.#method(node, locals);
      case "slice":
        for (const bound of [node.from, node.to])
          if (bound) this.#expect(bound, locals, "a slice bound", "int");
        return this.#expect(node.target, locals, "what is sliced", "list", "string");
      case "call":
        return this.#call(node, locals);
      case "conditional":
        this.#expect(node.condition, locals, "a condition", "bool");
        return either(this.typeOf(node.whenTrue, locals), this.typeOf(node.whenFalse, locals));
      case "let":
        return this.#declaration(node, locals);
      case "sequence":
        this.typeOf(node.first, locals);
        return this.typeOf(node.rest, locals);
    }
  }

  #expect(node: Node, locals: Locals, role: string, ...kinds: readonly Kind[]): Type {
    const type = this.typeOf(node, locals);
    if (!mayBe(type, ...kinds))
      throw new ExprError(`${role} must be ${kinds.join(" or ")}, not ${describe(type)}`);
    return type;
  }

  #variable(name: string, locals: Locals): Type {
    const type = resolve(locals, name, this.#runtime.budget) ?? this.#globals.variables.get(name)?.type;
    if (type) return type;
    if (this.#globals.unknownNamesAreNil && !name.startsWith("#")) return ANY;
    throw new ExprError(
      name.startsWith("#") ? `no predicate defines ${quote(name)} here` : `unknown name ${quote(name)}`,
    );
  }

  #declaration({ name, value, body }: NodeOf<"let">, locals: Locals): Type {
    if (
      resolve(locals, name, this.#runtime.budget) ||
      this.#globals.variables.has(name) ||
      this.#globals.functions.has(name)
    ) {
      throw new ExprError(`${quote(name)} is already defined`);
    }
    return this.typeOf(body, declare(locals, name, this.typeOf(value, locals)));
  }

  #binary({ operator, left, right }: NodeOf<"binary">, locals: Locals): Type {
    if (operator === "matches" && right.kind === "literal" && typeof right.value === "string") {
      this.#runtime.patterns.compile(right.value);
    }
    // `x in nil` is allowed, and is false.
    const asksNil = TEXT_TESTS.has(operator) && left.kind === "literal" && left.value === null;
    return binaryType(operator, asksNil ? ANY : this.typeOf(left, locals), this.typeOf(right, locals));
  }

  #ordering({ first, comparisons }: NodeOf<"ordering">, locals: Locals): Type {
    let left = this.typeOf(first, locals);
    for (const { operator, operand } of comparisons) {
      const right = this.typeOf(operand, locals);
      binaryType(operator, left, right);
      left = right;
    }
    return BOOL;
  }

  #call({ name, args }: NodeOf<"call">, locals: Locals): Type {
    const definition = this.#globals.functions.get(name);
    if (!definition) throw new ExprError(`unknown function ${quote(name)}`);

    const types: Type[] = [];
    for (const [index, argument] of args.entries()) {
      types.push(this.typeOf(argument, scopeFor(parameterAt(definition, index), types[0] ?? ANY, locals)));
    }
    return returnType(name, definition, types);
  }

  #method({ target, name, args }: NodeOf<"method">, locals: Locals): Type {
    const receiver = this.typeOf(target, locals);
    const types = args.map((argument) => this.typeOf(argument, locals));
    if (receiver.kind === "any") return ANY;
    return returnType(name, methodOf(receiver.kind, name), [receiver, ...types]);
  }
}

function scopeFor(parameter: Parameter | undefined, collection: Type, locals: Locals): Locals {
  const types = { "#": elementOf(collection), "#index": INT, "#acc": ANY };
  return (parameter?.pointers ?? []).reduce<Locals>(
    (scope, name) => declare(scope, name, types[name]),
    locals,
  );
}

function returnType(name: string, definition: FunctionDefinition, types: readonly Type[]): Type {
  const message = arityError(definition, types.length);
  if (message) throw new ExprError(`${message} for ${name}`);

  for (const [index, type] of types.entries()) {
    const parameter = parameterAt(definition, index);
    if (parameter && !parameter.admits(type)) {
      throw new ExprError(`${name} expects ${parameter.expects}, not ${describe(type)}`);
    }
  }
  return definition.returns(types);
}

function commonType([first = ANY, ...others]: readonly Type[]): Type {
  return first.kind !== "nil" && others.every((type) => describe(type) === describe(first)) ? first : ANY;
}

function memberType(container: Type, key: Type, keyNode: Node): Type {
  const field = keyNode.kind === "literal" && typeof keyNode.value === "string" ? keyNode.value : undefined;
  if (container.kind === "any") return ANY;
  if (container.kind === "list" && mayBe(key, "int")) return container.element;
  if (container.kind === "map" && (mayBe(container.key, key.kind) || mayBe(key, "nil")))
    return container.element;

  const fieldType = container.kind === "record" && field !== undefined && container.fields.get(field);
  if (fieldType) return fieldType;
  const wanted =
    field === undefined ? `element at an index of type ${describe(key)}` : `field ${quote(field)}`;
  throw new ExprError(`${describe(container)} has no ${wanted}`);
}
