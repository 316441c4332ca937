import { Argument, Command } from "commander";
import { group, run } from "../action.ts";
import { commonOptionsOf, withCommonOptions } from "../options.ts";
import { subjectIn } from "../release/subject.ts";
import type { AdoptOptions } from "./crds.ts";
import type { EjectOptions } from "./eject.ts";
import type { MigrateOptions } from "./migrate.ts";
import type { Checks } from "./preflight.ts";
import type { RetireOptions, ToolName } from "./retire.ts";

const DRY_RUN = ["--dry-run", "print what would be done, and change nothing"] as const;
const INSTANCE_ID = ["--instance-id <id>", "Slipway's instance id and shard", "slipway"] as const;
const HOME = [
  "--slipway-namespace <name>",
  "the namespace where Slipway is installed",
  "slipway-system",
] as const;

export function migrationCommands(loadChecks: () => Promise<Checks>): Command[] {
  const crds = group(
    new Command("crds").description("manage the CRDs that Slipway shares with the tools that it replaces"),
    [adoptCommand()],
  );
  const others = [shadowCommand(), migrateCommand(loadChecks), retireCommand(), ejectCommand()];
  return [...others.map(withCommonOptions), crds];
}

function shadowCommand(): Command {
  return new Command("shadow")
    .description(
      "in shadow mode, list where Slipway would have acted differently from the live controller; exit 2 if a difference is not intended",
    )
    .option("-A, --all-namespaces", "list the differences in all namespaces")
    .action(async (options: { allNamespaces?: boolean }, command: Command) => {
      const { shadow } = await import("./shadow.ts");
      await run(command, (session) => shadow(session, options.allNamespaces ? "" : session.namespace));
    });
}

function migrateCommand(loadChecks: () => Promise<Checks>): Command {
  return new Command("migrate")
    .description("move a Rollout, a Stage or a Warehouse from another controller to Slipway, or back")
    .usage("KIND/NAME [options]")
    .argument("<subject...>", "the object to move, such as rollout/checkout")
    .option(...DRY_RUN)
    .option("--back", "return the object to its previous controller")
    .option(
      "--force",
      "move the object even if its controller is busy with it or reports InvalidSpec, or if it is frozen",
    )
    .option(...INSTANCE_ID)
    .option(...HOME)
    .option(
      "--shared-namespace <name>",
      "the namespace of the credentials that all Projects share",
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
      "run before uninstalling a tool, to protect the objects that Slipway needs, and again afterwards, to clean up",
    )
    .addArgument(
      new Argument("<tool>", "the tool that you are uninstalling").choices([
        "kargo",
        "argo-rollouts",
      ] satisfies ToolName[]),
    )
    .option(...DRY_RUN)
    .option(...INSTANCE_ID)
    .action(async (tool: ToolName, options: RetireOptions, command: Command) => {
      await (await import("./retire.ts")).retire(tool, { ...options, ...commonOptionsOf(command) });
    });
}

function adoptCommand(): Command {
  return new Command("adopt")
    .description("replace other tools' CRDs with Slipway's, and add them to Slipway's Helm release")
    .argument("[names...]", "names of CRDs or API groups (default: every CRD that Slipway also defines)")
    .option(...DRY_RUN)
    .option("--back", "restore the CRDs' previous definitions")
    .option("--release <name>", "the name of Slipway's Helm release", "slipway")
    .option(...HOME)
    .action(async (names: string[], options: AdoptOptions, command: Command) => {
      await (await import("./crds.ts")).adopt(names, { ...options, ...commonOptionsOf(command) });
    });
}

function ejectCommand(): Command {
  return new Command("eject")
    .description(
      "after uninstalling Slipway, remove its finalizers and admission policies, and list the objects that rely on it",
    )
    .option(...DRY_RUN)
    .option(...INSTANCE_ID)
    .action(async (options: EjectOptions, command: Command) => {
      await (await import("./eject.ts")).eject({ ...options, ...commonOptionsOf(command) });
    });
}
