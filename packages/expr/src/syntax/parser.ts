import { LIMITS, type Budget } from "../budget.ts";
import { ExprError } from "../error.ts";
import { INFIX, isOrdering, Level, NEGATABLE, PREFIX, type Infix } from "./precedence.ts";
import { Tokens } from "./tokens.ts";
import type { Comparison, Node, Ordering } from "./tree.ts";

/** Where a predicate is expected, `{` opens its body; anywhere else it opens a map. */
export type TakesPredicate = (functionName: string, position: number) => boolean;

const CONSTANTS = new Map([
  ["true", true],
  ["false", false],
  ["nil", null],
]);
const KEYWORDS = new Set(["let", "if", "else", ...INFIX.keys(), ...PREFIX.keys()]);

export function parse(source: string, takesPredicate: TakesPredicate, budget: Budget): Node {
  return new Parser(source, takesPredicate, budget).program();
}

class Parser {
  readonly #tokens: Tokens;
  readonly #takesPredicate: TakesPredicate;
  readonly #budget: Budget;
  #nodes = 0;

  constructor(source: string, takesPredicate: TakesPredicate, budget: Budget) {
    this.#tokens = new Tokens(source);
    this.#takesPredicate = takesPredicate;
    this.#budget = budget;
  }

  program(): Node {
    const tree = this.#sequence();
    if (this.#tokens.current.kind !== "end") throw this.#tokens.unexpected("an operator");
    return tree;
  }

  #sequence(): Node {
    let node = this.#expression();
    while (this.#tokens.take(";") && this.#tokens.current.kind !== "end" && this.#tokens.text !== "}") {
      node = this.#node({ kind: "sequence", first: node, rest: this.#expression() });
    }
    return node;
  }

  #expression(): Node {
    if (this.#tokens.take("let")) return this.#budget.nested(() => this.#declaration());
    if (this.#tokens.take("if")) return this.#budget.nested(() => this.#ifElse());
    const operand = this.#operation(Level.pipe);
    return this.#tokens.take("?") ? this.#budget.nested(() => this.#ternary(operand)) : operand;
  }

  #declaration(): Node {
    const name = this.#name();
    this.#tokens.expect("=");
    const value = this.#expression();
    this.#tokens.expect(";");
    return this.#node({ kind: "let", name, value, body: this.#sequence() });
  }

