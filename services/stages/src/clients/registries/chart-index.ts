import { readFile } from "node:fs/promises";
import { decode, parseDocuments } from "@slipway/kube/yaml";
import { defineTask } from "@slipway/workers/task";
import { z } from "zod";
import { jsonOf } from "./json.ts";

/** Parsing YAML takes about a second a megabyte. */
const MAX_PARSED_BYTES = 256 * 1024;

const index = z.object({ entries: z.union([z.record(z.string(), z.unknown()), z.literal(""), z.null()]) });
const releases = z.array(z.object({ version: z.string() }).nullable().catch(null)).catch([]);

export const READ_CHART_INDEX = defineTask(
  "reading index.yaml",
  async ({ index: given, name }: { index: Buffer | { file: string }; name: string }) =>
    versionsInIndex("file" in given ? await readFile(given.file) : given, name),
  { timeoutSeconds: 30 },
);

/** Undefined if the file is not an index. */
export function versionsInIndex(body: Buffer, name: string): string[] | undefined {
  const text = decode(body);
  const parseYaml = (source: string): unknown => {
    // In this schema every scalar is text, so that version 1.10 is not 1.1.
    const [document] = parseDocuments(source, { schema: "failsafe" }).documents;
    return document?.errors.length === 0 ? document.toJS() : undefined;
  };
  const json = jsonOf({ bytes: body });
  if (json === undefined && body.length > MAX_PARSED_BYTES) return scanIndex(text, name);

  const entries = index.safeParse(json ?? parseYaml(text)).data?.entries;
  if (entries === undefined) return undefined;
  return releases.parse(entries ? entries[name] : []).flatMap((release) => release?.version ?? []);
}

/** Picks one chart's versions out of block-style YAML, which is what Helm and chart servers write. */
function scanIndex(text: string, name: string): string[] | undefined {
  const start = /^entries:[ \t]*(?:#.*)?$/m.exec(text);
  if (start === null) return undefined;
  const versions: string[] = [];
  let chartColumn: number | undefined;
  let fieldColumn: number | undefined;
  let isInChart = false;
  const lines = text.slice(start.index + start[0].length).matchAll(/^( *)(- +)?([^\s#].*)/gm);
  for (const [, indent = "", dash = "", content = ""] of lines) {
    if (indent === "") break;
    chartColumn ??= indent.length;
    if (indent.length === chartColumn && dash === "") {
      if (isInChart) break;
      isInChart = /^["']?([^"':]+)/.exec(content)?.[1] === name;
    } else if (isInChart) {
      const column = indent.length + dash.length;
      fieldColumn ??= column;
      const [, version] = /^version: +["']?([^\s"']+)/.exec(content) ?? [];
      if (column === fieldColumn && version !== undefined) versions.push(version);
    }
  }
  return versions;
}
