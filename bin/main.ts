import { basename } from "node:path";
import { type Parts, runCli } from "@slipway/cli";
import { localCommands } from "@slipway/ibu/commands";
import manifest from "../package.json" with { type: "json" };

/** Runs the CLI with every service, and with the entry point's own commands. */
export async function main(commands: Parts["commands"]): Promise<void> {
  // kubectl runs these two names for `kubectl slipway`, and to complete it.
  const calledAs = basename(process.argv[1] ?? "");
  const prefix = calledAs === "kubectl_complete-slipway" ? ["__complete", "--"] : [];

  await runCli([...prefix, ...process.argv.slice(2)], {
    name: calledAs === "kubectl-slipway" ? "kubectl slipway" : "slipway",
    loadDirect: async () => (await import("@slipway/analysis/direct")).direct,
    version: manifest.version,
    commands,
    ibuCommands: localCommands(),
    services: {
      gateway: () => import("@slipway/gateway"),
      analysis: () => import("@slipway/analysis"),
      traffic: () => import("@slipway/traffic"),
      stages: () => import("@slipway/stages"),
      ibu: () => import("@slipway/ibu"),
    },
  });
}
