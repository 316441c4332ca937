import { readFileSync } from "node:fs";
import { programOf } from "@slipway/cli";
import { sandboxCommands } from "@slipway/sandbox/commands";
import { describeSettings } from "../../packages/service/src/config.ts";
import { partsOf, SERVICES } from "../../bin/parts.ts";
import { chartValuesPage } from "./chart-values-page.ts";
import { chartValues } from "./chart-values.ts";
import { commandsPage } from "./commands-page.ts";
import { write } from "./files.ts";
import { flagsPage } from "./flags-page.ts";
import { REFERENCE } from "./markdown.ts";

export async function generateReferences(): Promise<void> {
  write(`${REFERENCE}/commands.md`, commandsPage(programOf(partsOf("slipway", sandboxCommands()))));

  const settings = await Promise.all(
    Object.entries(SERVICES).map(
      async ([name, load]) => [name, describeSettings((await load()).settingsShape)] as const,
    ),
  );
  write(`${REFERENCE}/flags.md`, flagsPage(Object.fromEntries(settings)));

  const values = readFileSync("deploy/chart/values.yaml", "utf8");
  write(`${REFERENCE}/chart-values.md`, chartValuesPage(chartValues, values));
}
