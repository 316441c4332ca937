import { Command } from "commander";
import { group, run } from "../action.ts";
import type { BacktestOptions } from "./backtest.ts";

export function analysisCommand(): Command {
  const get = new Command("get")
    .description("show an AnalysisRun's measurements, and the Stage and Freight that it verifies")
    .argument("<run>", "the name of the AnalysisRun")
    .action(async (name: string, _options: unknown, command: Command) => {
      const { show } = await import("./get.ts");
      await run(command, (session) => show(session, name));
    });
  const backtest = new Command("backtest")
    .description("evaluate a template against past data in Prometheus, and show when it would have failed")
    .argument(
      "[template]",
      "the name of an AnalysisTemplate in the cluster, or with --filename, in that file",
    )
    .option("-f, --filename <path>", "read the template from this file, or - for standard input")
    .option("--cluster-scope", "the template is a ClusterAnalysisTemplate")
    .option("--arg <name=value>", "set an argument of the template (repeatable)", collect)
    .option(
      "--from <time>",
      "the start of the period: a time such as 2026-03-01T12:00:00Z, or how long ago, such as 6h or 7d",
      "1h",
    )
    .option("--to <time>", "the end of the period, as a time or as how long ago", "0s")
    .action(async (name: string | undefined, options: BacktestOptions, command: Command) => {
      const { backtest: play } = await import("./backtest.ts");
      await run(command, (session) => play(session, name, options));
    });
  return group(new Command("analysis").description("inspect AnalysisRuns and backtest analysis templates"), [
    get,
    backtest,
  ]);
}

function collect(value: string, earlier: readonly string[] | undefined): string[] {
  return [...(earlier ?? []), value];
}
