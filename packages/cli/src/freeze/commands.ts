import { Command } from "commander";
import { run } from "../action.ts";
import { withCommonOptions } from "../options.ts";
import type { FreezeOptions } from "./freeze.ts";

export function freezeCommands(): Command[] {
  const command = (name: string, description: string, frozen: boolean): Command =>
    new Command(name)
      .description(description)
      .option("-l, --selector <labels>", "only the objects that match this label selector")
      .option("-A, --all-namespaces", "act on all namespaces")
      .action(async (options: FreezeOptions, self: Command) => {
        const { freeze } = await import("./freeze.ts");
        await run(self, (session) => freeze(session, frozen, options));
      });
  return [
    command(
      "freeze",
      "stop the Rollouts and Stages of a namespace from advancing; aborts and scaling continue",
      true,
    ).option("--reason <text>", "a reason to show in the status of each frozen object"),
    command("thaw", "end a freeze, so that Rollouts and Stages advance again", false),
  ].map(withCommonOptions);
}
