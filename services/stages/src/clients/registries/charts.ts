import { parseDocument } from "yaml";
import { z } from "zod";
import { type Access, loginHeaders, replyError } from "./access.ts";
import { RegistryClient } from "./client.ts";
import { callRegistry, jsonOf, MIB } from "./http.ts";

const MAX_INDEX_BYTES = 128 * MIB;
/** Parsing YAML takes about a second a megabyte, in which the process does nothing else. */
const MAX_PARSED_BYTES = MIB / 4;

const index = z.object({ entries: z.union([z.record(z.string(), z.unknown()), z.literal(""), z.null()]) });
const releases = z.array(z.object({ version: z.string() }).nullable().catch(null)).catch([]);

/** The tags of an `oci://` repository as versions: a tag cannot hold `+`, so Helm writes `_`. */
export async function ociChartVersions(repoURL: string, access: Access): Promise<string[]> {
  const tags = await new RegistryClient(repoURL.slice("oci://".length), access).tags();
  return tags.filter((tag) => /^\d/.test(tag)).map((tag) => tag.replaceAll("_", "+"));
}

export async function indexedChartVersions(repoURL: string, name: string, access: Access): Promise<string[]> {
  const { credential, insecureSkipTLSVerify, signal } = access;
  const url = new URL(repoURL);
  url.username = url.password = "";
  url.pathname = `${url.pathname.replace(/\/$/, "")}/index.yaml`;
  const headers = loginHeaders(credential);
  const reply = await callRegistry(url, {
    headers,
    maxBytes: MAX_INDEX_BYTES,
    insecureSkipTLSVerify,
    signal,
  });
  if (reply.status !== 200) throw replyError(reply, access);
  const versions = versionsInIndex(reply.bytes, name);
  if (versions === undefined)
    throw new Error(`the index.yaml of ${url.host} is not a chart repository's index`);
  return [...new Set(versions)];
}

/** Undefined if the file is not an index. */
export function versionsInIndex(body: Buffer, name: string): string[] | undefined {
  const text = new TextDecoder().decode(body);
  const parseYaml = (source: string): unknown => {
    // In this schema every scalar is text, so that version 1.10 is not 1.1.
    const document = parseDocument(source, { schema: "failsafe", uniqueKeys: false });
    return document.errors.length > 0 ? undefined : document.toJS();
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
