import type { CheckCredentials, ProposeGate, Validate } from "@slipway/resources";
import { Argument, Command } from "commander";
import { runnersWith } from "./action.ts";
import { applyCommand } from "./apply/commands.ts";
import { analysisCommand } from "./analysis/commands.ts";
import { addCompletion } from "./completion/commands.ts";
import { createCommand } from "./create/commands.ts";
import type { LoadDirect } from "./direct.ts";
import { freezeCommands } from "./freeze/commands.ts";
import { ibuCommand } from "./ibu/commands.ts";
import { initCommand } from "./init/commands.ts";
import { lintCommand } from "./lint/commands.ts";
import { migrationCommands } from "./migration/commands.ts";
import type { Checks } from "./migration/preflight.ts";
import { commonOptionsOf, withCommonOptions } from "./options.ts";
import { releaseCommands } from "./release/commands.ts";
import { rolloutCommands } from "./rollouts/commands.ts";
import { stagesCommands } from "./stages/commands.ts";
import { trafficCommand } from "./traffic/commands.ts";
import { normalised } from "./words.ts";

export interface ServiceModule {
  /** Runs the service until it is told to stop. */
  serve(args: readonly string[], version: string): Promise<void>;
  /** Checks a manifest, with no cluster. */
  readonly validate?: Validate;
  readonly checkCredentials?: CheckCredentials;
  readonly proposeGate?: ProposeGate;
}

/** What the entry point hands to the CLI. A service is loaded only by the command that runs it. */
export interface Parts {
  /** As the user types it. */
  readonly name: string;
  readonly version: string;
  readonly loadDirect: LoadDirect;
  readonly commands: readonly Command[];
  /** What `slipway ibu` offers beside the commands that call the gateway. */
  readonly ibuCommands: readonly Command[];
  readonly services: Readonly<Record<string, () => Promise<ServiceModule>>>;
}

export async function runCli(args: readonly string[], parts: Parts): Promise<void> {
  const program = programOf(parts);
  try {
    await program.parseAsync(normalised(program, args), { from: "user" });
  } catch (error) {
    console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
    process.exit(exitCodeOf(error));
  }
}

export function programOf(parts: Parts): Command {
  const runners = runnersWith(parts.loadDirect);
  const program = new Command(parts.name)
    .description("Metric-gated rollouts for Kubernetes")
    .version(parts.version)
    .enablePositionalOptions();
  withCommonOptions(program);
  for (const command of [
    initCommand(async () => (await parts.services["analysis"]?.()) ?? {}),
    ...releaseCommands(),
    lintCommand(async () => (await checksOf(parts)).validators),
    ...rolloutCommands(runners),
    createCommand(runners),
    trafficCommand(),
    applyCommand(),
    ...stagesCommands(runners),
    analysisCommand(),
    ...freezeCommands(),
    ibuCommand(parts.ibuCommands),
    ...migrationCommands(() => checksOf(parts)),
    ...parts.commands,
    serveCommand(parts),
    versionCommand(parts),
  ])
    program.addCommand(command);
  program.addCommand(notificationsCommand(), { hidden: true });
  addCompletion(program);
  return program;
}

async function checksOf({ services }: Parts): Promise<Checks> {
  const modules = await Promise.all(Object.values(services).map((load) => load()));
  return {
    validators: modules.flatMap(({ validate }) => validate ?? []),
    credentials: modules.flatMap(({ checkCredentials }) => checkCredentials ?? []),
  };
}

function exitCodeOf(error: unknown): number {
  return error instanceof Error && "exitCode" in error && typeof error.exitCode === "number"
    ? error.exitCode
    : 1;
}

function versionCommand({ version }: Parts): Command {
  const command = new Command("version")
    .description("print the version of the CLI")
    .option("--short", "leave out the Node.js version and the platform")
    .action(({ short }: { short?: boolean }) => {
      const facts = {
        version: `v${version}`,
        node: process.version,
        platform: `${process.platform}/${process.arch}`,
      };
      const details = short ? "" : `\n  Node: ${facts.node}\n  Platform: ${facts.platform}`;
      // JSON is also YAML.
      console.log(
        commonOptionsOf(command).output
          ? JSON.stringify(facts, null, 2)
          : `slipway: ${facts.version}${details}`,
      );
    });
  return withCommonOptions(command);
}

function notificationsCommand(): Command {
  return new Command("notifications")
    .argument("[words...]")
    .allowUnknownOption()
    .action(() => {
      throw new Error(
        "Slipway has only built-in triggers and messages, so there are no templates or triggers to try. " +
          "docs/reference/notifications.md lists them, and `kubectl describe rollout NAME` shows a notification that failed",
      );
    });
}

function serveCommand({ services, version }: Parts): Command {
  return new Command("serve")
    .description("run one service; `slipway serve SERVICE --help` lists its flags")
    .addArgument(new Argument("<service>", "the service to run").choices(Object.keys(services)))
    .argument("[flags...]", "the service's flags; see docs/reference/flags.md")
    .passThroughOptions()
    .action(async (name: string, flags: string[]) => {
      await (await services[name]?.())?.serve(flags, version);
      // Idle connections to peers would keep the process alive.
      process.exit(0);
    });
}
