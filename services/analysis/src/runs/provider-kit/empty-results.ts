// Results without data, which lint tries a metric's conditions on.
import type { Result } from "@slipway/expr";

/** The paths of the fields that conditions read. */
type Fields = readonly (readonly string[])[];

/** For a provider whose result is any JSON. */
export function emptyJsonResults(fields: Fields): Result[] {
  const documents = [documentWith(null, fields), documentWith([], fields), null, []];
  return documents.map((value) => ({ shape: "json", value }));
}

/** A document that has just these fields, each with the same value. */
export function documentWith(value: unknown, fields: Fields): Record<string, unknown> {
  const names = new Set(fields.flatMap(([name]) => name ?? []));
  return Object.fromEntries(
    [...names].map((name) => {
      const inner = fields.flatMap(([first, ...rest]) => (first === name && rest.length > 0 ? [rest] : []));
      return [name, inner.length > 0 ? documentWith(value, inner) : value];
    }),
  );
}
