import { describe, expect, test } from "@jest/globals";
import type { Metric } from "@slipway/resources";
import { analysisRun, jobMetric, metric, T0 } from "./testing/builders.ts";
import { type Answer, planAt, reportOf, runAfter, terminated } from "./testing/history.ts";

describe("scheduling", () => {
  test.each<[string, Partial<Metric>, Answer[], number]>([
    ["the initial delay", { initialDelay: "30s", interval: "5s" }, [], 30],
    ["the interval", { initialDelay: "30s", interval: "5s" }, ["Successful"], 5],
    ["10 s after an Error, whatever the interval", { interval: "1h" }, ["Error"], 10],
    ["10 s after an Error with no interval", {}, ["Error"], 10],
    ["at least a second", { interval: "0s" }, ["Successful"], 1],
  ])("waits %s, and writes nothing meanwhile", (_name, fields, answers, seconds) => {
    const run = runAfter({ metrics: [metric(fields)] }, ...answers);
    const idle = { status: run.status, events: [], prune: [], measure: [] };
    expect(planAt(seconds - 0.001, run)).toEqual({ ...idle, wakeAt: T0 + seconds * 1000 });
    expect(planAt(seconds, run)).toEqual({ ...idle, measure: run.spec.metrics });
  });

  test("starts every metric on the first pass", () => {
    const metrics = [metric(), jobMetric()];
    expect(planAt(0.7, analysisRun({ metrics })).measure).toEqual(metrics);
  });

  test("does not ask a provider twice at once, nor wait for it to measure the others", () => {
    const metrics = [metric({ name: "slow" }), metric()];
    expect(planAt(5, runAfter({ metrics }), { awaited: new Set(["slow"]) }).measure).toEqual([metrics[1]]);
  });

  test.each([
    [0, 1],
    [8, 12],
    [1800, 1860],
  ])("looks at a Job of %d s again at %d s, and writes nothing", (age, next) => {
    const run = runAfter({ metrics: [jobMetric()] }, "Running");
    expect(planAt(age, run)).toMatchObject({ status: run.status!, measure: [], wakeAt: T0 + next * 1000 });
  });

  test("wakes a run that completes when it expires", () => {
    const run = terminated(runAfter({ ttlStrategy: { secondsAfterCompletion: 60 } }));
    expect(planAt(5, run).wakeAt).toBe(T0 + 65_001);
  });
});

describe("a terminating run", () => {
  test("does not wait for a query", () => {
    const plan = planAt(1, terminated(runAfter({})), { awaited: new Set(["rate"]) });
    expect(plan).toMatchObject({ status: { phase: "Inconclusive" }, measure: [] });
  });

  test("still counts a measurement that was taken", () => {
    const run = terminated(runAfter({}));
    expect(planAt(1, run, { reports: [reportOf(run, "Failed", 0)] }).status.phase).toBe("Failed");
  });

  test("waits for a Job that is being created", () => {
    const run = terminated(runAfter({ metrics: [jobMetric(), metric()] }));
    const plan = planAt(1, run, { awaited: new Set(["smoke"]) });
    expect(plan).toMatchObject({ status: { phase: "Running" }, measure: [] });
  });

  test("comes back at once to stop a Job when another metric fails", () => {
    const run = runAfter({ metrics: [jobMetric(), metric()] }, "Running");
    const reports = [reportOf(run, { metricName: "rate", phase: "Failed" }, 1)];
    expect(planAt(1, run, { reports })).toMatchObject({ status: { phase: "Running" }, wakeAt: T0 + 1000 });
  });
});

test("prunes a metric only when its history is trimmed", () => {
  const spec = {
    metrics: [jobMetric({ interval: "1s" })],
    measurementRetention: [{ metricName: "smoke", limit: 1 }],
  };
  const pruned = (earlier: Answer[], answer: Answer) => {
    const run = runAfter(spec, ...earlier);
    return planAt(0, run, { reports: [reportOf(run, answer, 0)] }).prune.length;
  };
  expect([
    pruned([], "Running"),
    pruned(["Running"], "Successful"),
    pruned(["Successful"], "Running"),
  ]).toEqual([0, 0, 1]);
});

test.each<[Answer, Partial<Metric>, string[]]>([
  ["Successful", { interval: "1m" }, []],
  [
    "Inconclusive",
    {},
    [
      "Normal MetricInconclusive: Metric 'rate' Completed. Result: Inconclusive",
      "Normal AnalysisRunInconclusive: Analysis Completed. Result: Inconclusive",
    ],
  ],
  [
    "Failed",
    {},
    [
      "Warning MetricFailed: Metric 'rate' Completed. Result: Failed",
      "Warning AnalysisRunFailed: Analysis Completed. Result: Failed",
    ],
  ],
  [
    "Failed",
    { failureLimit: 1 },
    [
      "Normal MetricInconclusive: Metric 'rate' Completed. Result: Inconclusive",
      "Normal AnalysisRunInconclusive: Analysis Completed. Result: Inconclusive",
    ],
  ],
])("the Events of a %s measurement with %j", (answer, fields, expected) => {
  const run = runAfter({ metrics: [metric(fields)] });
  const { events } = planAt(0, run, { reports: [reportOf(run, answer, 0)] });
  expect(events.map(({ type, reason, message }) => `${type} ${reason}: ${message}`)).toEqual(expected);
});