  #ifElse(): Node {
    const condition = this.#expression();
    const whenTrue = this.#enclosed("{", "}");
    this.#tokens.expect("else");
    const whenFalse = this.#tokens.text === "if" ? this.#expression() : this.#enclosed("{", "}");
    return this.#node({ kind: "conditional", condition, whenTrue, whenFalse });
  }

  #ternary(condition: Node): Node {
    // In `a ?: b` the condition is the outcome only when it is true.
    const whenTrue =
      this.#tokens.text === ":" ? this.#node({ kind: "literal", value: true }) : this.#expression();
    this.#tokens.expect(":");
    return this.#node({ kind: "conditional", condition, whenTrue, whenFalse: this.#expression() });
  }

  /** An operand, and every following operator that binds at least as tightly as `minimum`. */
  #operation(minimum: number): Node {
    return this.#budget.nested(() => {
      let left = this.#operand();
      let coalescing = false;
      while (this.#upcomingLevel() >= minimum) {
        if (coalescing && this.#tokens.text !== "??") {
          throw this.#tokens.error(`"??" needs brackets to be combined with "${this.#tokens.text}"`);
        }
        coalescing = this.#tokens.text === "??";
        left = this.#tokens.take("not")
          ? this.#node({ kind: "unary", operator: "!", operand: this.#infix(left, NEGATABLE) })
          : this.#infix(left, INFIX);
      }
      return left;
    });
  }

  #upcomingLevel(): number {
    const { text } = this.#tokens;
    return text === "not" ? Level.comparison : (INFIX.get(text)?.level ?? -Infinity);
  }

  #infix(left: Node, allowed: ReadonlyMap<string, Infix>): Node {
    const infix = allowed.get(this.#tokens.text);
    if (!infix) throw this.#tokens.unexpected(`one of ${[...allowed.keys()].join(", ")}`);
    const { operator, level } = infix;
    if (isOrdering(operator)) return this.#ordering(left);

    this.#tokens.advance();
    if (operator === "|") return this.#call(this.#name(), [left]);
    const right = this.#operation(operator === "**" ? level : level + 1);
    return this.#node({ kind: "binary", operator, left, right });
  }

  #ordering(first: Node): Node {
    const comparisons: Comparison[] = [];
    while (isOrdering(this.#tokens.text)) {
      const operator: Ordering = this.#tokens.text;
      this.#tokens.advance();
      comparisons.push({ operator, operand: this.#operation(Level.comparison + 1) });
    }
    return this.#node({ kind: "ordering", first, comparisons });
  }

  #operand(): Node {
    const prefix = PREFIX.get(this.#tokens.text);
    if (prefix) {
      this.#tokens.advance();
      return this.#node({ kind: "unary", operator: prefix.operator, operand: this.#operation(prefix.level) });
    }

    let node = this.#primary();
    for (;;) {
      const optional = this.#tokens.take("?.");
      if (this.#tokens.take("[")) node = this.#subscript(node, optional);
      else if (optional || this.#tokens.take(".")) node = this.#field(node, optional);
      else return node;
    }
  }

  #primary(): Node {
    const { current, text } = this.#tokens;
    const value = current.kind === "literal" ? current.value : CONSTANTS.get(text);
    if (value !== undefined) {
      this.#tokens.advance();
      return this.#node({ kind: "literal", value });
    }
    if (current.kind === "pointer") {
      this.#tokens.advance();
      return this.#node({ kind: "variable", name: text });
    }
    // `.field` is short for `#.field`; the dot is left for the caller.
    if (text === ".") return this.#node({ kind: "variable", name: "#" });
    if (text === "(") return this.#enclosed("(", ")");
    if (this.#tokens.take("[")) {
      return this.#node({ kind: "list", items: this.#separated("]", () => this.#expression()) });
    }
    if (this.#tokens.take("{")) {
      return this.#node({ kind: "map", entries: this.#separated("}", () => this.#entry()) });
    }
    if (current.kind !== "word") throw this.#tokens.unexpected("a value");

    const name = this.#name();
    return this.#tokens.text === "(" ? this.#call(name, []) : this.#node({ kind: "variable", name });
  }

  #entry(): [Node, Node] {
    const key = this.#tokens.text === "(" ? this.#enclosed("(", ")") : this.#bareKey();
    this.#tokens.expect(":");
    return [key, this.#expression()];
  }

  #bareKey(): Node {
    const { current } = this.#tokens;
    if (current.kind !== "literal") return this.#node({ kind: "literal", value: this.#tokens.expectWord() });
    this.#tokens.advance();
    return this.#node({ kind: "literal", value: String(current.value) });
  }

  #field(target: Node, optional: boolean): Node {
    const name = this.#tokens.expectWord();
    if (!this.#tokens.take("(")) {
      return this.#node({
        kind: "member",
        target,
        key: this.#node({ kind: "literal", value: name }),
        optional,
      });
    }
    const args = this.#separated(")", () => this.#expression());
    return this.#node({ kind: "method", target, name, args, optional });
  }

  #subscript(target: Node, optional: boolean): Node {
    const from = this.#tokens.text === ":" ? undefined : this.#expression();
    if (from && this.#tokens.take("]")) return this.#node({ kind: "member", target, key: from, optional });
    if (!this.#tokens.take(":")) throw this.#tokens.unexpected('"]"');
    const to = this.#tokens.text === "]" ? undefined : this.#expression();
    this.#tokens.expect("]");
    return this.#node({ kind: "slice", target, from, to });
  }

  #call(name: string, piped: readonly Node[]): Node {
    this.#tokens.expect("(");
    const args = this.#separated(")", (index) =>
      this.#tokens.text === "{" && this.#takesPredicate(name, piped.length + index)
        ? this.#enclosed("{", "}")
        : this.#expression(),
    );
    return this.#node({ kind: "call", name, args: [...piped, ...args] });
  }

  #enclosed(open: string, close: string): Node {
    this.#tokens.expect(open);
    const inner = this.#sequence();
    this.#tokens.expect(close);
    return inner;
  }

  /** Comma-separated items up to and including `close`. A trailing comma is allowed. */
  #separated<T>(close: string, item: (index: number) => T): T[] {
    const items: T[] = [];
    while (this.#tokens.text !== close) {
      items.push(this.#budget.nested(() => item(items.length)));
      if (!this.#tokens.take(",")) break;
    }
    this.#tokens.expect(close);
    return items;
  }

  #name(): string {
    if (KEYWORDS.has(this.#tokens.text)) throw this.#tokens.unexpected("a name");
    return this.#tokens.expectWord();
  }

  #node(node: Node): Node {
    if (++this.#nodes > LIMITS.nodes) throw new ExprError(`expression has more than ${LIMITS.nodes} nodes`);
    return node;
  }
}
