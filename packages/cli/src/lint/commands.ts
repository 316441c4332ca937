import type { Validate } from "@slipway/resources";
import { Command } from "commander";
import { commonOptionsOf, withCommonOptions } from "../options.ts";
import type { LintOptions } from "./lint.ts";

export function lintCommand(loadValidators: () => Promise<readonly Validate[]>): Command {
  const command = new Command("lint")
    .description("check manifest files, or with --cluster the live objects; exit 1 if there is a fault")
    .argument("[paths...]", "files, folders, or - for standard input")
    .option("-f, --filename <path>", "another way to give a path (repeatable)", collect)
    .option(
      "--exclude <pattern>",
      "skip the files and folders that match, such as 'values*.yaml' (repeatable)",
      collect,
    )
    .option(
      "--cluster",
      "check whether the live objects can move to Slipway; with paths, look up the files' references in the cluster",
    )
    .option("-A, --all-namespaces", "with --cluster, check all namespaces")
    .action(async (named: string[], options: LintOptions) => {
      const paths = [...named, ...(options.filename ?? [])];
      if (paths.length === 0 && !options.cluster) throw new Error("give a file, a folder, - or --cluster");
      const [{ lint }, validators] = await Promise.all([import("./lint.ts"), loadValidators()]);
      await lint(paths, { ...options, ...commonOptionsOf(command) }, validators);
    });
  return withCommonOptions(command);
}

/** Commander leaves the sign of `-f=web.yaml` in the value. */
function collect(value: string, earlier: readonly string[] | undefined): string[] {
  return [...(earlier ?? []), value.replace(/^=/, "")];
}
