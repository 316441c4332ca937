// Only the grammar is here. Each action imports what it needs, so that `--help` loads neither gRPC nor YAML.
import { Command, Option } from "commander";
import { group, type Runners } from "../action.ts";
import {
  commonOptionsOf,
  forceOption,
  parseDuration,
  parseDurationOrSeconds,
  withCommonOptions,
} from "../options.ts";
import { withSelection } from "../stages/command.ts";
import { pointingToStages, stageIn } from "../stages/hints.ts";
import type { StatusOptions } from "../stages/status.ts";
import type { ListOptions } from "../table.ts";
import {
  imageChangeIn,
  namesIn,
  oneNameIn,
  parseCurrentRevision,
  parseRevision,
  parseSeconds,
  parseStep,
  type Subject,
  subjectIn,
} from "./arguments.ts";
import type { Connect } from "./read.ts";
import type { Verb, VerbOptions } from "./verbs.ts";

interface GetOptions extends ListOptions {
  readonly timeoutSeconds?: number;
}

const SPELLINGS = "the Rollout, as NAME, rollout NAME or rollout/NAME";

export function rolloutCommands(runners: Runners): Command[] {
  const commands = [getCommand, listCommand, statusCommand, retryCommand, terminateCommand].map((each) =>
    each(runners),
  );
  return [...[...commands, ...verbCommands(runners)].map(withCommonOptions), setCommand(runners)];
}

function getCommand(runners: Runners): Command {
  return new Command("get")
    .description("show a Rollout's steps, revisions, pods and measurements, or an Experiment")
    .usage("rollout|experiment NAME [options]")
    .argument("<rollout...>", `${SPELLINGS}; "rollouts" without a name lists them`)
    .option("-w, --watch", "keep watching for changes")
    .addOption(new Option("--no-watch").hideHelp())
    .option("--timeout-seconds <number>", "stop watching a Rollout after this many seconds", parseSeconds)
    .option("-A, --all-namespaces", "without a name, list the objects in all namespaces")
    .action((words: string[], options: GetOptions, command: Command) =>
      pointingToStages("get", words, command, async () => {
        const { kind, names } = subjectIn(words, ["rollout", "experiment"]);
        const [name, ...others] = names;
        const { watch = false, timeoutSeconds: timeout } = options;
        if (others.length > 0)
          throw new Error(`get shows one ${kind} at a time, but got "${words.join(" ")}"`);
        if (timeout && (kind !== "rollout" || name === undefined))
          throw new Error("--timeout-seconds needs the name of a Rollout");
        if (name === undefined) return list(kind, command, runners);
        if (options.allNamespaces) throw new Error("a name cannot be looked up across all namespaces");

        const common = commonOptionsOf(command);
        if (kind === "rollout")
          return (await import("./get.ts")).get(runners.evenInOutage(common), name, { watch, timeout });
        const { get } = await import("../experiments/actions.ts");
        await runners.inCluster(common, (session) => get(session, name, watch));
      }),
    );
}

function listCommand(runners: Runners): Command {
  return new Command("list")
    .description("list Rollouts or Experiments")
    .argument("[kind]", "rollouts or experiments", "rollouts")
    .option("-A, --all-namespaces", "list the objects in all namespaces")
    .option("--name <name>", "list only the object with this name")
    .option("-w, --watch", "after listing, print a row for each change")
    .option("--timestamps", "begin each row with the time")
    .action((word: string, _options: unknown, command: Command) =>
      pointingToStages("list", [word], command, async () => {
        const { kind, names } = subjectIn([word], ["rollout", "experiment"]);
        if (names.length > 0)
          throw new Error("list takes rollouts or experiments; for one of them, give --name");
        await list(kind, command, runners);
      }),
    );
}

async function list(kind: Subject["kind"], command: Command, runners: Runners): Promise<void> {
  const [options, common] = [command.opts<ListOptions>(), commonOptionsOf(command)];
  if (kind === "experiment") {
    const experiments = await import("../experiments/actions.ts");
    return runners.inCluster(common, (session) => experiments.list(session, options));
  }
  const rollouts = await import("./list.ts");
  await runners.evenInOutage(common)((session) => rollouts.list(session, options));
}

function statusCommand({ evenInOutage }: Runners): Command {
  const self = about(
    "status",
    "wait until a Rollout is Healthy, or stage/NAME is verified; exit 2 if it fails, 3 on a timeout, 4 if it is replaced",
  );
  return withSelection(self)
    .usage("NAME|stage/NAME [options]")
    .option(
      "-t, --timeout <duration>",
      "give up after this long, such as 10m (default: never)",
      parseDuration,
    )
    .addOption(new Option("-w, --watch").hideHelp())
    .option("--no-watch", "print the status without waiting; also --watch=false")
    .action(async (words: string[], options: StatusOptions, command: Command) => {
      const stage = stageIn(words);
      if (stage !== undefined)
        return (await import("../stages/status.ts")).stageStatus(command, stage, options);
      if ((options.tag ?? options.commit) !== undefined)
        throw new Error("--tag and --commit are for stage/NAME");
      const { report, wait } = await import("./status.ts");
      await pointingToStages("status", words, command, async () =>
        (options.watch === false ? report : wait)(
          evenInOutage(commonOptionsOf(command)),
          oneNameIn(words),
          options.timeout,
        ),
      );
    });
}

