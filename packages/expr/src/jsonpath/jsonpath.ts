import { Budget } from "../budget.ts";
import { equal } from "../compare.ts";
import { ExprError, quote } from "../error.ts";
import { isOrdered } from "../interpret/operators.ts";
import { parseTemplate, type Path, type Step } from "./parser.ts";

type StepOf<K extends Step["kind"]> = Extract<Step, { kind: K }>;

/** The document lacks what the path asks for. Only a filter that tests for presence ignores this error. */
class NoMatch extends ExprError {}

const MISS_STEPS = 100;

/**
 * Compiles a Kubernetes JSONPath template into a function that gives all its matches, in order.
 * Bad syntax throws `ExprError` at once; a missing key or index throws it when the function is applied.
 */
export function compileJsonPath(template: string): (document: unknown) => unknown[] {
  const paths = parseTemplate(template);
  return (document) => {
    const budget = new Budget();
    return paths.flatMap((path) => follow(path, [document], budget));
  };
}

function follow(path: Path, start: readonly unknown[], budget: Budget): readonly unknown[] {
  return path.reduce((values, step) => {
    budget.step(values.length + 1);
    const found = advance(step, values, budget);
    budget.step(found.length);
    return found;
  }, start);
}

function advance(step: Step, values: readonly unknown[], budget: Budget): readonly unknown[] {
  switch (step.kind) {
    case "constant":
      return [step.value];
    case "key":
      return valuesAt(step.name, values);
    case "children":
      return values.flatMap((value) => childrenOf(value, budget));
    case "descendants":
      return containersIn(values, budget);
    case "union":
      return step.branches.flatMap((branch) => follow(branch, values, budget));
    case "index":
      return inLists(values, budget, (items) => [elementAt(step.index, items)]);
    case "slice":
      return inLists(values, budget, (items) => sliceOf(step, items));
    case "exists":
      return inLists(values, budget, (items) => items.filter((item) => exists(step.path, item, budget)));
    case "compare":
      return inLists(values, budget, (items) => items.filter((item) => satisfies(step, item, budget)));
  }
}

function isContainer(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null;
}

/** Values that lack the key are skipped, unless all of them do. */
function valuesAt(name: string, values: readonly unknown[]): unknown[] {
  const found = values
    .filter(isContainer)
    .filter((value) => !Array.isArray(value) && Object.hasOwn(value, name))
    .map((value) => value[name]);
  if (found.length === 0 && values.length > 0) throw new NoMatch(`key ${quote(name)} is not found`);
  return found;
}

function childrenOf(value: unknown, budget: Budget): readonly unknown[] {
  return isContainer(value) ? budget.list(Object.values(value)) : [];
}

/** The values themselves and all that they contain, parents first, leaving out whatever has no children. */
function containersIn(values: readonly unknown[], budget: Budget): unknown[] {
  const containers: unknown[] = [];
  const visit = (value: unknown): void => {
    const children = childrenOf(value, budget);
    if (children.length === 0) return;
    containers.push(value);
    budget.nested(() => children.forEach(visit));
  };
  values.forEach(visit);
  return containers;
}

function inLists(
  values: readonly unknown[],
  budget: Budget,
  select: (items: readonly unknown[]) => readonly unknown[],
): unknown[] {
  return values.flatMap((value) => {
    if (value === null) return [];
    if (!Array.isArray(value)) throw new NoMatch("only a list can be indexed or filtered");
    budget.step(value.length);
    return budget.list(select(value));
  });
}

function elementAt(index: number, items: readonly unknown[]): unknown {
  if (index >= items.length || index < -items.length) {
    throw new NoMatch(`index ${index} is out of range for a list of ${items.length}`);
  }
  return items.at(index);
}

function sliceOf({ from = 0, to, stride }: StepOf<"slice">, items: readonly unknown[]): unknown[] {
  const absolute = (position: number): number => (position < 0 ? position + items.length : position);
  const start = absolute(from);
  const end = absolute(to ?? items.length);
  if (start === end) return [];
  if (start < 0 || start > end || end > items.length) {
    throw new NoMatch(`slice ${from}:${to ?? ""} is out of range for a list of ${items.length}`);
  }
  return items.slice(start, end).filter((_, position) => position % stride === 0);
}

function exists(path: Path, item: unknown, budget: Budget): boolean {
  try {
    return follow(path, [item], budget).length > 0;
  } catch (error) {
    if (!(error instanceof NoMatch)) throw error;
    budget.step(MISS_STEPS);
    return false;
  }
}

function satisfies({ left, comparator, right }: StepOf<"compare">, item: unknown, budget: Budget): boolean {
  const a = operand(left, item, budget);
  const b = operand(right, item, budget);
  if (a === undefined || b === undefined) return false;
  if (typeof a !== typeof b) {
    throw new ExprError(
      "a filter compares values of different types; JSON numbers are floats, so write 1.0 for 1",
    );
  }
  if (comparator === "==") return equal(a, b, budget);
  return comparator === "!=" ? !equal(a, b, budget) : isOrdered(comparator, a, b, budget);
}

function operand(path: Path, item: unknown, budget: Budget): string | boolean | bigint | number | undefined {
  const found = follow(path, [item], budget);
  if (found.length > 1) throw new ExprError("each side of a filter must give one value");
  const [value] = found;
  switch (typeof value) {
    case "undefined":
    case "string":
    case "boolean":
    case "bigint":
    case "number":
      return value;
    default:
      throw new ExprError("a filter can compare only strings, numbers and bools");
  }
}
