import { describe, expect, test } from "@jest/globals";
import type { Metric, RetentionRule } from "@slipway/resources";
import { analysisRun, at, jobMetric, metric } from "./testing/builders.ts";
import { type Answer, planAt, reportOf, runAfter, terminated } from "./testing/history.ts";

const [S, F, I, E] = ["Successful", "Failed", "Inconclusive", "Error"] as const;
const repeated = (fields: Partial<Metric> = {}) => metric({ interval: "1m", ...fields });
const times = (count: number, answer: Answer) => Array.from({ length: count }, () => answer);
const unproven = (count: number) => `no successful measurement after count (${count}) was reached`;

describe("the phase of a metric", () => {
  test.each<[string, Partial<Metric>, Answer[], string, string?]>([
    ["runs until its count is reached", { count: 2 }, [S], "Running"],
    ["succeeds at its count", { count: 2 }, [S, S], S],
    ["does not count Errors", { count: 2 }, [S, E], "Running"],
    ["tolerates failures up to the limit", { count: 2, failureLimit: 1 }, [S, F], S],
    ["has proved nothing by a tolerated failure", { count: 1, failureLimit: 1 }, [F], I, unproven(1)],
    ["nor by tolerated Inconclusives", { count: 2, inconclusiveLimit: 2 }, [I, I], I, unproven(2)],
    ["nor by some of each", { count: 2, failureLimit: 1, inconclusiveLimit: 1 }, [E, F, I], I, unproven(2)],
    ["succeeds when data comes late", { count: 3, inconclusiveLimit: 2 }, [I, I, S], S],
    ["fails past the limit", { failureLimit: 1 }, [F, S, F], F, "failed (2) > failureLimit (1)"],
    ["is inconclusive past that limit", {}, [I], I, "inconclusive (1) > inconclusiveLimit (0)"],
    ["tolerates four Errors in a row", {}, [...times(4, E), S, ...times(4, E)], "Running"],
    ["errs at the fifth", {}, times(5, E), E, "consecutiveErrors (5) > consecutiveErrorLimit (4)"],
    ["succeeds on a streak", { failureLimit: -1, consecutiveSuccessLimit: 2 }, [F, F, S, S], S],
    ["lets an Error break a streak", { consecutiveSuccessLimit: 2 }, [S, E, S], "Running"],
    [
      "fails without the streak when nothing else can fail it",
      { count: 2, failureLimit: -1, consecutiveSuccessLimit: 2 },
      [F, S],
      F,
      "consecutiveSuccess (1) < consecutiveSuccessLimit (2) after count (2) was reached",
    ],
    [
      "is inconclusive without the streak when it kept its failure limit",
      { count: 3, failureLimit: 1, consecutiveSuccessLimit: 2 },
      [S, F, S],
      I,
      "consecutiveSuccess (1) < consecutiveSuccessLimit (2) after count (3) was reached",
    ],
  ])("%s", (_name, fields, answers, phase, ...[reason]) => {
    const { status } = runAfter({ metrics: [repeated(fields)] }, ...answers);
    expect([status?.phase, status?.metricResults?.[0]?.phase]).toEqual([phase, phase]);
    expect(status?.message).toBe(reason && `Metric "rate" assessed ${phase} due to ${reason}`);
    expect(status?.runSummary).toEqual({
      count: 1,
      ...(phase !== "Running" && { [phase.toLowerCase()]: 1 }),
    });
  });
});

test.each<[Answer[], Partial<Metric>, string]>([
  [[E], {}, I],
  [[F], { failureLimit: 1 }, I],
  [[I, I], { inconclusiveLimit: 5 }, I],
  [[F], { failureLimit: -1, consecutiveSuccessLimit: 2 }, I],
  [[F, S], { failureLimit: 1 }, S],
  [[E], { provider: { plugin: { "slipway/judge": {} } } }, I],
])("a metric that is terminated after %j, with %j, is %s", (answers, fields, phase) => {
  const run = terminated(runAfter({ metrics: [repeated(fields)] }, ...answers));
  expect(planAt(0, run).status.phase).toBe(phase);
});

