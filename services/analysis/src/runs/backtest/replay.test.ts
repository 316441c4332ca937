import { expect, test } from "@jest/globals";
import { NO_MATCHES } from "../../templates/rules.ts";
import { analysisRun, metric, T0 } from "../testing/builders.ts";
import { replay } from "./replay.ts";

const MINUTE = 60_000;

/** The minutes at which runs start, if each measurement takes so long. */
async function startsOf(each, minutes: number) {
  const measure = async ({ name }, status, now) => {
    const running = status.metricResults?.[0]?.measurements?.[0];
    const response =
      running || minutes === 0
        ? { phase: "Successful" }
        : { phase: "Running", resumeAt: now + minutes * MINUTE };
    return {
      metricName: name,
      ordinal: 1,
      startedAt: running ? Date.parse(running.startedAt) : now,
      receivedAt: now,
      response,
    };
  };
  const [run, end] = [analysisRun({ metrics: [each] }), T0 + 15 * MINUTE];
  const starts = [];
  for await (const { $case, value } of replay({
    run,
    metrics: [each],
    rules: NO_MATCHES,
    start: T0,
    end,
    measure,
  }))
    if ($case === "run") starts.push((value.startedAt - T0) / MINUTE);
  return starts;
}

const judge = metric({ provider: { plugin: { "slipway/judge": {} } } });

test("a judge's runs follow each other with no rest", async () => {
  expect(await startsOf(judge, 5)).toEqual([0, 5, 10]);
});

test("runs that take no time are an interval apart", async () => {
  expect(await startsOf(metric({ interval: "6m", count: 1 }), 0)).toEqual([0, 6, 12]);
  expect(await startsOf(judge, 0)).toHaveLength(16);
});
