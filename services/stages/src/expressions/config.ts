import type { z } from "zod";
import { TerminalError } from "../model/terminal-error.ts";
import { losslessValue, render, type TemplateEnvironment } from "./template.ts";

type Path = readonly PropertyKey[];

/**
 * Evaluates the expressions in a step's config, and checks it. A result is text where the schema wants a string, and
 * wherever the schema allows one and re-typing would change it: the tag `1.10` stays as it is.
 */
export function renderConfig<Config>(
  raw: unknown,
  schema: z.ZodType<Config>,
  environment: TemplateEnvironment,
): Config {
  const asText = new Map<string, unknown>();
  const lossy = new Map<string, { path: Path; kept: unknown }>();
  let config = mapStrings(raw, [], (template, path) => {
    const rendered = render(template, environment);
    const [{ value, text }, kept] = [rendered, losslessValue(rendered)];
    if (typeof value !== "string" && text !== undefined) asText.set(JSON.stringify(path), text);
    if (kept !== value) lossy.set(JSON.stringify(path), { path, kept });
    return value;
  });

  for (let parsed = schema.safeParse(config); !parsed.success; parsed = schema.safeParse(config)) {
    const path = parsed.error.issues.flatMap(wantingStrings).find((each) => asText.has(JSON.stringify(each)));
    if (path === undefined) {
      throw new TerminalError(`invalid config: ${parsed.error.issues.map(describe).join("; ")}`);
    }
    config = replaced(config, path, asText.get(JSON.stringify(path)));
    asText.delete(JSON.stringify(path));
    lossy.delete(JSON.stringify(path));
  }
  for (const { path, kept } of lossy.values()) {
    const candidate = replaced(config, path, kept);
    if (schema.safeParse(candidate).success) config = candidate;
  }
  return schema.parse(config);
}

function mapStrings(data: unknown, path: Path, change: (text: string, path: Path) => unknown): unknown {
  if (typeof data === "string") return change(data, path);
  return mapChildren(data, (child, key) => mapStrings(child, [...path, key], change));
}

function replaced(data: unknown, [first, ...rest]: Path, value: unknown): unknown {
  if (first === undefined) return value;
  return mapChildren(data, (child, key) => (key === first ? replaced(child, rest, value) : child));
}

function mapChildren(data: unknown, change: (child: unknown, key: PropertyKey) => unknown): unknown {
  if (typeof data !== "object" || data === null) return data;
  if (Array.isArray(data)) return data.map(change);
  return Object.fromEntries(Object.entries(data).map(([key, child]) => [key, change(child, key)]));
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
