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

const WAIT = "wait for the Promotion and print each step; exit 2 unless it succeeds";

interface PromoteOptions extends Selection, Waiting {
  readonly warehouse?: string;
  readonly requestId?: string;
  readonly downstream?: boolean;
  readonly dryRun?: boolean;
}

export function stagesCommands(runners: Runners): Command[] {
  const pipeline = command<{ watch?: boolean }>(
    "pipeline",
    "show a Project's Stages in order, the Freight in each, and anything that blocks them",
    (actions, session, _args, { watch }) =>
      watch ? actions.watchPipeline(session) : actions.showPipeline(session),
  ).option("-w, --watch", "keep watching for changes");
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
        "allow Freight into a Stage without waiting for its verification or soak time in upstream Stages",
        (actions, session, [stage = "", named], options) =>
          actions.ask(
            session,
            `stage/${stage}`,
            session.stages.approve({ project: session.namespace, stage, freight: selected(named, options) }),
          ),
      ),
    )
      .argument("<stage>", "the name of the Stage")
      .argument("[freight]", FREIGHT),
    command("reverify", "verify the Stage's current Freight again", (actions, session, [stage = ""]) =>
      actions.ask(session, `stage/${stage}`, session.stages.reverify({ project: session.namespace, stage })),
    ).argument("<stage>", "the name of the Stage"),
    command(
      "abort",
      "stop the running verification, which then counts as failed",
      (actions, session, [stage = ""]) =>
        actions.ask(
          session,
          `stage/${stage}`,
          session.stages.abortVerification({ project: session.namespace, stage }),
        ),
    ).argument("<stage>", "the name of the Stage"),
    refresh("Stage", "reconcile a Stage now"),
    grantCommand(runners),
  ]);
}

function promoteCommand(): Command {
  const self = promoting<PromoteOptions>(
    "promote",
    "promote Freight to a Stage, by creating a Promotion",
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
    .argument("<stage>", "the name of the Stage")
    .argument("[freight]", `${FREIGHT} (default: the newest available)`)
    .option(
      "--warehouse <name>",
      "the Warehouse to take Freight from, if the Stage requests Freight from several",
    )
    .option("--downstream", "promote this Stage's Freight to every Stage that takes Freight from it")
    .option(
      "--request-id <id>",
      "an idempotency key: repeating the command with this id returns the same Promotion (default: a random id)",
    )
    .option("-w, --wait", WAIT)
    .option(
      "--wait-verified",
      "wait for the Promotion and its verification; exit 2 if either fails, 4 if the release is replaced",
    )
    .addOption(timeoutOption())
    .addOption(
      new Option(
        "--dry-run",
        "run only the steps that have no external effects, and show the diff that would be pushed",
      ).conflicts(["downstream", "wait", "waitVerified", "timeout"]),
    );
}

function promotionCommand(): Command {
  return group(new Command("promotion").description("list, follow or stop Promotions"), [
    listing<{ stage?: string; limit?: number }>(
      "list",
      "list Promotions, newest first, with their tags and who requested them",
      (actions, session, _args, { stage = "", limit = 0 }) =>
        actions.listPromotions(session, { stage, limit }),
    )
      .option("--stage <name>", "list only the Promotions to this Stage")
      .addOption(limitOption()),
    waiting<Waiting>("get", "show a Promotion's steps", (actions, session, [name = ""], options) =>
      actions.getPromotion(session, name, options),
    )
      .argument("<name>", "the name of the Promotion")
      .option("-w, --wait", WAIT)
      .addOption(timeoutOption()),
    command(
      "abort",
      "stop a Promotion and the Argo CD sync that it is waiting for; finished steps are not undone",
      (actions, session, [name = ""]) =>
        actions.ask(
          session,
          `promotion/${name}`,
          session.stages.abortPromotion({ project: session.namespace, name }),
        ),
    ).argument("<name>", "the name of the Promotion"),
    refresh("Promotion", "make a Promotion's waiting step check again now"),
  ]);
}

function freightCommand(): Command {
  return group(new Command("freight").description("list, create or delete Freight"), [
    withSelection(
      listing<Selection & { warehouse?: string; limit?: number }>(
        "list",
        "list Freight, newest first, with the Stages that it is in",
        (actions, session, _args, { warehouse = "", limit = 0, ...selection }) =>
          actions.listFreight(session, { warehouse, limit, freight: selected(undefined, selection) }),
      ),
    )
      .option("--warehouse <name>", "list only the Freight from this Warehouse")
      .addOption(limitOption()),
    command<{ alias?: string }>(
      "create",
      "create Freight from versions that a Warehouse has discovered; auto-promotion treats it as the newest",
      (actions, session, [warehouse = "", ...versions], { alias = "" }) =>
        actions.createFreight(session, warehouse, versions, alias),
    )
      .argument("<warehouse>", "the name of the Warehouse")
      .argument(
        "[versions...]",
        "VERSION or SUBSCRIPTION=VERSION; a subscription that you leave out uses its newest version",
      )
      .option("--alias <alias>", "a readable name for the Freight (default: a generated alias)"),
    withSelection(
      command<Selection>(
        "delete",
        "delete Freight, unless it is in a Stage, is being promoted, or is what a Stage would roll back to",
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
  return group(new Command("warehouse").description("manage Warehouses"), [
    waiting<Waiting>("refresh", "look for new artifacts now", (actions, session, [name = ""], options) =>
      actions.refreshWarehouse(session, name, options),
    )
      .argument("<name>", "the name of the Warehouse")
      .option(
        "-w, --wait",
        "wait until the Warehouse has finished and created any new Freight; exit 2 if that fails",
      )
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
  ).argument("<name>", `the name of the ${kind}`);
}

function limitOption(): Option {
  return new Option("--limit <number>", "the most rows to list, up to 1000 (default: 100)").argParser(
    parseLimit,
  );
}
