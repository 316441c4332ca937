import { join } from "node:path";
import type { Document } from "yaml";
import { TerminalError } from "../../model/terminal-error.ts";
import { withFileName, makeDirectory, write } from "../workspace/files.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { parseYaml } from "../files/formats/yaml.ts";
import { stringAt } from "./references.ts";

export interface Manifest {
  readonly text: string;
  readonly group: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

export interface OutputFile {
  readonly path: string;
  readonly text: string;
}

const MAX_DOCUMENTS = 50_000;

export function isOneFile(outPath: string): boolean {
  return /\.ya?ml$/.test(outPath);
}

/** The resources in a program's output. */
export function splitManifests(stream: string): Manifest[] {
  return documentsIn(stream).flatMap((text) => manifestOf(text, parseRendered(text)) ?? []);
}

export function documentsIn(stream: string, separator = /^---[ \t]*\r?\n/m): string[] {
  const documents = stream.split(separator, MAX_DOCUMENTS + 1);
  if (documents.length > MAX_DOCUMENTS)
    throw new TerminalError(`the rendered output has more than ${MAX_DOCUMENTS} documents`);
  return documents;
}

/** Undefined if it holds only comments. */
export function parseRendered(text: string): Document | undefined {
  return withFileName(
    "the rendered output",
    () => parseYaml(text, { schema: "failsafe", uniqueKeys: false })[0],
  );
}

/** Its identifying fields are safe to use in a file name. */
export function manifestOf(text: string, document: Document | undefined): Manifest | undefined {
  const resource = withFileName("the rendered output", (): unknown => document?.toJS());
  if (resource === undefined) return undefined;

  const field = (path: string): string => stringAt(resource, path);
  const [, group = "", version = ""] = /^(?:([^/]*)\/)?([^]*)$/.exec(field("apiVersion")) ?? [];
  const names = {
    group,
    kind: field("kind"),
    namespace: field("metadata.namespace"),
    name: field("metadata.name"),
  };
  const unfit = [version, ...Object.values(names)].find((part) => part.includes("/"));
  if (unfit) throw new TerminalError(`${JSON.stringify(unfit)} cannot be part of a file's name`);
  return { text: text.endsWith("\n") ? text : `${text}\n`, ...names };
}

/** Files of the same path become documents of one file, so that no resource is lost. */
export async function writeFiles(
  workspace: Workspace,
  outPath: string,
  files: readonly OutputFile[],
): Promise<void> {
  const joined = new Map<string, string>();
  for (const { path, text } of files) {
    if (path.split("/").includes("..")) throw new TerminalError(`the file ${path} leaves ${outPath}`);
    const earlier = joined.get(path);
    const separator = (earlier?.endsWith("\n") ? "" : "\n") + (text.startsWith("---\n") ? "" : "---\n");
    joined.set(path, earlier === undefined ? text : earlier + separator + text);
  }
  await makeDirectory(workspace, outPath);
  const dir = workspace.display(await workspace.resolve(outPath));
  for (const [path, text] of joined) await write(workspace, join(dir, path), text);
}
