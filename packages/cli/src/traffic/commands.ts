import { Command } from "commander";
import { group, run as inSession } from "../action.ts";
import { forceOption } from "../options.ts";
import type { Session } from "../session.ts";
import { weightsIn } from "./arguments.ts";

type Actions = typeof import("./actions.ts");

export function trafficCommand(): Command {
  const get = new Command("get")
    .description("show the wanted and the real share of requests, for each release and cluster")
    .argument("<app>", "the value of the label shipper-app")
    .action((app: string, _options: unknown, command: Command) =>
      run(command, (actions, session) => actions.get(session, app)),
    );

  const list = new Command("list")
    .description("the same for every app")
    .option("-A, --all-namespaces", "of every namespace")
    .action(({ allNamespaces = false }: { allNamespaces?: boolean }, command: Command) =>
      run(command, (actions, session) => actions.list(session, allNamespaces)),
    );

  const set = new Command("set")
    .description("change the weights of an app's releases")
    .usage("APP RELEASE=WEIGHT... [options]")
    .argument("<app>", "the value of the label shipper-app")
    .argument("<weights...>", "relative weights, not percentages; other releases keep theirs")
    .option(
      "-c, --cluster <name>",
      "only in this cluster; may be repeated (default: each that the release is in)",
      (name, others: string[] | undefined) => [...(others ?? []), name],
    )
    .option("--drain", "allow weights that leave a cluster with no release to serve")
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

  return group(new Command("traffic").description("see and set how TrafficTargets share requests"), [
    get,
    list,
    set,
  ]);
}

async function run(
  command: Command,
  work: (actions: Actions, session: Session) => Promise<void>,
): Promise<void> {
  const actions = await import("./actions.ts");
  await inSession(command, (session) => work(actions, session));
}
