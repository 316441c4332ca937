import { Command, Option } from "commander";
import { collect, commonOptionsOf, parseDuration, withCommonOptions } from "../options.ts";
import type { Analysis, InitOptions } from "./init.ts";

export function initCommand(loadAnalysis: () => Promise<Analysis>): Command {
  const command = new Command("init")
    .description("print the manifests that turn a Deployment into a gated canary; nothing is changed")
    .argument("<deployment/NAME>", "the Deployment")
    .option(
      "-f, --filename <path>",
      "read this file, folder or - for standard input, and not the cluster (repeatable)",
      (path, earlier: string[] | undefined) => collect(path.replace(/^=/, ""), earlier),
    )
    .option("--exclude <pattern>", "skip the files and folders that match (repeatable)", collect)
    .option("--service <name>", "the Service whose requests are split, if several select the pods")
    .addOption(
      new Option("--prometheus <url>", "look for the pods' metrics here, and write a gate").env(
        "PROMETHEUS_URL",
      ),
    )
    .option("--prometheus-in-cluster <url>", "the address to write into the gate, if it differs")
    .option(
      "--duration <duration>",
      "how long each step is judged; by default, long enough for the measured traffic",
      parseDuration,
    )
    .action(async (subject: string, options: InitOptions) => {
      const [{ init }, analysis] = await Promise.all([import("./init.ts"), loadAnalysis()]);
      await init(subject, { ...options, ...commonOptionsOf(command) }, analysis);
    });
  return withCommonOptions(command);
}
