// What a chart's own files say about its dependencies.
import { join } from "node:path";
import { TerminalError } from "../../../model/terminal-error.ts";
import { updateYaml } from "../../files/formats/yaml-update.ts";
import { exists } from "../../workspace/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { follow, parseStrictly, readStrictly, stringAt, valuesAt } from "../references.ts";
import { checkChart, checkChartName } from "./chart.ts";
import type { RemoteChart } from "./repositories.ts";

export interface Dependency extends RemoteChart {
  readonly version: string;
}

const DECLARATIONS = ["Chart.yaml", "requirements.yaml"];
const LOCKS = ["Chart.lock", "requirements.lock"];
const MAX_DEPENDENCIES = 1000;

export function lockedDependencies(workspace: Workspace, chart: string): Promise<Dependency[]> {
  return dependenciesIn(workspace, chart, LOCKS);
}

/** Checks the chart and its local dependencies, and returns those that helm has to download. */
export async function remoteDependencies(
  workspace: Workspace,
  chart: string,
  verb: "build" | "update",
): Promise<Dependency[]> {
  await checkChart(workspace, chart);

  const remote: Dependency[] = [];
  // An update replaces the lock, and must not need a repository that only the old lock names.
  const files = verb === "build" ? [...DECLARATIONS, ...LOCKS] : DECLARATIONS;
  for (const dependency of await dependenciesIn(workspace, chart, files)) {
    const { repository, name, version } = dependency;
    checkChartName(name, version);
    if (repository.startsWith("file://")) {
      await checkLocal(workspace, await follow(workspace, chart, repository.slice("file://".length)));
    } else if (repository !== "") remote.push(dependency);
  }
  return remote;
}

/** In every entry for each chart, since one may be listed under several aliases. */
export function setVersions(text: string, charts: readonly Dependency[]): string {
  if (charts.length === 0) return text;
  const bare = (url: string): string => url.replace(/(?<!\/)\/+$/, "");
  const declared = listed(valuesAt(parseStrictly(text), "dependencies"));
  const updates = charts.flatMap(({ repository, name, version }) => {
    const indexes = declared.flatMap((entry, index) =>
      entry.name === name && bare(entry.repository) === bare(repository) ? index : [],
    );
    if (indexes.length === 0) throw new Error(`it has no dependency ${name} from ${repository}`);
    return indexes.map((index) => ({ key: `dependencies.${index}.version`, value: version }));
  });
  return updateYaml(text, updates);
}

/** The dependencies listed in those of `files` that exist in the chart. */
async function dependenciesIn(
  workspace: Workspace,
  chart: string,
  files: readonly string[],
): Promise<Dependency[]> {
  const entries: unknown[] = [];
  for (const path of files.map((file) => join(chart, file))) {
    if (await exists(workspace, path))
      entries.push(...valuesAt(await readStrictly(workspace, path), "dependencies"));
  }
  return listed(entries);
}

function listed(entries: readonly unknown[]): Dependency[] {
  if (entries.length > MAX_DEPENDENCIES)
    throw new TerminalError(`the chart lists more than ${MAX_DEPENDENCIES} dependencies`);
  return entries.map((entry) => ({
    repository: stringAt(entry, "repository"),
    name: stringAt(entry, "name"),
    version: stringAt(entry, "version"),
  }));
}

async function checkLocal(workspace: Workspace, chart: string): Promise<void> {
  await checkChart(workspace, chart);
  const metadata = await readStrictly(workspace, join(chart, "Chart.yaml"));
  checkChartName(stringAt(metadata, "name"), stringAt(metadata, "version"));
}
