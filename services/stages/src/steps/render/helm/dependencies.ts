import { join } from "node:path";
import type { StepContext } from "../../step.ts";
import type { Scratch } from "../scratch.ts";
import { dependenciesTask } from "../tasks.ts";
import { configureRepositories, transportFlags } from "./repositories.ts";

/** Fills the chart's `charts` directory: `build` from its lock, `update` with a new lock. */
export async function fetchDependencies(
  verb: "build" | "update",
  chart: string,
  scratch: Scratch,
  context: StepContext,
): Promise<void> {
  const { workspace, offload } = context;
  const remote = await offload(dependenciesTask, { workspace: workspace.dir, path: chart, verb });
  const helm = await configureRepositories(remote, scratch, context);
  const command = ["dependency", verb];
  const flags = await transportFlags(command, remote, scratch);
  await helm([...command, join(workspace.root, chart), ...flags]);
}
