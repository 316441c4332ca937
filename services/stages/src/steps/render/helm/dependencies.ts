import { join } from "node:path";
import { exists } from "../../workspace/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { StepContext } from "../../step.ts";
import { follow, readStrictly, stringAt, valuesAt } from "../references.ts";
import type { Scratch } from "../scratch.ts";
import { checkChart, checkChartName } from "./chart.ts";
import { configureRepositories, type RemoteChart, transportFlags } from "./repositories.ts";

export interface Dependency extends RemoteChart {
  readonly version: string;
}

const DECLARATIONS = ["Chart.yaml", "requirements.yaml"];
export const LOCKS = ["Chart.lock", "requirements.lock"];

/** The dependencies listed in those of `files` that exist in the chart. */
export async function dependenciesIn(
  workspace: Workspace,
  chart: string,
  files: readonly string[],
): Promise<Dependency[]> {
  const entries: unknown[] = [];
  for (const path of files.map((file) => join(chart, file))) {
    if (await exists(workspace, path))
      entries.push(...valuesAt(await readStrictly(workspace, path), "dependencies"));
  }
  return entries.map((entry) => ({
    repository: stringAt(entry, "repository"),
    name: stringAt(entry, "name"),
    version: stringAt(entry, "version"),
  }));
}

/** Fills the chart's `charts` directory: `build` from its lock, `update` with a new lock. */
export async function fetchDependencies(
  verb: "build" | "update",
  chart: string,
  scratch: Scratch,
  context: StepContext,
): Promise<void> {
  const { workspace } = context;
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
  await configureRepositories(remote, scratch, context);
  const command = ["dependency", verb];
  const flags = await transportFlags(command, remote, scratch);
  await scratch.run("helm", [...command, join(workspace.root, chart), ...flags]);
}

async function checkLocal(workspace: Workspace, chart: string): Promise<void> {
  await checkChart(workspace, chart);
  const metadata = await readStrictly(workspace, join(chart, "Chart.yaml"));
  checkChartName(stringAt(metadata, "name"), stringAt(metadata, "version"));
}
