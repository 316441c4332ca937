// Finds out whether a condition's outcome depends on a gap: a value in the result that is nil, NaN or empty. The
// condition is evaluated as usual, and each subexpression also reports the gap that it read, if any. An explicit test
// for that gap, such as `len(result) == 0`, settles it. Any other use propagates it to the outcome.
import { ExprError } from "../error.ts";
import { Interpreter, type Locals } from "../interpret/interpreter.ts";
import type { Node, NodeOf } from "../syntax/tree.ts";
import { isList, isMap, type Value } from "../values.ts";
import { pathTextOf } from "./reads.ts";

export type Gap = "empty" | "nil" | "NaN";

export interface Missing {
  readonly gap: Gap;
  /** Where the condition read it, such as `result[0].Values`. Absent if no plain path leads there. */
  readonly path?: string | undefined;
}

export interface GapReport {
  /** The gap that the outcome depends on, and that the condition does not test for. */
  readonly untested: Missing | undefined;
  /** The condition tested for a gap, and found it. */
  readonly isNamed: boolean;
}

interface Trace {
  readonly gap: Gap;
  /** The part of the condition that gave the gap. */
  readonly source: Node;
  /** The value is the gap itself, or its length, or else something computed from it, which no test can settle. */
  readonly form: "itself" | "length" | "computed";
}

interface Evaluated {
  readonly value: Value;
  readonly trace: Trace | undefined;
}

/** Functions whose value is empty exactly when their first argument is. `filter` is not one: it may match nothing. */
const KEEPING_GAPS = new Set(
  "first last get take sort sortBy reverse uniq flatten map max min keys values toPairs trim".split(" "),
);
/** Functions whose own value is a piece of the result. */
const READING = new Set(["get", "flatten", "fromJSON"]);
const CLEAN: Evaluated = { value: null, trace: undefined };
const NO_PARTS = new Map<Node, Evaluated>();

export class GapFinder extends Interpreter {
  readonly #bindings = new Map<string, Trace | undefined>();
  #parent: Node | undefined;
  #parts = new Map<Node, Evaluated>();
  #isNamed = false;

