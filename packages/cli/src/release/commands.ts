import { Command, InvalidArgumentError, Option } from "commander";
import { run } from "../action.ts";
import { parseDuration, withCommonOptions } from "../options.ts";
import { subjectIn } from "./subject.ts";

interface TimelineOptions {
  readonly allNamespaces?: boolean;
  readonly follow?: boolean;
  readonly since?: number;
  readonly tail?: number;
}

const MAX_TAIL = 1000;

export function releaseCommands(): Command[] {
  return [whyCommand(), timelineCommand(), dashboardCommand()].map(withCommonOptions);
}

function whyCommand(): Command {
  return new Command("why")
    .description("say what a release is waiting for, and what would move it on")
    .usage("KIND/NAME [options]")
    .argument("<subject...>", "such as stage/prod, rollout/checkout or ibu")
    .action(async (words: string[], _options: unknown, command: Command) => {
      const { kind, name } = subjectIn(words);
      if (name === "") throw new Error(`give the name of the ${kind}`);
      const { why } = await import("./why.ts");
      await run(command, (session) => why(session, kind, name));
    });
}

function timelineCommand(): Command {
  return new Command("timeline")
    .description("show what was decided, in order, and who asked")
    .usage("[KIND[/NAME]] [options]")
    .argument("[subject...]", "only this, and what belongs to it")
    .option("-A, --all-namespaces", "of every namespace, with node upgrades")
    .option("-f, --follow", "go on as more happens")
    .option("--since <duration>", "only this far back, such as 2h", parseDuration)
    .option("--tail <number>", "how many of the latest to show (default: 100)", parseTail)
    .action(async (words: string[], options: TimelineOptions, command: Command) => {
      const subject = words.length > 0 ? subjectIn(words) : { kind: "", name: "" };
      const isEverywhere = options.allNamespaces || subject.kind === "ImageBasedUpgrade";
      const since =
        options.since === undefined ? undefined : new Date(Math.max(Date.now() - options.since, 0));
      const timeline = await import("./timeline.ts");
      await run(command, (session) => {
        const filter = {
          ...subject,
          namespace: isEverywhere ? "" : session.namespace,
          since,
          limit: options.tail ?? 0,
        };
        return (options.follow ? timeline.follow : timeline.show)(session, filter);
      });
    });
}

function dashboardCommand(): Command {
  return new Command("dashboard")
    .description("open the web dashboard, with your own rights")
    .option("-A, --all-namespaces", "begin with every namespace")
    .addOption(new Option("--root-path <path>").hideHelp().argParser(parseRootPath))
    .option("-p, --port <number>", "the port on 127.0.0.1 (default: any that is free)", parsePort)
    .option("--no-open", "only print the address")
    .action(async (options: { allNamespaces?: boolean; port?: number; open: boolean }, command: Command) => {
      const { dashboard } = await import("./dashboard.ts");
      await run(command, (session) => dashboard(session, options));
    });
}

function parseTail(text: string): number {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > MAX_TAIL)
    throw new InvalidArgumentError(`Give a number from 1 to ${MAX_TAIL}.`);
  return Number(text);
}

function parseRootPath(path: string): string {
  if (/^\/?$/.test(path)) return path;
  throw new InvalidArgumentError(
    "The dashboard acts as you, so it answers only on 127.0.0.1, at /. Leave the flag out, and open the address that it prints.",
  );
}

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a port.");
  return Number(text);
}
