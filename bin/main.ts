import { basename } from "node:path";
import { type Parts, runCli } from "@slipway/cli";
import { partsOf } from "./parts.ts";

/** Runs the CLI with every service, and with the entry point's own commands. */
export async function main(commands: Parts["commands"]): Promise<void> {
  // kubectl runs these two names for `kubectl slipway`, and to complete it.
  const calledAs = basename(process.argv[1] ?? "");
  const prefix = calledAs === "kubectl_complete-slipway" ? ["__complete", "--"] : [];
  const name = calledAs === "kubectl-slipway" ? "kubectl slipway" : "slipway";

  await runCli([...prefix, ...process.argv.slice(2)], partsOf(name, commands));
}
