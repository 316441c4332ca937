import { expect, test } from "@jest/globals";
import { Metrics } from "@slipway/service/metrics";
import { runTelemetry } from "./telemetry.ts";
import { analysisRun, at, metric } from "./testing/builders.ts";

function runOf(namespace: string, second: number, names: string[]) {
  const run = analysisRun({ metrics: names.map((name) => metric({ name })) });
  const metadata = { ...run.metadata, namespace, name: `run-${second}`, creationTimestamp: at(second) };
  return { ...run, metadata };
}

async function seriesOfMetrics(runs: unknown[]): Promise<string[]> {
  const metrics = new Metrics();
  runTelemetry({
    metrics,
    cluster: { peek: () => runs },
    scope: { handles: () => true },
    ownership: { owns: () => true },
  });
  return (await metrics.metrics()).split("\n").filter((line) => line.startsWith("analysis_run_metric_"));
}

test("a namespace with very many metrics has series only for those of its newest runs", async () => {
  const names = Array.from({ length: 500 }, (_, index) => `m${index}`);
  const crowd = [1, 2, 3, 4, 5, 6].map((second) => runOf("crowd", second, names));
  const lines = await seriesOfMetrics([runOf("quiet", 0, ["rate"]), ...crowd]);
  const runs = new Set(lines.map((line) => /name="(run-\d)"/.exec(line)[1]));
  expect([...runs].toSorted()).toEqual(["run-0", "run-3", "run-4", "run-5", "run-6"]);
});

test("a metric's long name is cut in its series", async () => {
  const lines = await seriesOfMetrics([runOf("shop", 0, ["x".repeat(100_000)])]);
  expect(lines.map((line) => /metric="(.*?)"/.exec(line)[1].length)).toEqual(Array(7).fill(254));
});
