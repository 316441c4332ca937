// Only the grammar is here. Each action imports what it needs, so that `--help` loads neither gRPC nor YAML.
import type { Outcome } from "@slipway/api/analysis";
import { Command, Option } from "commander";
import { run } from "../action.ts";
import { commonOptionsOf, forceOption, parseDuration, withCommonOptions } from "../options.ts";
import type { Session } from "../session.ts";
import {
  imageChangeIn,
  nameIn,
  parseCurrentRevision,
  parseRevision,
  parseStep,
  requiredNameIn,
} from "./arguments.ts";
import type { LoadDirect } from "./fallback.ts";

type Request = (
  rollouts: Session["rollouts"],
  ref: { namespace: string; name: string; expectedRevision: number | undefined; force: boolean },
  options: VerbOptions,
) => Promise<{ outcome: Outcome | undefined }>;

type Run = typeof run;

interface VerbOptions {
  readonly force?: boolean;
  readonly full?: boolean;
  readonly skipCurrentStep?: boolean;
  readonly revision?: number;
  readonly step?: number;
  readonly in?: number;
  readonly toRevision?: number;
}

interface GetOptions {
  readonly watch?: boolean;
  readonly allNamespaces?: boolean;
}

const SPELLINGS = "NAME, rollout NAME or rollout/NAME";

export function rolloutCommands(loadDirect: LoadDirect): Command[] {
  const runAnyway: Run = async (command, work) => {
    const { withFallback } = await import("./fallback.ts");
    await run(command, (session) => withFallback(session, commonOptionsOf(command), loadDirect, work));
  };
  return [
    getCommand(runAnyway),
    listCommand(runAnyway),
    statusCommand(),
    setCommand(),
    ...verbCommands(runAnyway),
  ].map(withCommonOptions);
}

function getCommand(runAnyway: Run): Command {
  return new Command("get")
    .description("show a Rollout's steps, revisions, pods and measurements")
    .usage("rollout NAME [options]")
    .argument("<rollout...>", `${SPELLINGS}; "rollouts" lists them`)
    .option("-w, --watch", "keep it up to date")
    .addOption(new Option("--no-watch").hideHelp())
    .option("-A, --all-namespaces", "list the Rollouts of every namespace")
    .action(async (words: string[], { watch, allNamespaces }: GetOptions, command: Command) => {
      const name = nameIn(words);
      if (name === undefined) {
        if (watch) throw new Error("--watch needs the name of a Rollout");
        return listRollouts(command, runAnyway, allNamespaces);
      }
      if (allNamespaces) throw new Error("a Rollout cannot be found by name across all namespaces");
      const get = await import("./get.ts");
      await runAnyway(command, (session) => (watch ? get.watch : get.show)(session, name));
    });
}

function listCommand(runAnyway: Run): Command {
  return new Command("list")
    .description("list Rollouts")
    .argument("[rollouts]", "may be left out")
    .option("-A, --all-namespaces", "of every namespace")
    .action(async (_kind: unknown, { allNamespaces }: GetOptions, command: Command) => {
      if (nameIn(command.args) !== undefined)
        throw new Error("list takes no name; `slipway get` shows one Rollout");
      await listRollouts(command, runAnyway, allNamespaces);
    });
}

function statusCommand(): Command {
  return aboutOne("status", "wait until a Rollout is Healthy; exit 2 if it is Degraded, 3 on a timeout")
    .option(
      "-t, --timeout <duration>",
      "give up after this long, such as 10m (default: never)",
      parseDuration,
    )
    .addOption(new Option("-w, --watch").hideHelp())
    .option("--no-watch", "print the status without waiting; also --watch=false")
    .action(async (words: string[], options: { watch?: boolean; timeout?: number }, command: Command) => {
      const name = requiredNameIn(words);
      const { report, wait } = await import("./status.ts");
      await run(command, (session) =>
        options.watch === false ? report(session, name) : wait(session, name, options.timeout),
      );
    });
}

function setCommand(): Command {
  const image = new Command("image")
    .description("change container images, which starts an update")
    .usage("NAME CONTAINER=IMAGE... [options]")
    .argument("<changes...>", `${SPELLINGS}, then the images; the container "*" means all`)
    .addOption(revisionOption())
    .addOption(forceOption())
    .action(async (words: string[], _options: unknown, command: Command) => {
      const { name, images } = imageChangeIn(words);
      await ask(command, name, (rollouts, ref) => rollouts.setImage({ ...ref, images }));
    });
  return new Command("set")
    .description("change a Rollout: set image NAME CONTAINER=IMAGE...")
    .enablePositionalOptions()
    .addCommand(withCommonOptions(image));
}

function verbCommands(runAnyway: Run): Command[] {
  return [
    verb(
      "promote",
      "end a pause; at a step whose analysis was inconclusive, waive that step",
      (rollouts, ref, { full = false, skipCurrentStep = false, step }) =>
        rollouts.promoteRollout({ ...ref, full, skipCurrentStep, expectedStep: step && step - 1 }),
    )
      .addOption(forceOption())
      .option("--step <number>", "refuse unless it is at this step, counted from 1", parseStep)
      .option("--skip-current-step", "waive the current step, whatever it waits for")
      .addOption(
        new Option("--full", "waive every remaining step, pause and analysis").conflicts("skipCurrentStep"),
      ),
    verb("abort", "go back to the stable revision", (rollouts, ref) => rollouts.abortRollout(ref), runAnyway),
    verb("retry", "start an aborted update again", (rollouts, ref) => rollouts.retryRollout(ref)),
    verb("pause", "hold a Rollout until it is promoted", (rollouts, ref) =>
      rollouts.pauseRollout(ref),
    ).addOption(forceOption()),
    verb("restart", "replace every pod, without a new revision", (rollouts, ref, { in: delayMs }) =>
      rollouts.restartRollout({ ...ref, at: delayMs ? new Date(Date.now() + delayMs) : undefined }),
    )
      .option("--in <duration>", "begin after this long, such as 30m", parseDuration)
      .addOption(forceOption()),
    verb(
      "undo",
      "put back an earlier revision's pod template",
      (rollouts, ref, { toRevision = 0 }) => rollouts.undoRollout({ ...ref, toRevision }),
      runAnyway,
    )
      .option("--to-revision <number>", "default: the one before the current", parseRevision)
      .addOption(forceOption()),
  ];
}

function verb(name: string, description: string, request: Request, runner = run): Command {
  return aboutOne(name, description)
    .addOption(revisionOption())
    .action((words: string[], _options: unknown, command: Command) =>
      ask(command, requiredNameIn(words), request, runner),
    );
}

function revisionOption(): Option {
  return new Option("--revision <number>", "refuse unless this is still the current revision").argParser(
    parseCurrentRevision,
  );
}

function aboutOne(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .usage("NAME [options]")
    .argument("<rollout...>", SPELLINGS);
}

async function ask(command: Command, name: string, request: Request, runner = run): Promise<void> {
  const { printOutcome } = await import("../outcome.ts");
  await runner(command, async ({ rollouts, namespace, format }) => {
    const options = command.opts<VerbOptions>();
    const { outcome } = await request(
      rollouts,
      { namespace, name, expectedRevision: options.revision, force: options.force ?? false },
      options,
    );
    await printOutcome(`rollout/${name}`, outcome, format);
  });
}

async function listRollouts(command: Command, runner: Run, allNamespaces = false): Promise<void> {
  const { list } = await import("./list.ts");
  await runner(command, (session) => list(session, allNamespaces));
}
