import { expect, test } from "@jest/globals";
import { analysisRun, metric } from "./testing/builders.ts";
import { explainRun } from "./why.ts";

test.each([
  [
    "a metric that is measuring",
    { phase: "Running", count: 2, measurements: [{ phase: "Successful", value: "good" }] },
    ["Moving: is measuring", "Moving: has taken 2 of 600 measurements, the latest good"],
  ],
  [
    "a failed metric, with its value and its condition",
    { phase: "Failed", measurements: [{ phase: "Failed", value: "bad" }] },
    ["Stuck: ended Failed", 'Stuck: failed: it measured bad, and fails if result == "bad"'],
  ],
  [
    "a source that cannot be reached, before the run has given up",
    { phase: "Running", measurements: [{ phase: "Error", message: "connect ECONNREFUSED" }] },
    ["Moving: is measuring", "Stuck: cannot be measured: connect ECONNREFUSED"],
  ],
])("%s", (_name, result, expected) => {
  const metrics = [metric({ interval: "1s", count: 600, failureCondition: 'result == "bad"' })];
  const status = { phase: result.phase, metricResults: [{ name: "rate", ...result }] };
  const run = explainRun(analysisRun({ metrics }, status));
  expect([run, run.part].map(({ state, message }) => `${state}: ${message}`)).toEqual(expected);
  expect(run.part.subject).toEqual({ kind: "Metric", namespace: "shop", name: "rate" });
});