  report(tree: Node): GapReport {
    this.valueOf(tree, undefined);
    const trace = this.#parts.get(tree)?.trace;
    return { untested: trace && { gap: trace.gap, path: pathTextOf(trace.source) }, isNamed: this.#isNamed };
  }

  override valueOf(node: Node, locals: Locals): Value {
    const parent = this.#parent;
    const siblings = this.#parts;
    this.#parent = node;
    // Half of all nodes are leaves, and a predicate may run a million times.
    this.#parts = node.kind === "literal" || node.kind === "variable" ? NO_PARTS : new Map();
    try {
      const value = super.valueOf(node, locals);
      const trace =
        this.#traceOf(node, value, locals) ?? (Number.isNaN(value) ? own(value, node) : undefined);
      if (parent?.kind === "let" && parent.value === node) this.#bindings.set(parent.name, trace);
      const earlier = siblings.get(node);
      siblings.set(node, { value, trace: earlier ? acrossElements(earlier.trace, trace) : trace });
      return value;
    } finally {
      this.#parent = parent;
      this.#parts = siblings;
    }
  }

  #traceOf(node: Node, value: Value, locals: Locals): Trace | undefined {
    switch (node.kind) {
      case "variable":
        if (node.name === "result")
          return value === "" ? { gap: "empty", form: "itself", source: node } : own(value, node);
        return node.name === "#" ? own(value, node) : this.#bindings.get(node.name);
      case "member":
        return this.#computedPart() ?? own(value, node);
      case "slice":
        return this.#part(node.target).trace ?? this.#anyPart();
      case "let":
        return this.#part(node.body).trace;
      case "conditional":
        return (
          computed(this.#part(node.condition).trace) ??
          this.#part(node.whenTrue).trace ??
          this.#part(node.whenFalse).trace
        );
      case "ordering":
        return this.#comparison();
      case "binary":
        return this.#binary(node, value, locals);
      case "call":
        return this.#call(node, value, locals);
      default:
        return this.#anyPart();
    }
  }

  #binary(node: NodeOf<"binary">, value: Value, locals: Locals): Trace | undefined {
    const [left, right] = [this.#part(node.left), this.#part(node.right)];
    switch (node.operator) {
      case "&&":
      case "||":
        return this.#isDecidedByRight(node, value, locals) ? undefined : this.#anyPart();
      case "??":
        if (left.value === null && left.trace?.form === "itself") return this.#settled() ?? right.trace;
        return left.trace ?? right.trace;
      case "==":
      case "!=": {
        const [tested, other] = left.trace ? [left, right] : [right, left];
        if (tested.trace?.form !== "itself" || other.trace) return this.#comparison();
        // Comparing an empty list with nil is not a test for emptiness, so it does not settle the gap.
        if (other.value === null) return tested.value === null ? this.#settled() : undefined;
        return isEmpty(tested.value) && isEmpty(other.value) ? this.#settled() : this.#anyPart();
      }
      default:
        return this.#anyPart();
    }
  }

  /** If `b` alone decides `a || b`, a gap in `a` does not matter. So `b` is evaluated even after a short circuit. */
  #isDecidedByRight({ operator, left, right }: NodeOf<"binary">, value: Value, locals: Locals): boolean {
    if (value !== (operator === "||") || this.#part(left).trace === undefined) return false;
    try {
      if (!this.#parts.has(right)) this.valueOf(right, locals);
    } catch (error) {
      if (error instanceof ExprError) return false;
      throw error;
    }
    return this.#part(right).value === value && this.#part(right).trace === undefined;
  }

  #call(node: NodeOf<"call">, value: Value, locals: Locals): Trace | undefined {
    const { name, args } = node;
    const { trace } = this.#part(args[0]);
    if (name === "isNaN") return value === true && trace ? this.#settled() : this.#anyPart();
    if (name === "isNil" || name === "default") {
      // Both look at the whole result, whatever their first argument is.
      if (super.valueOf({ kind: "variable", name: "result" }, locals) === null) return this.#settled();
      if (name === "default") return own(value, node);
      return trace?.gap === "nil" ? computed(trace) : undefined;
    }
    if (trace?.form === "itself" && name === "len") return { ...trace, form: "length" };
    if (trace?.form === "itself" && KEEPING_GAPS.has(name)) return trace;
    return this.#anyPart() ?? (READING.has(name) ? own(value, node) : undefined);
  }

  /** Comparing a length is a test for emptiness, unless the other side lacks data too. */
  #comparison(): Trace | undefined {
    const traces = this.#traces();
    return traces.length === 1 && traces[0]?.form === "length" ? this.#settled() : this.#anyPart();
  }

  #settled(): undefined {
    this.#isNamed = true;
  }

  #part(node: Node | undefined): Evaluated {
    return (node && this.#parts.get(node)) ?? CLEAN;
  }

  #traces(): Trace[] {
    const traces: Trace[] = [];
    for (const { trace } of this.#parts.values()) if (trace) traces.push(trace);
    return traces;
  }

  #anyPart(): Trace | undefined {
    return computed(this.#traces()[0]);
  }

  #computedPart(): Trace | undefined {
    return computed(this.#traces().find(({ form }) => form !== "itself"));
  }
}

/** For a value that was read from the result. */
function own(value: Value, source: Node): Trace | undefined {
  if (value === null) return { gap: "nil", form: "itself", source };
  if (Number.isNaN(value)) return { gap: "NaN", form: "itself", source };
  return value !== "" && isEmpty(value) ? { gap: "empty", form: "itself", source } : undefined;
}

function computed(trace: Trace | undefined): Trace | undefined {
  return trace && { ...trace, form: "computed" };
}

function isEmpty(value: Value): boolean {
  return value === "" || (isList(value) && value.length === 0) || (isMap(value) && value.size === 0);
}

/** Among a predicate's elements, one with data makes up for missing points, but not for a wholly missing series. */
function acrossElements(earlier: Trace | undefined, next: Trace | undefined): Trace | undefined {
  if (earlier?.gap === "empty") return earlier;
  return next?.gap === "empty" ? next : earlier && next;
}
