import { expect, test } from "@jest/globals";
import { evaluateCondition, evaluateTime, ExprError, isEmptyResult, type Result } from "../index.ts";

const NOW = Date.UTC(2024, 0, 1);
const json = (value: unknown): Result => ({ shape: "json", value });
const cloudWatch: Result = {
  shape: "cloudwatch",
  value: [
    {
      Id: "m1",
      Label: "errors",
      StatusCode: "PartialData",
      Values: [1],
      Timestamps: [new Date(NOW - 60_000)],
      Messages: [{ Code: "MaxMetricsExceeded", Value: "" }],
    },
  ],
};

test.each<[string, Result]>([
  ["asInt(result) == -12 && asFloat(result) == -12.0", json("-12")],
  ["isNaN(asFloat(result))", json("NaN")],
  ["!isNaN(-1) && !isInf(1)", json(0)],
  ["!isNil(nil) && default(1, 2) == result", json([])],
  ["isNil(1) && default(1, 2) == 2", json(null)],
  ["type(result[0]) == 'int' && result[1] == now()", { shape: "influx", value: [1n, new Date(NOW)] }],
  ["now() - result[0].Timestamps[0] == duration('1m')", cloudWatch],
  ["result[0].Messages[0].Code startsWith 'Max'", cloudWatch],
])("%s holds", (condition, result) => {
  expect(evaluateCondition(condition, result, NOW)).toBe(true);
});

test.each<[string, Result]>([
  ["asInt(result) == 1", json("1.0")],
  ["asFloat(result) == 1", json("1 ")],
  ["asFloat(result) == 1", json(true)],
  ["isNaN(len(result))", json([])],
  ["isNaN(result.missing)", json({})],
  ["result.missing", json({})],
  ["default(result, [])[0].id == nil", cloudWatch],
])("%s is an error", (condition, result) => {
  expect(() => evaluateCondition(condition, result, NOW)).toThrow(ExprError);
});

test("an error ends with the whole of a long result, so that a secret in it can be masked", () => {
  expect(() => evaluateCondition("asInt(result) > 0", json("x".repeat(10_000)), NOW)).toThrow(
    /^not an int: "x{1000,}"$/,
  );
});

test.each<[Result, boolean]>([
  [{ shape: "float", value: null }, true],
  [{ shape: "floats", value: [] }, true],
  [{ shape: "float", value: 0 }, false],
  [json(""), false],
  [json({}), false],
])("%j is empty: %s", (result, empty) => {
  expect(isEmptyResult(result)).toBe(empty);
});

test("a time expression gives epoch milliseconds", () => {
  expect(evaluateTime('now() - duration("5m")', NOW)).toBe(NOW - 300_000);
  expect(evaluateTime('date("2024-01-01T00:00:00.25Z")', 0)).toBe(NOW + 250);
});

test.each(["", "1704067200", 'duration("5m")', "result"])("%j is not a time", (expression) => {
  expect(() => evaluateTime(expression, NOW)).toThrow(ExprError);
});
