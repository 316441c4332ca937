import type { CheckCredentials, Validate } from "@slipway/resources";
import { Argument, Command } from "commander";
import { applyCommand } from "./apply/commands.ts";
import { analysisCommand } from "./analysis/commands.ts";
import { addCompletion } from "./completion/commands.ts";
import { freezeCommands } from "./freeze/commands.ts";
import { ibuCommand } from "./ibu/commands.ts";
import { lintCommand } from "./lint/commands.ts";
import { migrationCommands } from "./migration/commands.ts";
import type { Checks } from "./migration/preflight.ts";
import { withCommonOptions, withoutBooleanValues } from "./options.ts";
import { releaseCommands } from "./release/commands.ts";
import { rolloutCommands } from "./rollouts/commands.ts";
import type { LoadDirect } from "./rollouts/fallback.ts";
import { stagesCommands } from "./stages/commands.ts";
import { trafficCommand } from "./traffic/commands.ts";

export interface ServiceModule {
  /** Runs the service until it is told to stop. */
  serve(args: readonly string[], version: string): Promise<void>;
  /** Checks a manifest, with no cluster. */
  readonly validate?: Validate;
  readonly checkCredentials?: CheckCredentials;
}

/** What the entry point hands to the CLI. A service is loaded only by the command that runs it. */
export interface Parts {
  /** As the user types it. */
  readonly name: string;
  readonly version: string;
  readonly directRollouts: LoadDirect;
  readonly commands: readonly Command[];
  /** What `slipway ibu` offers beside the commands that call the gateway. */
  readonly ibuCommands: readonly Command[];
  readonly services: Readonly<Record<string, () => Promise<ServiceModule>>>;
}

export async function runCli(args: readonly string[], parts: Parts): Promise<void> {
  const program = new Command(parts.name)
    .description("Metric-gated rollouts for Kubernetes")
    .version(parts.version)
    .enablePositionalOptions();
  withCommonOptions(program);
  for (const command of [
    ...releaseCommands(),
    lintCommand(async () => (await checksOf(parts)).validators),
    ...rolloutCommands(parts.directRollouts),
    trafficCommand(),
    applyCommand(),
    ...stagesCommands(),
    analysisCommand(),
    ...freezeCommands(),
    ibuCommand(parts.ibuCommands),
    ...migrationCommands(() => checksOf(parts)),
    ...parts.commands,
    serveCommand(parts),
  ])
    program.addCommand(command);
  addCompletion(program);

  try {
    await program.parseAsync(withoutBooleanValues(args), { from: "user" });
  } catch (error) {
    console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
    process.exit(exitCodeOf(error));
  }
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

function serveCommand({ services, version }: Parts): Command {
  return new Command("serve")
    .description("run one service; `slipway serve SERVICE --help` lists its flags")
    .addArgument(new Argument("<service>").choices(Object.keys(services)))
    .argument("[flags...]")
    .passThroughOptions()
    .action(async (name: string, flags: string[]) => {
      await (await services[name]?.())?.serve(flags, version);
      // Idle connections to peers would keep the process alive.
      process.exit(0);
    });
}
