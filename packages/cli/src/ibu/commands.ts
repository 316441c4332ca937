import { Command } from "commander";
import { group, run } from "../action.ts";
import { parseDuration } from "../options.ts";
import type { StageOptions } from "./actions.ts";

/** `local` are the service's own commands, which need no cluster. */
export function ibuCommand(local: readonly Command[]): Command {
  const status = new Command("status")
    .description(
      "show the upgrade's stage and history, the running version, the last outcome and any kept data",
    )
    .option("-w, --watch", "keep watching, even across reboots")
    .option("--no-watch", "print the status once, which is the default")
    .action(({ watch = false }: { watch?: boolean }, command: Command) =>
      run(command, async (session) => (await import("./actions.ts")).status(session, watch)),
    );

  const stage = new Command("stage")
    .description("move the upgrade to another stage")
    .argument("<stage>", "Prep, Upgrade, Rollback, or Idle to abort or finalize")
    .option("--image <image>", "with Prep, the seed image to upgrade to")
    .option("--seed-version <version>", "with Prep, the version that the seed image contains")
    .option("--wait", "wait for the stage to finish, even across reboots; exit 0 only if it succeeds")
    .option("--timeout <duration>", "with --wait, give up after this long", parseDuration)
    .action(async (name: string, options: StageOptions, command: Command) =>
      (await import("./actions.ts")).stage((work) => run(command, work), name, options),
    );

  const preflight = new Command("preflight")
    .description("show what an upgrade would carry over; exit 0 only if the host can be upgraded")
    .action((_options: object, command: Command) =>
      run(command, async (session) => (await import("./actions.ts")).preflight(session)),
    );

  const release = new Command("release")
    .description("permanently delete the data that was kept from a removed stateroot (an OS installation)")
    .argument("<name>", "the name of the kept data, as `slipway ibu status` shows it")
    .action((name: string, _options: object, command: Command) =>
      run(command, async (session) => (await import("./actions.ts")).release(session, name)),
    );

  const ibu = group(new Command("ibu").description("upgrade a single ostree node from an image"), [
    status,
    preflight,
    stage,
    release,
  ]);
  for (const command of local) ibu.addCommand(command);
  return ibu;
}
