import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { TerminalError } from "../../../model/terminal-error.ts";
import { statOf, walk } from "../../workspace/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checkArchive, checkSchemasIn, mayHoldSchema } from "./schemas.ts";

/** Helm loads every file of a chart, through any link, and a template can print them with `.Files`. */
export async function checkChart(workspace: Workspace, path: string): Promise<void> {
  const chart = await workspace.resolve(path);
  const stats = await statOf(chart);
  if (!stats) throw new TerminalError(`the chart ${path} does not exist`);
  if (stats.isDirectory()) await checkTree(workspace, chart, workspace.display(chart), []);
  else await checkArchive(path, await readFile(chart));
}

const MAX_LINKED_DIRECTORIES = 1000;

/** `seenAs` is the path through which helm reaches `dir`. */
async function checkTree(
  workspace: Workspace,
  dir: string,
  seenAs: string,
  entered: string[],
): Promise<void> {
  if (entered.push(dir) > MAX_LINKED_DIRECTORIES)
    throw new TerminalError(`the links in ${workspace.display(dir)} make a loop`);

  for (const { path, type } of await walk(dir)) {
    const name = join(seenAs, path);
    if (!type.isSymbolicLink() && !(type.isFile() && mayHoldSchema(name))) continue;

    const target = await workspace.resolve(workspace.display(join(dir, path)));
    const stats = await statOf(target);
    if (stats?.isDirectory()) await checkTree(workspace, target, name, entered);
    else if (stats && mayHoldSchema(name)) await checkSchemasIn(name, await readFile(target));
  }
}

/** Helm makes file names and arguments of a chart's name and version. */
export function checkChartName(name: string, version: string): void {
  if (!/^\w[\w.-]*(\/\w[\w.-]*)*$/.test(name)) {
    throw new TerminalError(`${JSON.stringify(name)} is not a chart's name`);
  }
  if (/[/\\]/.test(version)) throw new TerminalError(`${JSON.stringify(version)} is not a chart's version`);
}

/** Helm reads `--values` as a line of CSV, so `a,/etc/b` is two files. */
export function checkValuesPath(path: string): void {
  if (/[,"\r\n]/.test(path)) {
    throw new TerminalError(
      `the values file ${JSON.stringify(path)} has a comma, quote or line break in its path`,
    );
  }
}
