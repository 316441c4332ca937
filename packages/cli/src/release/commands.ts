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
    .description("explain what a release is waiting for, and what would let it continue")
    .usage("KIND/NAME [options]")
    .argument("<subject...>", "the object to explain, such as stage/prod, rollout/checkout or ibu")
    .action(async (words: string[], _options: unknown, command: Command) => {
      const { kind, name } = subjectIn(words);
      if (name === "") throw new Error(`give the name of the ${kind}`);
      const { why } = await import("./why.ts");
      await run(command, (session) => why(session, kind, name));
    });
}

function timelineCommand(): Command {
  return new Command("timeline")
    .description("show Slipway's decisions and users' requests, in order")
    .usage("[KIND[/NAME]] [options]")
    .argument("[subject...]", "show only this kind or object, and the objects that belong to it")
    .option("-A, --all-namespaces", "show all namespaces, and node upgrades")
    .option("-f, --follow", "keep printing new entries")
    .option("--since <duration>", "show only entries newer than this, such as 2h", parseDuration)
    .option("--tail <number>", "how many of the latest entries to show (default: 100)", parseTail)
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
    .description("open the web dashboard, which acts with your own permissions")
    .option("-A, --all-namespaces", "start by showing all namespaces")
    .addOption(new Option("--root-path <path>").hideHelp().argParser(parseRootPath))
    .option("-p, --port <number>", "the port on 127.0.0.1 (default: any free port)", parsePort)
    .option("--no-open", "print the address without opening a browser")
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
