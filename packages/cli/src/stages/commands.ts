import { randomUUID } from "node:crypto";
import { Command, Option } from "commander";
import { group, type Runners } from "../action.ts";
import { withCommonOptions } from "../options.ts";
import { parseLimit } from "../rollouts/arguments.ts";
import { credentialCommand, grantCommand } from "./access-commands.ts";
import { commandsUsing, FREIGHT, selected, type Selection, timeoutOption, withSelection } from "./command.ts";
import type { Waiting } from "./wait.ts";

const command = commandsUsing(() => import("./actions.ts"));
const listing = commandsUsing(() => import("./lists.ts"));
const promoting = commandsUsing(() => import("./promote.ts"));
const waiting = commandsUsing(() => import("./wait.ts"));

const WAIT = "follow it step by step; exit 2 unless it succeeds";

interface PromoteOptions extends Selection, Waiting {
  readonly warehouse?: string;
  readonly requestId?: string;
  readonly downstream?: boolean;
  readonly dryRun?: boolean;
}

export function stagesCommands(runners: Runners): Command[] {
  const pipeline = command<{ watch?: boolean }>(
    "pipeline",
    "show a Project's Stages, and which Freight is where",
    (actions, session, _args, { watch }) =>
      watch ? actions.watchPipeline(session) : actions.showPipeline(session),
  ).option("-w, --watch", "keep it up to date");
  return [
    withCommonOptions(pipeline),
    stageCommand(runners),
    promotionCommand(),
    freightCommand(),
    warehouseCommand(),
    credentialCommand(runners),
  ];
}

function stageCommand(runners: Runners): Command {
  return group(new Command("stage").description("promote Freight to a Stage, and verify it there"), [
    promoteCommand(),
    withSelection(
      command<Selection>(
        "approve",
        "make Freight available to a Stage without its verification upstream",
        (actions, session, [stage = "", named], options) =>
          actions.ask(
            session,
            `stage/${stage}`,
            session.stages.approve({ project: session.namespace, stage, freight: selected(named, options) }),
          ),
      ),
    )
      .argument("<stage>")
      .argument("[freight]", FREIGHT),
    command("reverify", "verify the Stage's current Freight again", (actions, session, [stage = ""]) =>
      actions.ask(session, `stage/${stage}`, session.stages.reverify({ project: session.namespace, stage })),
    ).argument("<stage>"),
    command(
      "abort",
      "stop the running verification, which then counts as failed",
      (actions, session, [stage = ""]) =>
        actions.ask(
          session,
          `stage/${stage}`,
          session.stages.abortVerification({ project: session.namespace, stage }),
        ),
    ).argument("<stage>"),
    refresh("Stage", "have it reconciled now"),
    grantCommand(runners),
  ]);
}

function promoteCommand(): Command {
  const self = promoting<PromoteOptions>(
    "promote",
    "create a Promotion",
    (actions, session, [stage = "", named], options) => {
      const { warehouse = "", requestId = randomUUID() } = options;
      const request = {
        project: session.namespace,
        stage,
        freight: selected(named, options),
        warehouse,
      };
      if (options.dryRun) return actions.dryRun(session, request);
      return (options.downstream ? actions.promoteDownstream : actions.promote)(
        session,
        { ...request, requestId },
        options,
      );
    },
  );
  return withSelection(self)
    .argument("<stage>")
    .argument("[freight]", `${FREIGHT} (default: the newest available)`)
    .option("--warehouse <name>", "whose Freight, where the Stage requests several")
    .option("--downstream", "promote what is in this Stage to every Stage that takes Freight from it")
    .option("--request-id <id>", "a repeat with this id gives the same Promotion (default: a random id)")
    .option("-w, --wait", WAIT)
    .option("--wait-verified", "also wait for its verification; exit 2 if either fails, 4 if it is replaced")
    .addOption(timeoutOption())
    .addOption(
      new Option(
        "--dry-run",
        "run the steps that change nothing outside, and show the diff that would be pushed",
      ).conflicts(["downstream", "wait", "waitVerified", "timeout"]),
    );
}

function promotionCommand(): Command {
  return group(new Command("promotion").description("list, follow or stop Promotions"), [
    listing<{ stage?: string; limit?: number }>(
      "list",
      "list Promotions, the newest first, with what they carry and who asked",
      (actions, session, _args, { stage = "", limit = 0 }) =>
        actions.listPromotions(session, { stage, limit }),
    )
      .option("--stage <name>", "only this Stage's")
      .addOption(limitOption()),
    waiting<Waiting>("get", "show a Promotion's steps", (actions, session, [name = ""], options) =>
      actions.getPromotion(session, name, options),
    )
      .argument("<name>")
      .option("-w, --wait", WAIT)
      .addOption(timeoutOption()),
    command(
      "abort",
      "stop a Promotion and its Argo CD sync; nothing is undone",
      (actions, session, [name = ""]) =>
        actions.ask(
          session,
          `promotion/${name}`,
          session.stages.abortPromotion({ project: session.namespace, name }),
        ),
    ).argument("<name>"),
    refresh("Promotion", "have its waiting step look again now"),
  ]);
}

function freightCommand(): Command {
  return group(new Command("freight").description("list, create or delete Freight"), [
    withSelection(
      listing<Selection & { warehouse?: string; limit?: number }>(
        "list",
        "list Freight, the newest first, and where it is",
        (actions, session, _args, { warehouse = "", limit = 0, ...selection }) =>
          actions.listFreight(session, { warehouse, limit, freight: selected(undefined, selection) }),
      ),
    )
      .option("--warehouse <name>", "only this Warehouse's")
      .addOption(limitOption()),
    command<{ alias?: string }>(
      "create",
      "make Freight from what a Warehouse has discovered; auto-promotion takes it as the newest",
      (actions, session, [warehouse = "", ...versions], { alias = "" }) =>
        actions.createFreight(session, warehouse, versions, alias),
    )
      .argument("<warehouse>")
      .argument(
        "[versions...]",
        "each a VERSION or SUBSCRIPTION=VERSION; the other subscriptions give their newest",
      )
      .option("--alias <alias>", "default: a generated one"),
    withSelection(
      command<Selection>(
        "delete",
        "delete Freight that no Stage has, is about to have, or would go back to",
        (actions, session, [named], options) =>
          actions.ask(
            session,
            `project/${session.namespace}`,
            session.stages.deleteFreight({ project: session.namespace, freight: selected(named, options) }),
          ),
      ),
    ).argument("[freight]", FREIGHT),
  ]);
}

function warehouseCommand(): Command {
  return group(new Command("warehouse").description("operate a Warehouse"), [
    waiting<Waiting>("refresh", "look for new artifacts now", (actions, session, [name = ""], options) =>
      actions.refreshWarehouse(session, name, options),
    )
      .argument("<name>")
      .option("-w, --wait", "wait until it has looked, and made any new Freight; exit 2 if that fails")
      .addOption(timeoutOption()),
  ]);
}

function refresh(kind: string, description: string): Command {
  return command("refresh", description, (actions, session, [name = ""]) =>
    actions.ask(
      session,
      `${kind.toLowerCase()}/${name}`,
      session.stages.refresh({ project: session.namespace, kind, name }),
    ),
  ).argument("<name>");
}

function limitOption(): Option {
  return new Option("--limit <number>", "at most this many, up to 1000 (default: 100)").argParser(parseLimit);
}
