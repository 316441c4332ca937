import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import type { PastMeasurement, PastRun } from "@slipway/api/analysis-run-queries";
import { tryParseLongDuration } from "@slipway/expr/duration";
import { renderContext } from "../display.ts";
import type { Session } from "../session.ts";
import { print, serialised } from "../terminal/output.ts";
import { allPrintable } from "../terminal/text.ts";
import { chartOf } from "./chart.ts";
import { templateIn } from "./template-file.ts";

export interface BacktestOptions {
  readonly filename?: string;
  readonly clusterScope?: boolean;
  readonly arg?: readonly string[];
  readonly from: string;
  readonly to: string;
}

export async function backtest(
  { runs: client, namespace, format }: Session,
  name: string | undefined,
  options: BacktestOptions,
): Promise<void> {
  const { filename, clusterScope = false, arg = [] } = options;
  const now = Date.now();
  const [start, end] = [timeOf("--from", options.from, now), timeOf("--to", options.to, now)];
  const given =
    filename === undefined
      ? undefined
      : templateIn(await (filename === "-" ? buffer(process.stdin) : readFile(filename)), name);
  const template = given?.metadata.name ?? name;
  if (template === undefined) throw new Error("name a template, or give --filename");

  const items = client.backtest({
    namespace,
    template,
    clusterScope: given ? given.kind.startsWith("Cluster") : clusterScope,
    specJson: given ? JSON.stringify(given.spec ?? {}) : "",
    args: Object.fromEntries(arg.map(pairOf)),
    start,
    end,
  });
  const found = {
    start,
    end,
    skipped: [] as string[],
    measurements: [] as PastMeasurement[],
    runs: [] as PastRun[],
  };
  for await (const { item } of items) {
    if (item?.$case === "skippedMetric") found.skipped.push(item.value);
    if (item?.$case === "measurement") found.measurements.push(item.value);
    if (item?.$case === "run") found.runs.push(item.value);
  }
  await print(
    format
      ? serialised(found, format)
      : chartOf(allPrintable(found), process.stdout.columns || 100, renderContext()).join("\n"),
  );
}

function timeOf(flag: string, text: string, now: number): Date {
  const ago = tryParseLongDuration(text);
  // Without its zone, a time would mean something else on each machine.
  const time =
    ago === undefined
      ? /^\d{4}-.*(Z|[+-]\d\d:\d\d)$/i.test(text)
        ? Date.parse(text)
        : Number.NaN
      : now - Math.abs(ago);
  if (Number.isNaN(time))
    throw new Error(`${flag}: give a time such as 2026-03-01T12:00:00Z, or a duration such as 6h or 7d`);
  return new Date(time);
}

function pairOf(arg: string): [string, string] {
  const equals = arg.indexOf("=");
  if (equals < 1) throw new Error(`--arg ${arg}: give NAME=VALUE`);
  return [arg.slice(0, equals), arg.slice(equals + 1)];
}
