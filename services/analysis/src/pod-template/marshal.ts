import { timestamp } from "@slipway/resources";
import { formatAmount, parseQuantity, roundUp } from "./quantity.ts";
import { type Fields, isFields, isUnset, type Shape } from "@slipway/resources/layouts";

/**
 * - `literal`: byte for byte what Go writes after decoding the value.
 * - `normal`: with defaults filled in and quantities by amount, so that equal text means equal meaning.
 * - `portable`: as `normal`, less the fields that some API servers drop.
 */
type Form = "literal" | "normal" | "portable";

const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;

/** Compact JSON. Fields that the shape does not know follow those that it does, sorted by name. */
export function marshal(shape: Shape, value: unknown, form: Form): string {
  if (shape.pointer && isUnset(shape, value)) return "null";
  switch (shape.kind) {
    case "struct":
      return marshalStruct(shape.fields, isFields(value) ? value : {}, form);
    case "list":
      if (!Array.isArray(value) || (value.length === 0 && form !== "literal")) return "null";
      return `[${value.map((item) => marshal(shape.of, item, form)).join(",")}]`;
    case "map":
      return isFields(value) ? sortedObject(value, (item) => marshal(shape.of, item, form)) : "null";
    case "quantity":
      return marshalQuantity(value ?? 0, shape.storedExponent, form);
    case "time":
      return marshalTime(value);
    case "string":
      return marshalJson(value ?? "");
    case "boolean":
      return marshalJson(value ?? false);
    case "int32":
    case "int64":
    case "intOrString":
      return marshalJson(value ?? 0);
    case "json":
      return marshalJson(value);
  }
}

function marshalStruct(fields: ReadonlyMap<string, Shape>, given: Fields, form: Form): string {
  const members: string[] = [];
  for (const [name, field] of fields) {
    if (field.gated && form === "portable") continue;
    const takesDefault = form !== "literal" && isUnset(field, given[name]);
    const value = takesDefault ? field.fallback?.(given) : given[name];
    if (field.always || !isUnset(field, value)) members.push(`"${name}":${marshal(field, value, form)}`);
  }
  const unknown = form === "portable" ? [] : Object.keys(given).filter((name) => !fields.has(name));
  for (const name of unknown.sort()) {
    if (given[name] != null) members.push(`${quote(name)}:${marshalJson(given[name])}`);
  }
  return `{${members.join(",")}}`;
}

function marshalQuantity(value: unknown, storedExponent: number, form: Form): string {
  const parsed = parseQuantity(value);
  if (parsed === undefined) return marshalJson(value);
  return quote(form === "literal" ? parsed.canonical : formatAmount(roundUp(parsed.amount, storedExponent)));
}

function marshalTime(value: unknown): string {
  const epochMs = typeof value === "string" ? Date.parse(value) : NaN;
  return marshalJson(Number.isNaN(epochMs) ? value : timestamp(epochMs));
}

function marshalJson(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (Array.isArray(value)) return `[${value.map(marshalJson).join(",")}]`;
  return isFields(value) ? sortedObject(value, marshalJson) : JSON.stringify(value ?? null);
}

/** Built as text, because a JavaScript object would move keys that look like numbers to the front. */
function sortedObject(fields: Fields, marshalItem: (item: unknown) => string): string {
  const keys = Object.keys(fields).filter((key) => fields[key] !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${quote(key)}:${marshalItem(fields[key])}`)
    .join(",")}}`;
}

function quote(text: string): string {
  return JSON.stringify(text).replace(
    ESCAPED_BY_GO,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
