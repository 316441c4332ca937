import { mkdtemp, readdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { TerminalError } from "../../../model/terminal-error.ts";
import { prepareFile } from "../../workspace/files.ts";
import type { StepContext } from "../../step.ts";
import type { Scratch } from "../scratch.ts";
import type { Dependency } from "./declarations.ts";
import {
  configureRepositories,
  isOci,
  ociReference,
  repositoryAlias,
  transportFlags,
} from "./repositories.ts";

export interface Pull extends Dependency {
  readonly devel: boolean;
  /** The directory that the chart becomes. */
  readonly path: string;
}

export async function pullChart(chart: Pull, scratch: Scratch, context: StepContext): Promise<void> {
  const helm = await configureRepositories([chart], scratch, context);
  if (!isOci(chart.repository)) await helm(["repo", "update"]);

  const into = await mkdtemp(join(scratch.dir, "pull-"));
  await helm([
    "pull",
    isOci(chart.repository) ? ociReference(chart) : `${repositoryAlias(0)}/${chart.name}`,
    `--version=${chart.version}`,
    `--devel=${chart.devel}`,
    "--untar",
    `--untardir=${into}`,
    ...(await transportFlags(["pull"], [chart], scratch)),
  ]);
  const name = chart.name.replace(/.*\//, "");
  if (!(await readdir(into)).includes(name))
    throw new TerminalError(`the archive of ${name} holds another chart`);
  await rename(join(into, name), await prepareFile(context.workspace, chart.path));
}
