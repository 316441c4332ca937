import type { z } from "zod";
import { hasExpression, losslessValue, type Rendered } from "./template.ts";

/** The step has `Failed`, where any other error leaves it `Errored`. */
export class InvalidConfigError extends Error {}

const ENDS_IN_NIL = /\bnil\s*[}%]\}/;

type Path = readonly PropertyKey[];

/** The result of a string that held an expression. */
interface Field extends Rendered {
  /** What the config is given for it. */
  chosen: unknown;
}

/**
 * Evaluates the expressions in a step's config, and checks it. A result is text where the schema wants a string, and
 * wherever the schema allows one and re-typing would change it: the tag `1.10` stays as it is.
 */
export async function renderConfig<Config>(
  raw: unknown,
  schema: z.ZodType<Config>,
  render: (templates: readonly string[]) => Promise<readonly Rendered[]>,
  { refusesNil = false }: { readonly refusesNil?: boolean | undefined } = {},
): Promise<Config> {
  const templates = new Map<string, string>();
  mapTemplates(raw, [], (template, path) => templates.set(keyOf(path), template));
  const results = await render([...templates.values()]);
  const nil = [...templates.values()].find(
    (template, index) => refusesNil && results[index]?.text === undefined && !ENDS_IN_NIL.test(template),
  );
  if (nil !== undefined)
    throw new InvalidConfigError(`invalid config: ${nil.trim()} is nil. To write null, end it with "?? nil"`);
  const keys = [...templates.keys()];
  const fields = new Map(
    results.map((result, index): [string | undefined, Field] => [
      keys[index],
      { ...result, chosen: result.value },
    ]),
  );
  const parse = (): z.ZodSafeParseResult<Config> =>
    schema.safeParse(mapTemplates(raw, [], (_template, path) => fields.get(keyOf(path))?.chosen));

  // Each round mends every field that it can, so their number does not grow with the config.
  let parsed = parse();
  for (; !parsed.success; parsed = parse()) {
    const wanted = parsed.error.issues
      .flatMap(wantingStrings)
      .flatMap((path) => fields.get(keyOf(path)) ?? [])
      .filter(({ text, chosen }) => text !== undefined && typeof chosen !== "string");
    if (wanted.length === 0)
      throw new InvalidConfigError(`invalid config: ${parsed.error.issues.map(describe).join("; ")}`);
    for (const field of wanted) field.chosen = field.text;
  }

  const lossy = [...fields.values()].filter(
    (field) => field.chosen === field.value && losslessValue(field) !== field.value,
  );
  if (lossy.length === 0) return parsed.data;
  for (const field of lossy) field.chosen = losslessValue(field);
  for (const { path } of parse().error?.issues ?? []) {
    const field = fields.get(keyOf(path));
    if (field) field.chosen = field.value;
  }
  return parse().data ?? parsed.data;
}

function keyOf(path: Path): string {
  return JSON.stringify(path);
}

function mapTemplates(data: unknown, path: Path, change: (template: string, path: Path) => unknown): unknown {
  if (typeof data === "string") return hasExpression(data) ? change(data, path) : data;
  if (typeof data !== "object" || data === null) return data;
  if (Array.isArray(data)) return data.map((item, index) => mapTemplates(item, [...path, index], change));
  return Object.fromEntries(
    Object.entries(data).map(([key, item]) => [key, mapTemplates(item, [...path, key], change)]),
  );
}

function wantingStrings(issue: z.core.$ZodIssue): Path[] {
  if (issue.code === "invalid_union")
    return issue.errors
      .flat()
      .flatMap(wantingStrings)
      .map((path) => [...issue.path, ...path]);
  return issue.code === "invalid_type" && issue.expected === "string" ? [issue.path] : [];
}

function describe({ path, message }: z.core.$ZodIssue): string {
  const field = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
  return field === "" ? message : `${field.slice(1)}: ${message}`;
}
