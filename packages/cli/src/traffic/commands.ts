import { Command } from "commander";
import { group, run as inSession } from "../action.ts";
import { forceOption } from "../options.ts";
import type { Session } from "../session.ts";
import { weightsIn } from "./arguments.ts";

type Actions = typeof import("./actions.ts");

export function trafficCommand(): Command {
  const get = new Command("get")
    .description(
      "show the weight, and the desired and actual share of requests, of an app's releases in each cluster",
    )
    .argument("<app>", "the value of the label shipper-app")
    .action((app: string, _options: unknown, command: Command) =>
      run(command, (actions, session) => actions.get(session, app)),
    );

  const list = new Command("list")
    .description("show the weights and shares of requests of every app in the namespace")
    .option("-A, --all-namespaces", "list the apps in all namespaces")
    .action(({ allNamespaces = false }: { allNamespaces?: boolean }, command: Command) =>
      run(command, (actions, session) => actions.list(session, allNamespaces)),
    );

  const set = new Command("set")
    .description("change the weights of an app's releases")
    .usage("APP RELEASE=WEIGHT... [options]")
    .argument("<app>", "the value of the label shipper-app")
    .argument(
      "<weights...>",
      "RELEASE=WEIGHT pairs; weights are relative, not percentages, and other releases keep their weights",
    )
    .option(
      "-c, --cluster <name>",
      "change only this cluster (repeatable; default: every cluster that the release is in)",
      (name, others: string[] | undefined) => [...(others ?? []), name],
    )
    .option("--drain", "allow a cluster's weights to add up to 0, so that no release serves requests there")
    .addOption(forceOption())
    .action(
      (
        name: string,
        words: string[],
        options: { cluster?: string[]; drain?: boolean; force?: boolean },
        command: Command,
      ) => {
        const change = {
          name,
          weights: weightsIn(words),
          clusters: options.cluster ?? [],
          drain: options.drain ?? false,
          force: options.force ?? false,
        };
        return run(command, (actions, session) => actions.set(session, change));
      },
    );

  return group(
    new Command("traffic").description("show and change how TrafficTargets split requests between releases"),
    [get, list, set],
  );
}

async function run(
  command: Command,
  work: (actions: Actions, session: Session) => Promise<void>,
): Promise<void> {
  const actions = await import("./actions.ts");
  await inSession(command, (session) => work(actions, session));
}
