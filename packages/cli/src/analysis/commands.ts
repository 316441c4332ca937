import { Command } from "commander";
import { group, run } from "../action.ts";
import type { BacktestOptions } from "./backtest.ts";

export function analysisCommand(): Command {
  const get = new Command("get")
    .description("show an AnalysisRun's measurements, and the Stage and Freight that it decides")
    .argument("<run>")
    .action(async (name: string, _options: unknown, command: Command) => {
      const { show } = await import("./get.ts");
      await run(command, (session) => show(session, name));
    });
  const backtest = new Command("backtest")
    .description("show when a template would have failed, over Prometheus' past data")
    .argument("[template]", "an AnalysisTemplate; with --filename, which of the file's")
    .option("-f, --filename <path>", "read the template from this file, or - for standard input")
    .option("--cluster-scope", "the template is a ClusterAnalysisTemplate")
    .option("--arg <name=value>", "an arg of the template (repeatable)", collect)
    .option("--from <time>", "a time such as 2026-03-01T12:00:00Z, or how long ago, such as 6h or 7d", "1h")
    .option("--to <time>", "likewise", "0s")
    .action(async (name: string | undefined, options: BacktestOptions, command: Command) => {
      const { backtest: play } = await import("./backtest.ts");
      await run(command, (session) => play(session, name, options));
    });
  return group(new Command("analysis").description("look into AnalysisRuns, and try templates"), [
    get,
    backtest,
  ]);
}

function collect(value: string, earlier: readonly string[] | undefined): string[] {
  return [...(earlier ?? []), value];
}
