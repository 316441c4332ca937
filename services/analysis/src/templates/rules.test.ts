import { expect, test } from "@jest/globals";
import { matchRules } from "./rules.ts";

const match = (rules) => matchRules.run({ names: ["rate", "latency", "errors"], ...rules });

test("a rule matches anywhere in a name, and the last retention rule counts", () => {
  const measurementRetention = [
    { metricName: ".*", limit: 3 },
    { metricName: "^err", limit: 5 },
  ];
  expect(match({ dryRun: [{ metricName: "at" }], measurementRetention })).toEqual({
    dryRun: new Set(["rate", "latency"]),
    retention: new Map(Object.entries({ rate: 3, latency: 3, errors: 5 })),
  });
});

test.each([
  [{ dryRun: [{ metricName: ".*" }, { metricName: "*" }] }, "dryRun[1]"],
  [{ measurementRetention: [{ metricName: "other", limit: 1 }] }, "measurementRetention[0]"],
])("names the rule that covers no metric in %j", (rules, field) => {
  expect(match(rules).error).toBe(`${field}: Rule didn't match any metric name(s)`);
});
