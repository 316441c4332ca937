import { expect, test } from "@jest/globals";
import { metricFindings } from "./metrics.ts";

test.each([
  ["prometheus", { successCondition: "all(result, # < {{args.limit}})" }, true],
  ["prometheus", { failureCondition: "any(result, # > 0.05)" }, true],
  ["prometheus", { failureCondition: "len(result) > 0 && result[0] > 0.05" }, true],
  ["prometheus", { successCondition: "result[0] < 0.05" }, false],
  ["prometheus", { successCondition: "len(result) > 0 && all(result, # < 0.05)" }, false],
  ["prometheus", { successCondition: "len(result) == 0 || result[0] < 0.05" }, false],
  ["graphite", { successCondition: "sum(result) < 5" }, true],
  ["datadog", { successCondition: "result != 1" }, true],
  ["datadog", { successCondition: "default(result, 0) < 1" }, false],
  ["influxdb", { successCondition: "none(result, # > 1)" }, true],
  ["newRelic", { successCondition: "all(result, .rate < 1)" }, true],
  ["cloudWatch", { successCondition: "all(result[0].Values, # < 1)" }, true],
  ["web", { failureCondition: 'result.status == "bad"' }, true],
  ["web", { successCondition: 'result.status == "good"' }, false],
  ["web", { successCondition: "all(result.data.series, .rate < 1)" }, true],
  ["web", { successCondition: "len(result.errors) == 0" }, false],
  ["newRelic", { failureCondition: "result.grade == 'bad'" }, true],
  ["newRelic", { successCondition: "result.rate < 1" }, false],
  ["cloudWatch", { successCondition: "all(result[2].Values, # < 1)" }, true],
])("%s with %j would pass on nothing: %s", (provider, conditions, isWarned) => {
  const spec = {
    args: [{ name: "limit" }],
    metrics: [{ name: "m", provider: { [provider]: {} }, ...conditions }],
  };
  const warning = { severity: "warning", message: expect.stringContaining("would pass on nothing") };
  const ofConditions = [...metricFindings(spec, false)].filter(({ field }) => !field.includes(".provider."));
  expect(ofConditions).toMatchObject(isWarned ? [warning] : []);
});
