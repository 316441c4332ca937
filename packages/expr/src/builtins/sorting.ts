import type { Budget } from "../budget.ts";
import { order } from "../compare.ts";
import { ExprError, quote } from "../error.ts";
import type { List, Value } from "../values.ts";

/** A stable sort that asks for each element's key once. */
export function sortByKey(
  items: List,
  keyOf: (item: Value, index: number) => Value,
  direction: string,
  budget: Budget,
): List {
  if (direction !== "asc" && direction !== "desc") {
    throw new ExprError(`the order must be "asc" or "desc", not ${quote(direction)}`);
  }
  const sign = direction === "asc" ? 1 : -1;
  budget.allocateElements(items.length);
  return items
    .map((item, index) => ({ item, key: keyOf(item, index) }))
    .toSorted((a, b) => sign * order(a.key, b.key, budget))
    .map(({ item }) => item);
}