describe("the stored status", () => {
  test("leaves out zeros and empty strings", () => {
    const finished = { startedAt: at(0), finishedAt: at(0) };
    expect(
      runAfter({}, { phase: E, message: "down" }, { phase: S, value: "[1]", message: "" }).status,
    ).toEqual({
      phase: S,
      startedAt: at(0),
      completedAt: at(0),
      runSummary: { count: 1, successful: 1 },
      dryRunSummary: {},
      metricResults: [
        {
          name: "rate",
          phase: S,
          count: 1,
          successful: 1,
          consecutiveSuccess: 1,
          error: 1,
          measurements: [
            { phase: E, message: "down", ...finished },
            { phase: S, value: "[1]", ...finished },
          ],
        },
      ],
    });
  });

  test("quotes the last measurement's message", () => {
    const { status } = runAfter(
      { metrics: [metric({ consecutiveErrorLimit: 0 })] },
      { phase: E, message: "down" },
    );
    expect(status?.message).toBe(
      'Metric "rate" assessed Error due to consecutiveErrors (1) > consecutiveErrorLimit (0): "Error Message: down"',
    );
  });

  test("updates a measurement in flight in place", () => {
    const { status } = runAfter({ metrics: [jobMetric()] }, "Running", "Running", S);
    expect(status?.metricResults?.[0]?.measurements?.map(({ phase }) => phase)).toEqual([S]);
  });

  test("counts a report once, however often it is entered", () => {
    const before = runAfter({ metrics: [repeated()] });
    const reports = [reportOf(before, S, 0)];
    const { status } = planAt(0, before, { reports });
    expect(planAt(1, { ...before, status }, { reports }).status).toEqual(status);
  });

  test.each<[string, RetentionRule[], number]>([
    ["ten measurements by default", [], 10],
    [
      "what the last matching rule says",
      [
        { metricName: ".*", limit: 11 },
        { metricName: "rate", limit: 2 },
      ],
      2,
    ],
    ["ten when the limit is 0", [{ metricName: "rate", limit: 0 }], 10],
  ])("keeps %s", (_name, measurementRetention, kept) => {
    const answers = Array.from({ length: 12 }, (_, index) => ({ phase: S, value: String(index) }));
    const [result] = runAfter({ metrics: [repeated()], measurementRetention }, ...answers).status!
      .metricResults!;
    expect(result?.count).toBe(12);
    expect(result?.measurements).toMatchObject(answers.slice(-kept));
  });

  test("stays small enough to store whatever the retention", () => {
    const spec = { metrics: [repeated()], measurementRetention: [{ metricName: "rate", limit: 1000 }] };
    const { status } = runAfter(spec, ...times(20, { phase: S, value: "x".repeat(50_000) }));
    expect(status?.metricResults?.[0]?.measurements).toHaveLength(10);
  });
});

describe("the phase of a run", () => {
  const [a, b, c] = [metric({ name: "a" }), metric({ name: "b" }), repeated({ name: "c" })];

  test("waits for every metric, dry-run ones too", () => {
    expect(runAfter({ metrics: [a, b], dryRun: [{ metricName: "b" }] }, S).status?.phase).toBe("Running");
  });

  test("is the worst of its metrics, and names the first of those", () => {
    const run = runAfter({ metrics: [a, b, c] });
    const answers = [I, { metricName: "c", phase: F }, { metricName: "b", phase: F }];
    const { status } = planAt(0, run, { reports: answers.map((answer) => reportOf(run, answer, 0)) });
    expect(status).toMatchObject({ phase: F, message: expect.stringMatching(/^Metric "b"/) });
  });

  test("comes at the first failure: started metrics are cut short, the others get no entry", () => {
    const { status } = runAfter({ metrics: [a, b, c] }, { metricName: "c", phase: S }, F);
    expect(status?.metricResults?.map(({ name, phase }) => `${name} ${phase}`)).toEqual([
      "a Failed",
      "c Successful",
    ]);
    expect(status).toMatchObject({ phase: F, runSummary: { count: 3, failed: 1, successful: 1 } });
  });

  test("names the metric that ended it, and not one that this cut short", () => {
    const { status } = runAfter({ metrics: [c, a] }, E, { metricName: "a", phase: I });
    expect(status).toMatchObject({
      runSummary: { inconclusive: 2 },
      message: expect.stringMatching(/^Metric "a"/),
    });
  });

  test("ignores a dry-run metric that has proved nothing", () => {
    const spec = { metrics: [{ ...a, failureLimit: 1 }, b], dryRun: [{ metricName: "a" }] };
    const { status } = runAfter(spec, F, { metricName: "b", phase: S });
    expect(status).toMatchObject({ phase: S, dryRunSummary: { inconclusive: 1 } });
  });

  test("ignores a failed dry-run metric", () => {
    const spec = { metrics: [a, b], dryRun: [{ metricName: "a" }] };
    const { status } = runAfter(spec, F, { metricName: "b", phase: S });
    expect(status).toMatchObject({ phase: S, runSummary: { successful: 1 }, dryRunSummary: { failed: 1 } });
    expect(status?.message).toBeUndefined();
  });

  test("is Successful when it is terminated within its limits", () => {
    expect(planAt(5, terminated(runAfter({ metrics: [c] }, S, E))).status).toMatchObject({
      phase: S,
      message: "Run Terminated",
      completedAt: at(5),
    });
  });

  test.each([
    [[], I],
    [[{ metricName: "a" }], S],
  ])("terminated before one metric was measured, with the dry runs %j, is %s", (dryRun, phase) => {
    const run = terminated(runAfter({ metrics: [c, a], dryRun }, S));
    expect(planAt(5, run).status.phase).toBe(phase);
  });

  test("is Error, and complete, when the spec has an error", () => {
    expect(planAt(0, analysisRun(), { metrics: [], error: "bad" }).status).toMatchObject({
      phase: E,
      message: "bad",
      completedAt: at(0),
    });
  });
});
