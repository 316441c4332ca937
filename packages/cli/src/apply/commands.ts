import { Command } from "commander";
import { collect, commonOptionsOf, kubectlFlagsOf, parseDuration, withKubectlOptions } from "../options.ts";

interface Options {
  readonly filename: readonly string[];
  readonly timeout?: number;
}

const DEFAULT_TIMEOUT_MS = 60_000;

export function applyCommand(): Command {
  const apply = new Command("apply")
    .description("run kubectl apply on the Projects first, wait for their namespaces, then apply the rest")
    .requiredOption(
      "-f, --filename <path>",
      "a file, a directory, or - for standard input (repeatable)",
      collect,
    )
    .option("--timeout <duration>", "how long to wait for a Project (default: 60s)", parseDuration)
    .option("-n, --namespace <name>", "the namespace for objects that do not specify one")
    .action(async ({ filename, timeout = DEFAULT_TIMEOUT_MS }: Options, command: Command) => {
      const flags = kubectlFlagsOf(commonOptionsOf(command));
      await (await import("./apply.ts")).apply({ files: filename, timeoutMs: timeout, flags });
    });
  return withKubectlOptions(apply);
}
