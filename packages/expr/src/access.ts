import type { Budget } from "./budget.ts";
import { equal } from "./compare.ts";
import { ExprError, quote } from "./error.ts";
import {
  expectKey,
  expectPosition,
  expectString,
  isList,
  isMap,
  kindOf,
  Struct,
  TextMap,
  unexpected,
  type Key,
  type Value,
  type ValueMap,
} from "./values.ts";

/** The element, entry or field, or undefined when the container has none such or is not a container. */
export function lookUp(container: Value, key: Value, budget: Budget): Value | undefined {
  if (isList(container)) return container.at(expectPosition(key));
  if (isMap(container)) return container.get(keyFor(container, key, budget));
  if (container instanceof Struct) return container.fields.get(expectString(key));
  if (typeof container !== "string" || typeof key === "string") return undefined;

  const byte = bytesOf(container, budget).at(expectPosition(key));
  return byte === undefined ? undefined : BigInt(byte);
}

export function member(container: Value, key: Value, budget: Budget, missingIsNil = false): Value {
  const found = lookUp(container, key, budget);
  if (found !== undefined) return found;
  if (isMap(container)) return container instanceof TextMap && !missingIsNil ? "" : null;
  if (isList(container)) {
    throw new ExprError(`index ${expectPosition(key)} is out of range for a list of ${container.length}`);
  }
  const wanted = typeof key === "string" ? `field ${quote(key)}` : "such element";
  throw new ExprError(`${kindOf(container)} has no ${wanted}`);
}

export function slice(whole: Value, from: number, to: number, budget: Budget): Value {
  if (isList(whole)) return budget.list(whole.slice(from, to));
  if (typeof whole === "string") return budget.text(bytesOf(whole, budget).subarray(from, to).toString());
  throw unexpected("a list or a string", whole);
}

export function includes(container: Value, wanted: Value, budget: Budget): boolean {
  if (container === null) return false;
  if (isList(container)) return container.some((item) => equal(item, wanted, budget));
  if (isMap(container) || container instanceof Struct) return lookUp(container, wanted, budget) !== undefined;
  throw unexpected("a list or a map", container);
}

/** Looking for a number among string keys is a mistake that would otherwise read as a missing key. */
function keyFor(map: ValueMap, key: Value, budget: Budget): Key {
  if (typeof key === "string") budget.scan(key);
  else if (key !== null && typeof map.keys().next().value === "string") throw unexpected("a string key", key);
  return expectKey(key);
}

function bytesOf(text: string, budget: Budget): Buffer {
  budget.scan(text);
  return Buffer.from(text);
}
