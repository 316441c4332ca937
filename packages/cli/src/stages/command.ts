import { Command, Option } from "commander";
import { run } from "../action.ts";
import { parseDuration } from "../options.ts";
import type { Session } from "../session.ts";

type Work<Actions, Options> = (
  actions: Actions,
  session: Session,
  args: string[],
  options: Options,
) => Promise<void>;

export interface Selection {
  readonly tag?: string;
  readonly commit?: string;
}

export const FREIGHT = "the Freight's alias, a tag that it contains, or the start of its name or commit";

/** Makes commands whose actions are loaded only when one runs, so that `--help` stays quick. */
export function commandsUsing<Actions>(load: () => Promise<Actions>) {
  return <Options extends object = object>(
    name: string,
    description: string,
    work: Work<Actions, Options>,
  ): Command => {
    const self = new Command(name).description(description);
    return self.action(async () => {
      const actions = await load();
      await run(self, (session) => work(actions, session, self.args, self.opts() as Options));
    });
  };
}

export function withSelection(command: Command): Command {
  return command
    .option("--tag <tag>", "select the Freight that contains this image tag, git tag or chart version")
    .option("--commit <id>", "select the Freight that contains this commit, or an image built from it");
}

/** As the API names Freight. An empty value, as from a variable that is not set, must not mean the newest. */
export function selected(named: string | undefined, { tag, commit }: Selection): string {
  if ([named, tag, commit].includes("")) throw new Error("the Freight, its tag or its commit is empty");
  const parts = [tag && `tag=${tag}`, commit && `commit=${commit}`].filter(Boolean);
  if (named && parts.length > 0)
    throw new Error("give the Freight's name, or --tag and --commit, but not both");
  return named ?? parts.join(",");
}

export function timeoutOption(): Option {
  return new Option(
    "-t, --timeout <duration>",
    "stop waiting after this long, such as 10m, and exit 3",
  ).argParser(parseDuration);
}
