type SimpleKind = "any" | "nil" | "bool" | "int" | "float" | "string" | "time" | "duration" | "timezone";

/** What is known about a value before evaluation. `any` leaves every check to run time. */
export type Type =
  | { readonly kind: SimpleKind }
  | { readonly kind: "list"; readonly element: Type }
  | { readonly kind: "map"; readonly key: Type; readonly element: Type }
  | { readonly kind: "record"; readonly name: string; readonly fields: ReadonlyMap<string, Type> }
  | { readonly kind: "enum"; readonly name: string };

export type Kind = Type["kind"];

export const ANY: Type = { kind: "any" };
export const BOOL: Type = { kind: "bool" };
export const INT: Type = { kind: "int" };
export const FLOAT: Type = { kind: "float" };
export const STRING: Type = { kind: "string" };
export const TIME: Type = { kind: "time" };
export const DURATION: Type = { kind: "duration" };
export const TIMEZONE: Type = { kind: "timezone" };
export const LIST: Type = { kind: "list", element: ANY };
export const MAP: Type = { kind: "map", key: STRING, element: ANY };

/** Remembers two levels of lists, so that no expression can build a type too deep to walk. */
export function listOf(element: Type): Type {
  const tooDeep = element.kind === "list" && element.element.kind === "list";
  return { kind: "list", element: tooDeep ? LIST : element };
}

export function recordOf(name: string, fields: Readonly<Record<string, Type>>): Type {
  return { kind: "record", name, fields: new Map(Object.entries(fields)) };
}

export function elementOf(type: Type): Type {
  return "element" in type ? type.element : ANY;
}

/** Whether a value of this type might turn out to be of one of the kinds. */
export function mayBe(type: Type, ...kinds: readonly Kind[]): boolean {
  return type.kind === "any" || kinds.includes(type.kind);
}

export function describe(type: Type): string {
  if (type.kind === "list" && type.element.kind !== "any") return `list of ${describe(type.element)}`;
  if (type.kind === "map" && type.element.kind !== "any") return `map of ${describe(type.element)}`;
  return "name" in type ? type.name : type.kind;
}

/** The type of a value that comes from one of two branches. */
export function either(left: Type, right: Type): Type {
  if (left.kind === "nil") return right;
  if (right.kind === "nil" || describe(left) === describe(right)) return left;
  return left.kind === "list" && right.kind === "list" ? LIST : ANY;
}

/** Whether testing the two for equality makes sense. */
export function comparable(left: Type, right: Type): boolean {
  if (mayBe(left, "nil") || mayBe(right, "nil")) return true;
  if (mayBe(left, "int", "float")) return mayBe(right, "int", "float");
  return "name" in left ? describe(left) === describe(right) : left.kind === right.kind;
}
