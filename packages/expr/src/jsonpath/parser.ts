import { LIMITS } from "../budget.ts";
import { ExprError } from "../error.ts";
import { Cursor } from "../syntax/cursor.ts";
import { takeQuoted } from "../syntax/quoted.ts";

export type Comparator = "==" | "!=" | "<=" | ">=" | "<" | ">";
export type Path = readonly Step[];

export type Step = Readonly<
  | { kind: "constant"; value: string | boolean | bigint | number }
  | { kind: "key"; name: string }
  | { kind: "children" }
  | { kind: "descendants" }
  | { kind: "index"; index: number }
  | { kind: "slice"; from: number | undefined; to: number | undefined; stride: number }
  | { kind: "union"; branches: readonly Path[] }
  | { kind: "exists"; path: Path }
  | { kind: "compare"; left: Path; comparator: Comparator; right: Path }
>;

const COMPARATORS: readonly Comparator[] = ["==", "!=", "<=", ">=", "<", ">"];
const SPACE = /[ \t]+/y;
const KEY = /(?:\\.|[^\\\s.,[\]$@{}])+/y;
const KEY_IN_FILTER = /(?:\\.|[^\\\s.,[\]$@{}()!<>=&|])+/y;

/** One path for each `{...}` of a template, and a constant one for each stretch of text around them. */
export function parseTemplate(template: string): Path[] {
  if (template.length > LIMITS.pathLength) {
    throw new ExprError(`path is longer than ${LIMITS.pathLength} characters`);
  }
  const cursor = new Cursor(template);
  const paths: Path[] = [];
  while (!cursor.done) {
    const text = cursor.take(/[^{]+/y);
    paths.push(text === undefined ? readAction(cursor) : [{ kind: "constant", value: text }]);
  }
  return paths;
}

function readAction(cursor: Cursor): Path {
  cursor.expect("{");
  const path = readPath(cursor, false);
  cursor.expect("}");
  return path;
}

function readPath(cursor: Cursor, inFilter: boolean): Path {
  cursor.take(SPACE);
  const value = inFilter ? takeConstant(cursor) : takeQuoted(cursor);
  if (value !== undefined) {
    cursor.take(SPACE);
    return [{ kind: "constant", value }];
  }

  const key = inFilter ? KEY_IN_FILTER : KEY;
  const steps: Step[] = [];
  for (;;) {
    // Both `$` and `@` mean the current value, so neither adds a step.
    cursor.take(/[ \t$@]+/y);
    if (cursor.take("..")) {
      if (steps.at(-1)?.kind === "descendants") throw cursor.error('".." must not follow ".."');
      steps.push({ kind: "descendants" }, ...readKey(cursor, key));
    } else if (cursor.take(".")) {
      steps.push(...readKey(cursor, key));
    } else if (cursor.take("[?(")) {
      if (inFilter) throw cursor.error("a filter must not contain a filter");
      steps.push(readFilter(cursor));
    } else if (cursor.take("[")) {
      steps.push(readSubscript(cursor));
    } else {
      return steps;
    }
  }
}

function takeConstant(cursor: Cursor): string | boolean | bigint | number | undefined {
  const word = cursor.take(/true|false/y);
  if (word) return word === "true";
  const number = cursor.take(/[-+]?\d+(?:\.\d*)?/y);
  if (number) return number.includes(".") ? Number(number) : BigInt(number);
  return takeQuoted(cursor);
}

function readKey(cursor: Cursor, pattern: RegExp): Step[] {
  const written = cursor.take(pattern);
  return written === undefined ? [] : [keyStep(written)];
}

function keyStep(written: string): Step {
  return written === "*" ? { kind: "children" } : { kind: "key", name: written.replace(/\\(.)/g, "$1") };
}

function readFilter(cursor: Cursor): Step {
  const left = readOperand(cursor);
  const comparator = COMPARATORS.find((candidate) => cursor.take(candidate));
  const filter: Step = comparator
    ? { kind: "compare", left, comparator, right: readOperand(cursor) }
    : { kind: "exists", path: left };
  cursor.expect(")]");
  return filter;
}

function readOperand(cursor: Cursor): Path {
  cursor.take(SPACE);
  const { offset } = cursor;
  const path = readPath(cursor, true);
  if (cursor.offset === offset) throw cursor.error("expected a path, a number, a bool or a quoted string");
  return path;
}

function readSubscript(cursor: Cursor): Step {
  const branches: Path[] = [];
  do {
    cursor.take(SPACE);
    branches.push(readSelector(cursor));
    cursor.take(SPACE);
  } while (cursor.take(","));
  cursor.expect("]");
  return { kind: "union", branches };
}

function readSelector(cursor: Cursor): Path {
  // Kubernetes reads `['a.b']` as `.a.b`: a dot must be escaped even between quotes.
  const quoted = cursor.take(/'[^']*'/y);
  if (quoted)
    return quoted
      .slice(1, -1)
      .split(/(?<!\\)\./)
      .map(keyStep);
  if (cursor.take("*")) return [{ kind: "slice", from: undefined, to: undefined, stride: 1 }];

  const from = takeInteger(cursor);
  if (!cursor.take(":")) {
    if (from === undefined) throw cursor.error("expected an index, a slice or a key in single quotes");
    return [{ kind: "index", index: from }];
  }
  const to = takeInteger(cursor);
  const stride = cursor.take(":") ? (takeInteger(cursor) ?? 1) : 1;
  if (stride < 1) throw cursor.error("the step of a slice must be positive");
  return [{ kind: "slice", from, to, stride }];
}

function takeInteger(cursor: Cursor): number | undefined {
  const digits = cursor.take(/-?\d+/y);
  return digits === undefined ? undefined : Number(digits);
}
