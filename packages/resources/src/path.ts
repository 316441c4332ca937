/** The keys that lead to a value inside an object. */
export type Path = readonly PropertyKey[];

/** Such as `spec.steps[0].config` or `metadata.labels[app.kubernetes.io/name]`. */
export function dotted(path: Path): string {
  const parts = path.map((key) =>
    typeof key === "string" && /^[\w-]+$/.test(key) ? `.${key}` : `[${String(key)}]`,
  );
  return parts.join("").replace(/^\./, "");
}

/** Undoes `dotted`, but gives indexes as strings. */
export function pathOf(field: string): string[] {
  return [...field.matchAll(/\[([^\]]*)\]|[^.[]+/g)].map(([plain, bracketed]) => bracketed ?? plain);
}

export function* stringsIn(value: unknown, path: Path = []): Generator<[Path, string]> {
  if (typeof value === "string") yield [path, value];
  if (typeof value !== "object" || value === null) return;
  for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value))
    yield* stringsIn(child, [...path, key]);
}
