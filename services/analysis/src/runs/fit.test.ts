import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { isLarge } from "./fit.ts";
import { storedSize } from "./provider-kit/size.ts";
import { analysisRun, jobMetric, metric } from "./testing/builders.ts";
import { planAt, reportOf, runAfter } from "./testing/history.ts";

const ETCD_LIMIT = 1.5 * 2 ** 20;
const LAST_APPLIED = 256 * 1024;

test("a run's verdict fits in etcd, whatever its metrics answer", () => {
  const shape = fc.record({
    count: fc.constantFrom(1, 7, 200, 500),
    specKiB: fc.constantFrom(0, 500, 900),
    character: fc.constantFrom("x", "<", '"', "€", "\u0001"),
  });
  const property = fc.property(shape, ({ count, specKiB, character }) => {
    const text = character.repeat(8192);
    const metadata = Object.fromEntries(Array.from({ length: 100 }, (_, key) => [key, character.repeat(5)]));
    const metrics = Array.from({ length: count }, (_, index) =>
      metric({ name: `m${index}`, interval: "1s" }),
    );
    const run = analysisRun({ metrics, args: [{ name: "padding", value: "x".repeat(specKiB * 1024) }] });
    const reports = metrics.map(({ name: metricName }, index) => ({
      ...reportOf(
        run,
        { metricName, phase: index ? "Successful" : "Failed", value: text, message: text, metadata },
        0,
      ),
      metricMetadata: { query: text },
    }));

    const { status } = planAt(0, run, { reports });
    expect(storedSize({ ...run, status })).toBeLessThan(ETCD_LIMIT - LAST_APPLIED);
    expect(status).toMatchObject({ phase: "Failed", runSummary: { count, failed: 1 } });
    expect(status.message).toMatch(/^Metric "m0" assessed Failed/);
    expect(status.metricResults.map((result) => result.measurements.length)).toEqual(metrics.map(() => 1));
  });
  fc.assert(property, { seed: 1, numRuns: 8, examples: [[{ count: 200, specKiB: 0, character: "x" }]] });
});

test("a result that is cut still names its Job, and is not cut again", () => {
  const metrics = Array.from({ length: 500 }, (_, index) => jobMetric({ name: `m${index}` }));
  const locator = { "job-name": "j".repeat(63), "job-namespace": "n".repeat(63) };
  const run = runAfter({ metrics }, { phase: "Running", message: "x".repeat(8192), locator });
  expect(run.status.metricResults[0].measurements).toMatchObject([
    { metadata: locator, message: `${"x".repeat(512)}…` },
  ]);
  expect(planAt(0, run).status).toBe(run.status);
});

test("a dry-run metric is listed before it is measured, and stays unmeasured when the run ends", () => {
  const spec = {
    metrics: [metric(), metric({ name: "late", initialDelay: "1h" })],
    dryRun: [{ metricName: "late" }],
  };
  const pending = { name: "late", phase: "Pending", dryRun: true };
  expect(runAfter(spec).status.metricResults).toEqual([pending]);
  expect(runAfter(spec, "Failed").status).toMatchObject({ phase: "Failed", metricResults: [{}, pending] });
  expect(runAfter(spec, { metricName: "late", phase: "Failed" }).status).toMatchObject({
    phase: "Running",
    metricResults: [{ name: "late", phase: "Failed", dryRun: true }],
  });
});

test.each([
  ["a small run", 3, "x", false],
  ["a run with long values", 10, "x".repeat(8192), true],
  ["a run with hundreds of metrics", 500, "x", true],
])("whether %s counts as large", (_name, count, value, expected) => {
  const metrics = Array.from({ length: count }, (_, index) => metric({ name: `m${index}` }));
  const metricResults = metrics.map(({ name }) => ({ name, measurements: [{ value }] }));
  expect(isLarge(analysisRun({ metrics }), { metricResults })).toBe(expected);
});