function setCommand({ onRollouts }: Runners): Command {
  const image = new Command("image")
    .description("change the images of containers or init containers, which starts an update")
    .usage("NAME CONTAINER=IMAGE... [options]")
    .argument("<changes...>", `${SPELLINGS}, then CONTAINER=IMAGE pairs; "*" means every container`)
    .addOption(revisionOption())
    .addOption(forceOption())
    .action(async (words: string[], options: VerbOptions, command: Command) => {
      const { name, images } = imageChangeIn(words);
      await ask(onRollouts(commonOptionsOf(command)), "setImage", [name], { ...options, images });
    });
  return group(new Command("set").description("change a Rollout's images, with `set image`"), [image]);
}

function verbCommands({ onRollouts, evenInOutage }: Runners): Command[] {
  const verb = (name: Verb, description: string, { several = false, runner = onRollouts } = {}): Command =>
    about(name, description, several)
      .addOption(revisionOption())
      .action((words: string[], options: VerbOptions, command: Command) => {
        const work = async (): Promise<void> =>
          ask(runner(commonOptionsOf(command)), name, several ? namesIn(words) : [oneNameIn(words)], options);
        return name === "promote" ? pointingToStages(name, words, command, work) : work();
      });
  return [
    verb("promote", "resume a paused Rollout; if the step's analysis was inconclusive, skip that step")
      .addOption(forceOption())
      .option("--step <number>", "fail unless the Rollout is at this step, counted from 1", parseStep)
      .option("-c, --skip-current-step", "skip the current canary step, whatever it is waiting for")
      .addOption(new Option("-a, --skip-all-steps").hideHelp().conflicts("skipCurrentStep"))
      .addOption(
        new Option("--full", "skip all remaining steps, pauses and analysis, even after an abort").conflicts(
          "skipCurrentStep",
        ),
      ),
    verb("abort", "stop an update and return to the stable revision, without changing the spec", {
      several: true,
      runner: evenInOutage,
    }),
    verb("pause", "pause a Rollout until you promote it", { several: true }).addOption(forceOption()),
    verb("restart", "replace every pod of a Rollout, without creating a new revision")
      .option("-i, --in <duration>", "begin after this long, such as 30m", parseDurationOrSeconds)
      .addOption(forceOption()),
    verb("undo", "restore the pod template of an earlier revision", { runner: evenInOutage })
      .option(
        "--to-revision <number>",
        "the revision to restore (default: the previous revision)",
        parseRevision,
      )
      .addOption(forceOption()),
  ];
}

function retryCommand({ onRollouts, inCluster }: Runners): Command {
  return about("retry", "start a Rollout's aborted update again, or run an Experiment again")
    .usage("[rollout|experiment] NAME... [options]")
    .addOption(revisionOption())
    .action(async (words: string[], options: VerbOptions, command: Command) => {
      const { kind, names } = subjectIn(words, ["rollout", "experiment"]);
      if (names.length === 0) throw new Error(`give the name of the ${kind}`);
      if (kind === "rollout") return ask(onRollouts(commonOptionsOf(command)), "retry", names, options);
      if (options.revision) throw new Error("an Experiment has no revision");
      const { retry } = await import("../experiments/actions.ts");
      await inCluster(commonOptionsOf(command), async (session) => {
        for (const name of names) await retry(session, name);
      });
    });
}

function terminateCommand({ inCluster }: Runners): Command {
  return new Command("terminate")
    .description("stop AnalysisRuns or Experiments early; a release does not count them as passed")
    .usage("analysisrun|experiment NAME... [options]")
    .argument("<names...>", "analysisrun or experiment, then one or more names")
    .action(async (words: string[], _options: unknown, command: Command) => {
      const { kind, names } = subjectIn(words, ["rollout", "analysisRun", "experiment"]);
      if (kind === "rollout")
        throw new Error("terminate takes analysisrun or experiment; for a Rollout, use abort");
      if (names.length === 0) throw new Error(`give the name of the ${kind}`);
      const { terminate } = await import("../experiments/actions.ts");
      await inCluster(commonOptionsOf(command), async (session) => {
        for (const name of names) await terminate(session, kind, name);
      });
    });
}

function revisionOption(): Option {
  return new Option(
    "--revision <number>",
    "fail unless this is still the Rollout's current revision",
  ).argParser(parseCurrentRevision);
}

function about(name: string, description: string, several = false): Command {
  return new Command(name)
    .description(description)
    .usage(`NAME${several ? "..." : ""} [options]`)
    .argument("<rollout...>", SPELLINGS);
}

async function ask(
  connect: Connect,
  verb: Verb,
  names: readonly string[],
  options: VerbOptions,
): Promise<void> {
  if (options.revision && names.length > 1) throw new Error("--revision is for one Rollout at a time");
  const { perform } = await import("./verbs.ts");
  await connect(async (session) => {
    for (const name of names) await perform(session, verb, name, options);
  });
}
