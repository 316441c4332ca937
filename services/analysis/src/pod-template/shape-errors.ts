import { intendedName } from "@slipway/resources";
import type { ValidationError } from "./validation-error.ts";
import { parseQuantity } from "./quantity.ts";
import { type Fields, isFields, isUnset, type Shape } from "@slipway/resources/layouts";

interface Expectation {
  readonly noun: string;
  readonly accepts: (value: unknown) => boolean;
}

const RFC_3339 = /^\d{4}-\d\d-\d\dT[\d:.,]+(?:Z|[+-]\d\d:\d\d)$/;

const EXPECTED: Readonly<Record<Shape["kind"], Expectation>> = {
  string: { noun: "a string", accepts: (value) => typeof value === "string" },
  boolean: { noun: "true or false", accepts: (value) => typeof value === "boolean" },
  int32: { noun: "a 32-bit integer", accepts: (value) => isInteger(value, 32) },
  int64: { noun: "an integer", accepts: (value) => isInteger(value, 64) },
  intOrString: {
    noun: "an integer or a string",
    accepts: (value) => typeof value === "string" || isInteger(value, 32),
  },
  quantity: {
    noun: "a quantity, such as 250m or 1Gi",
    accepts: (value) => parseQuantity(value) !== undefined,
  },
  time: { noun: "an RFC 3339 time", accepts: (value) => typeof value === "string" && RFC_3339.test(value) },
  json: { noun: "an object", accepts: isFields },
  list: { noun: "a list", accepts: Array.isArray },
  map: { noun: "an object", accepts: isFields },
  struct: { noun: "an object", accepts: isFields },
};

/** Values of the wrong type, missing fields and misspelt ones. As in Go, null stands for the zero value. */
export function* shapeErrors(shape: Shape, value: unknown, field: string): Generator<ValidationError> {
  const { noun, accepts } = EXPECTED[shape.kind];
  if (value != null && !accepts(value)) {
    yield { field, value, detail: `must be ${noun}` };
  } else if (isUnset(shape, value) && shape.required) {
    yield { field, detail: "must be set" };
  } else if (shape.kind === "struct" && !(shape.pointer && value == null)) {
    yield* fieldErrors(shape.fields, isFields(value) ? value : {}, field);
  } else if (shape.kind === "list" || shape.kind === "map") {
    for (const [key, item] of Object.entries(value ?? {}))
      yield* shapeErrors(shape.of, item, `${field}[${key}]`);
  }
}

function* fieldErrors(
  fields: ReadonlyMap<string, Shape>,
  given: Fields,
  path: string,
): Generator<ValidationError> {
  // Any other unknown field may belong to a newer Kubernetes, so it is left to the API server.
  for (const [name, value] of Object.entries(given)) {
    const intended = fields.has(name) || value == null ? undefined : intendedName(name, fields.keys());
    if (intended !== undefined)
      yield { field: `${path}.${name}`, value, detail: `unknown field; did you mean "${intended}"?` };
  }
  for (const [name, shape] of fields) yield* shapeErrors(shape, given[name], `${path}.${name}`);
}

function isInteger(value: unknown, bits: number): boolean {
  const bound = 2 ** (bits - 1);
  return typeof value === "number" && Number.isInteger(value) && value >= -bound && value < bound;
}
