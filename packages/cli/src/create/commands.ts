import type { Argument } from "@slipway/resources";
import { Command, InvalidArgumentError } from "commander";
import { group, type Runners } from "../action.ts";
import { collect, commonOptionsOf } from "../options.ts";
import type { RunOptions } from "./create.ts";

interface Options {
  readonly filename?: readonly string[];
  readonly watch?: boolean;
}

export function createCommand(runners: Runners): Command {
  const command = new Command("create")
    .description("create Rollouts, Experiments, AnalysisRuns or their templates from files")
    .option("-f, --filename <path>", "a file, or - for standard input (repeatable)", collect)
    .option("-w, --watch", "after creating a single Rollout or Experiment, watch it")
    .action((options: Options) => createFromFiles(command, options, runners));
  return group(command, [runCommand(runners)]);
}

async function createFromFiles(
  command: Command,
  { filename, watch }: Options,
  runners: Runners,
): Promise<void> {
  if (filename === undefined) throw new Error("give a file with -f, or use `create analysisrun`");
  const { create, manifestsIn } = await import("./create.ts");
  const manifests = await manifestsIn(filename, watch);
  const options = commonOptionsOf(command);
  await runners.inCluster(options, async (session) => {
    for (const manifest of manifests) {
      const { kind, metadata } = await create(session, manifest);
      if (!watch) continue;
      const { name, namespace = session.namespace } = metadata;
      await (kind === "Experiment"
        ? (await import("../experiments/actions.ts")).get({ ...session, namespace }, name, true)
        : (await import("../rollouts/get.ts")).get(runners.evenInOutage({ ...options, namespace }), name, {
            watch,
          }));
    }
  });
}

function runCommand({ inCluster }: Runners): Command {
  return new Command("analysisrun")
    .alias("ar")
    .description("start an AnalysisRun from a template")
    .option("--from <template>", "the name of an AnalysisTemplate in the cluster")
    .option("--from-file <path>", "read the template from this file")
    .option("--global", "the template given with --from is a ClusterAnalysisTemplate")
    .option("-a, --argument <name=value>", "set an argument of the template (repeatable)", parseArgument)
    .option("--name <name>", "the name of the AnalysisRun")
    .option("--generate-name <prefix>", "the prefix of a generated name (default: the template's name)")
    .option("--instance-id <id>", "the instance id of the controller that should run it")
    .action(async (options: RunOptions, command: Command) => {
      if (Boolean(options.from) === Boolean(options.fromFile))
        throw new Error("give either --from or --from-file");
      const { filename, watch } = command.parent?.opts<Options>() ?? {};
      if (filename || watch) throw new Error("create analysisrun takes neither -f nor -w");
      const { createRun } = await import("./create.ts");
      await inCluster(commonOptionsOf(command), (session) => createRun(session, options));
    });
}

function parseArgument(text: string, earlier: readonly Argument[] | undefined): Argument[] {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError("Give NAME=VALUE.");
  return [...(earlier ?? []), { name, value }];
}
