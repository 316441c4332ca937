import { Argument, Command } from "commander";
import { group, run } from "../action.ts";
import { commonOptionsOf, withCommonOptions } from "../options.ts";
import { subjectIn } from "../release/subject.ts";
import type { AdoptOptions } from "./crds.ts";
import type { EjectOptions } from "./eject.ts";
import type { MigrateOptions } from "./migrate.ts";
import type { Checks } from "./preflight.ts";
import type { RetireOptions, ToolName } from "./retire.ts";

const DRY_RUN = ["--dry-run", "say what would be done, and change nothing"] as const;
const INSTANCE_ID = ["--instance-id <id>", "Slipway's instance id and shard", "slipway"] as const;
const HOME = ["--slipway-namespace <name>", "where Slipway is installed", "slipway-system"] as const;

export function migrationCommands(loadChecks: () => Promise<Checks>): Command[] {
  const crds = group(new Command("crds").description("take over the replaced tools' CRDs"), [adoptCommand()]);
  const others = [shadowCommand(), migrateCommand(loadChecks), retireCommand(), ejectCommand()];
  return [...others.map(withCommonOptions), crds];
}

function shadowCommand(): Command {
  return new Command("shadow")
    .description(
      "show where the live controller has done otherwise than Slipway would; exit 2 if not on purpose",
    )
    .option("-A, --all-namespaces", "of every namespace")
    .action(async (options: { allNamespaces?: boolean }, command: Command) => {
      const { shadow } = await import("./shadow.ts");
      await run(command, (session) => shadow(session, options.allNamespaces ? "" : session.namespace));
    });
}

function migrateCommand(loadChecks: () => Promise<Checks>): Command {
  return new Command("migrate")
    .description("give a Rollout, a Stage or a Warehouse to Slipway, or back")
    .usage("KIND/NAME [options]")
    .argument("<subject...>", "such as rollout/checkout")
    .option(...DRY_RUN)
    .option("--back", "give it back to the controller that had it")
    .option(
      "--force",
      "even though its controller is in the middle of something or reports InvalidSpec, or it is frozen",
    )
    .option(...INSTANCE_ID)
    .option(...HOME)
    .option(
      "--shared-namespace <name>",
      "where the credentials of every Project are",
      "kargo-shared-resources",
    )
    .action(async (words: string[], options: MigrateOptions, command: Command) => {
      const subject = subjectIn(words);
      const [{ migrate }, checks] = await Promise.all([import("./migrate.ts"), loadChecks()]);
      await migrate(subject, { ...options, ...commonOptionsOf(command) }, checks);
    });
}

function retireCommand(): Command {
  return new Command("retire")
    .description(
      "before uninstalling a replaced tool, keep what Slipway needs; afterwards, clear what it left",
    )
    .addArgument(new Argument("<tool>").choices(["kargo", "argo-rollouts"] satisfies ToolName[]))
    .option(...DRY_RUN)
    .option(...INSTANCE_ID)
    .action(async (tool: ToolName, options: RetireOptions, command: Command) => {
      await (await import("./retire.ts")).retire(tool, { ...options, ...commonOptionsOf(command) });
    });
}

function adoptCommand(): Command {
  return new Command("adopt")
    .description("replace other tools' CRDs with Slipway's, and give them to its Helm release")
    .argument("[names...]", "CRDs or their groups (default: all that Slipway has too)")
    .option(...DRY_RUN)
    .option("--back", "restore them as they were")
    .option("--release <name>", "Slipway's Helm release", "slipway")
    .option(...HOME)
    .action(async (names: string[], options: AdoptOptions, command: Command) => {
      await (await import("./crds.ts")).adopt(names, { ...options, ...commonOptionsOf(command) });
    });
}

function ejectCommand(): Command {
  return new Command("eject")
    .description("after uninstalling: remove Slipway's finalizers and policies, and list what relies on it")
    .option(...DRY_RUN)
    .option(...INSTANCE_ID)
    .action(async (options: EjectOptions, command: Command) => {
      await (await import("./eject.ts")).eject({ ...options, ...commonOptionsOf(command) });
    });
}
