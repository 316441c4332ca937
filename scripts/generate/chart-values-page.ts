import { isMap, isScalar, parseDocument } from "yaml";
import { z } from "zod";
import { code, page, prose, table } from "./markdown.ts";

type Schema = z.core.JSONSchema.JSONSchema;

interface Value {
  readonly path: readonly string[];
  readonly schema: Schema;
}

const INTRODUCTION = `This page lists the values of Slipway's Helm chart, which is in \`deploy/chart\`. [Installing Slipway](../getting-started/install.md)
shows how to install the chart and which values people usually change. Helm rejects a value that is not listed here, so a
misspelt name fails the installation.

Give values with \`--set analysis.replicas=3\`, or in a file that you pass with \`--values\`:

\`\`\`yaml
image:
  repository: registry.example.com/slipway
analysis:
  replicas: 3
\`\`\``;

/**
 * A value's description is either the comment above it in values.yaml, or its `describe` in the schema. Throws if a
 * value has neither, or both.
 */
export function chartValuesPage(shape: z.ZodObject, valuesYaml: string): string {
  const document = parseDocument(valuesYaml);
  const comments = new Map(commentsIn(document.contents, []));
  const defaults: unknown = document.toJS();
  shape.parse(defaults);

  const descriptionOf = ({ path, schema }: Value): string => {
    const name = path.join(".");
    const [text, second] = [comments.get(name), schema.description].filter(Boolean);
    if (!text)
      throw new Error(`the chart value ${name} has no description: add a comment above it in values.yaml`);
    if (second) throw new Error(`the chart value ${name} is described both in values.yaml and in its schema`);
    return prose(text);
  };
  const tableOf = (values: readonly Value[]): string =>
    table(
      ["Value", "Type", "Default", "Description"],
      values.map((value) => {
        const given = valueAt(defaults, value.path);
        const shown = given === undefined ? "unset" : code(JSON.stringify(given));
        return [code(value.path.join(".")), typeOf(value.schema), shown, descriptionOf(value)];
      }),
    );

  const top = childrenOf({ path: [], schema: z.toJSONSchema(shape) });
  return page("Chart values", "deploy/chart/values.yaml and scripts/generate/chart-values.ts", [
    INTRODUCTION,
    "## General",
    tableOf(top.filter((value) => !isGroup(value))),
    ...top
      .filter(isGroup)
      .flatMap((group) => [
        `## ${code(group.path.join("."))}`,
        descriptionOf(group),
        tableOf(leavesOf(group)),
      ]),
  ]);
}

function childrenOf({ path, schema }: Value): Value[] {
  return Object.entries(schema.properties ?? {}).flatMap(([key, child]) =>
    typeof child === "object" ? [{ path: [...path, key], schema: child }] : [],
  );
}

function isGroup(value: Value): boolean {
  return childrenOf(value).length > 0;
}

function leavesOf(value: Value): Value[] {
  return isGroup(value) ? childrenOf(value).flatMap(leavesOf) : [value];
}

function valueAt(tree: unknown, path: readonly string[]): unknown {
  return path.reduce((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], tree);
}

function typeOf({ type, enum: choices, items, additionalProperties: entries }: Schema): string {
  if (choices) return choices.map((choice) => code(String(choice))).join(", ");
  if (typeof items === "object" && !Array.isArray(items)) return `list of ${String(items.type)}s`;
  if (typeof entries === "object" && entries.type) return `map of ${String(entries.type)}s`;
  return String(type);
}

/** Each key's dotted path, with the last paragraph of the comment above it on one line. */
function commentsIn(node: unknown, path: readonly string[]): [string, string][] {
  if (!isMap(node)) return [];
  return node.items.flatMap(({ key, value }, index): [string, string][] => {
    if (!isScalar(key)) return [];
    const own = [...path, String(key.value)];
    // The parser gives the comment above a map's first key to the map.
    const comment = key.commentBefore ?? (index === 0 ? node.commentBefore : "") ?? "";
    const nearest = comment.split("\n\n").at(-1) ?? "";
    return [[own.join("."), nearest.replace(/\s+/g, " ").trim()], ...commentsIn(value, own)];
  });
}
