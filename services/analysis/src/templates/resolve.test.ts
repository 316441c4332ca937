import { describe, expect, test } from "@jest/globals";
import type { AnalysisRunSpec, Metric } from "@slipway/resources";
import { metric } from "../runs/testing/builders.ts";
import { endlessMetric, resolveMetrics } from "./resolve.ts";

const specError = (spec) => resolveMetrics(spec).error;

describe("resolveMetrics", () => {
  test.each<[Partial<Metric>, string]>([
    [{ name: "first" }, "duplicate name 'first'"],
    [{ consecutiveSuccessLimit: -1 }, "consecutiveSuccessLimit must be >= 0"],
    [{ failureLimit: "-2" }, "failureLimit must be >= 0, or -1 to be disabled"],
    [{ failureLimit: -1 }, "failureLimit and consecutiveSuccessLimit cannot both be disabled"],
    [{ inconclusiveLimit: -1 }, "inconclusiveLimit must be >= 0"],
    [{ consecutiveErrorLimit: -1 }, "consecutiveErrorLimit must be >= 0"],
    [
      { count: 2, failureLimit: 1, consecutiveSuccessLimit: 2 },
      "count (2) must be >= failureLimit + consecutiveSuccessLimit (1 + 2) if both >= 0",
    ],
    [{ count: 1, failureLimit: -1, consecutiveSuccessLimit: 2 }, "count must be >= consecutiveSuccessLimit"],
    [{ count: 1, inconclusiveLimit: 2 }, "count must be >= inconclusiveLimit"],
    [{ count: 2 }, "interval must be specified when count > 1"],
    [{ interval: "x" }, 'invalid interval string: time: invalid duration "x"'],
    [{ initialDelay: "5" }, 'invalid startDelay string: time: missing unit in duration "5"'],
    [{ provider: {} }, "no provider specified"],
    [{ provider: { prometheus: {}, datadog: {} } }, "multiple providers specified"],
    [{ provider: { plugin: { "a/x": {}, "b/y": {} } } }, "multiple providers specified"],
  ])("a metric with %j is invalid", (fields, why) => {
    const metrics = [metric({ name: "first" }), metric(fields)];
    expect(specError({ metrics })).toBe(`Analysis spec invalid: metrics[1]: ${why}`);
  });

  test.each<[string, Partial<AnalysisRunSpec>, string | undefined]>([
    ["accepts a plain metric", {}, undefined],
    ["does not check conditions", { metrics: [metric({ successCondition: "(((" })] }, undefined],
    ["reads a count that is no integer as 0", { metrics: [metric({ count: "2.5" })] }, undefined],
    ["needs a metric", { metrics: [] }, "Analysis spec invalid: no metrics specified"],
    [
      "limits the number of rules",
      { dryRun: Array.from({ length: 1001 }, () => ({ metricName: "a" })) },
      "Analysis spec invalid: dryRun can have at most 1000 rules, and has 1001",
    ],
    [
      "limits the length of a pattern",
      { measurementRetention: [{ metricName: "a".repeat(1001), limit: 1 }] },
      "Analysis spec invalid: measurementRetention[0]: the pattern is longer than 1000 characters",
    ],
    [
      "limits the args from Secrets",
      {
        args: Array.from({ length: 101 }, (_, n) => ({
          name: `${n}`,
          valueFrom: { secretKeyRef: { name: "a", key: "b" } },
        })),
      },
      "Analysis spec invalid: a run can have at most 100 args from Secrets, and this has 101",
    ],
    [
      "needs a value even for an unused arg",
      { args: [{ name: "x", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }] },
      'Unable to resolve metric arguments: argument "x" was not supplied',
    ],
    [
      "knows no placeholders but args",
      { metrics: [metric({ successCondition: "{{args.x}}" })] },
      "Unable to resolve metric arguments: failed to resolve {{args.x}}",
    ],
  ])("%s", (_name, spec, expected) => {
    expect(specError({ metrics: [metric()], ...spec })).toBe(expected);
  });
});

test.each<[string, Partial<Metric>, string | undefined]>([
  ["a single measurement ends", {}, undefined],
  ["a count from an arg ends", { interval: "1m", count: "{{args.runs}}" }, undefined],
  ["an interval alone is endless", { interval: "1m" }, "<nil>"],
  ["a count of 0 is endless", { interval: "1m", count: 0 }, "0"],
  ["a count that is no integer is endless", { interval: "1m", count: "many" }, "many"],
])("endlessMetric: %s", (_name, fields, count) => {
  const spec = { metrics: [metric(fields)], args: [{ name: "runs", value: "3" }] };
  expect(endlessMetric(spec)).toEqual(count && { name: "rate", count });
});
