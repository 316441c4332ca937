import { describe, expect, test } from "@jest/globals";
import { outcomeFor } from "./conditions.ts";

const floats = (...value: number[]) => ({ shape: "floats", value }) as const;

test.each([
  ["", "", "Successful"],
  ["", "true", "Failed"],
  ["", "false", "Successful"],
  ["true", "", "Successful"],
  ["true", "true", "Failed"],
  ["true", "false", "Successful"],
  ["false", "", "Failed"],
  ["false", "true", "Failed"],
  ["false", "false", "Inconclusive"],
])("success %j with failure %j is %s", (successCondition, failureCondition, phase) => {
  expect(outcomeFor({ successCondition, failureCondition }, floats(1), 0)).toEqual({ phase });
});

test("evaluates the failure condition even when the success condition holds", () => {
  expect(() =>
    outcomeFor({ successCondition: "true", failureCondition: "result[3] > 0" }, floats(1), 0),
  ).toThrow(/^could not evaluate failureCondition "result\[3\] > 0": (?!metric result is nil)/);
});

test("blames an empty result for a condition that cannot be evaluated", () => {
  expect(() => outcomeFor({ successCondition: "result[0] > 0" }, floats(), 0)).toThrow(
    'could not evaluate successCondition "result[0] > 0": metric result is nil or empty: no data returned from the metric provider',
  );
});

describe("a pass needs evidence", () => {
  const [S, I, F] = ["Successful", "Inconclusive", "Failed"];
  const float = (value) => ({ shape: "float", value });
  const json = (value) => ({ shape: "json", value });
  const rows = (value) => ({ shape: "newrelic", value });
  const cloudWatch = (...series) => ({
    shape: "cloudwatch",
    value: series.map((Values) => ({ Id: "a", Label: "", StatusCode: "Complete", Values })),
  });
  const phaseOf = (conditions, result) => outcomeFor(conditions, result, 0).phase;

  test.each([
    ["", floats(), I],
    ["", floats(NaN), I],
    ["", floats(0), S],
    ["", float(null), I],
    ["", json(null), I],
    ["", json([[], [null]]), I],
    ["", json(""), S],
    ["", json({}), S],
    ["", rows({ rate: null }), I],
    ["", cloudWatch([]), I],
    ["true", floats(), I],
    ["all(result, # < 0.05)", floats(), I],
    ["none(result, # > 0.05)", floats(), I],
    ["sum(result) < 1", floats(), I],
    ["mean(result) < 1", floats(), I],
    ["all($env.result, # < 1)", floats(), I],
    ["any(result, # > 0.95)", floats(), F],
    ["result[0] != 1", floats(NaN), I],
    ["result[0] < 1", floats(NaN), F],
    ['result != "bad"', json(null), I],
    ['result != "bad"', json(""), I],
    ['result.status != "bad"', json({ other: 1 }), I],
    ['result.status != "bad"', json({ status: "" }), S],
    ["all(result.data.series, .rate < 1)", json({ data: { series: [] } }), I],
    ["all(values(result), # < 1)", json({}), I],
    ["all(result[0].Values, # < 1)", cloudWatch([]), I],
    ["all(result[1].Values, # < 1)", cloudWatch([0], []), I],
    ["all(result[0].Values, # < 1)", cloudWatch([0], []), S],
    ["all(result, all(.Values, # < 1))", cloudWatch([0], []), I],

    // The condition names the case.
    ["len(result) == 0 || result[0] < 1", floats(), S],
    ["all(result, # < 1) || len(result) == 0", floats(), S],
    ["len(result) > 0 ? result[0] < 1 : true", floats(), S],
    ["let n = len(result); let top = mean(result); n < 1 || top < 1", floats(), S],
    ["result == []", floats(), S],
    ["(first(result) ?? 1) >= 0.95", floats(), S],
    ["(max(result) ?? 0) < 1", floats(), S],
    ["isNaN(result[0]) || result[0] < 1", floats(NaN), S],
    ["let r = result[0]; isNaN(r) ? true : r < 1", floats(NaN), S],
    ["all(result, isNaN(#) || # < 1)", floats(NaN), S],
    ["default(result, 0) < 1", float(null), S],
    ["(result ?? 0) < 1", float(null), S],
    ["isNil(result)", float(null), S],
    ["result == nil", json(null), S],
    ['result == ""', json(""), S],
    ["result.error == nil", json({}), S],
    ["len(result.errors) == 0", json({ errors: [] }), S],
    ["len(result.errors ?? []) == 0", json({}), S],
    ["result.errors != nil && len(result.errors) == 0", json({ errors: [] }), S],
    ["(result?.data?.count ?? 0) == 0", json({}), S],
    ["(result.rate ?? 1) >= 0.95", rows({ rate: null }), S],
    ["len(result[0].Values) == 0 || result[0].Values[0] < 1", cloudWatch([]), S],

    // It uses one of those words, but not about this gap.
    ['all(result, # < 1) && "len(result) == 0" != "" // default nil isNaN', floats(), I],
    ['len("abc") > 0 && all(result, # < 1)', floats(), I],
    ["len(filter(result, # > 1)) == 0", floats(), I],
    ["let bad = filter(result, # > 1); len(bad) == 0", floats(), I],
    ["count(result, # > 1) == len(result)", floats(), I],
    ["len(result) < 100 && all(result, # < 1)", floats(), I],
    ["find(result, # > 1) == nil", floats(), I],
    ["(find(result, # > 1) ?? 0) < 1", floats(), I],
    ["all(result, isNaN(#) || # < 1)", floats(), I],
    ["!isNil(result) && all(result, # < 1)", floats(), I],
    ["result != nil", floats(), I],
    ["all(default(result, [9]), # < 1)", floats(), I],
    ["len(result) == 0 || !(result[0] > 1)", floats(NaN), I],
    ["len(result) > 0 && all(result[0].Values, # < 1)", cloudWatch([]), I],
    ["len(result[0].Values) == 0 && all(result[1].Values, # < 1)", cloudWatch([], []), I],
    ['result.error == nil && result.status != "bad"', json({}), I],

    // The data is there, and the gap is the condition's own doing or beside the point.
    ["len(filter(result, # > 1)) == 0", floats(0), S],
    ["all(filter(result, # > 1), # < 2)", floats(0), S],
    ["find(result, # > 1) == nil", floats(0), S],
    ["result.a == 1 || result.b == 1", json({ b: 1 }), S],
    ["result.ok", json({ ok: true, notes: [], cause: null }), S],
  ])("the successCondition %j on %j is %s", (successCondition, result, phase) => {
    expect(phaseOf({ successCondition }, result)).toBe(phase);
  });

  test.each([
    ["any(result, # > 0.05)", floats(), I],
    ["any(result, # > 0.05)", floats(NaN, NaN), I],
    ["any(result, # > 0.05)", floats(NaN, 0), S],
    ["result[0] > 0.05", floats(NaN, 0), I],
    ["mean(result) > 0.05", floats(0.9, NaN), I],
    ["result > 0.05", float(NaN), I],
    ["sum(result) / len(result) > 0.05", floats(), I],
    ["result.bad / result.all > 0.05", json({ bad: 0, all: 0 }), I],
    ["asFloat(result.rate) > 0.05", json({ rate: "NaN" }), I],
    ['result.status == "bad"', json({ message: "sign in" }), I],
    ["isNil(result.rate)", json({ other: 1 }), I],
    ["result.error != nil", json({}), S],
    ["len(result) > 0 && result[0] > 0.05", floats(), S],
    ["any(result, # > 0.05) && len(result) > 0", floats(), S],
    ["result[0] > 0.05 && !isNaN(result[0])", floats(NaN), S],
    ["len(result) == 0 || result[0] > 0.05", floats(), F],
  ])("the lone failureCondition %j on %j is %s", (failureCondition, result, phase) => {
    expect(phaseOf({ failureCondition }, result)).toBe(phase);
  });

  test.each([
    ["len(result) == 0 || result[0] < 1", "any(result, # > 5)", floats(), S],
    ["all(result, # < 1)", "len(result) > 100", floats(), I],
    ["len(result) > 0 && result[0] < 1", "len(result) > 0 && result[0] >= 1", floats(), I],
    ["all(result[0].Values, # < 1)", "any(result[1].Values, # > 1)", cloudWatch([0], []), I],
    ["result.ok", "result.code == 500", json({ ok: true }), S],
  ])("%j with the failureCondition %j on %j is %s", (successCondition, failureCondition, result, phase) => {
    expect(phaseOf({ successCondition, failureCondition }, result)).toBe(phase);
  });

  test.each([
    [floats(), "len(result) == 0 || false"],
    [floats(NaN), "isNaN(result[0]) || false"],
    [float(null), "default(result, 0) < 1"],
  ])("the advice on %j is a condition that passes", (result, successCondition) => {
    expect(outcomeFor({}, result, 0).message).toContain(successCondition.replace("false", "..."));
    expect(phaseOf({ successCondition }, result)).toBe(S);
  });

  test.each([
    ["all(result[0].Values, # < 1)", cloudWatch([]), "len(result[0].Values) == 0 || ..."],
    ["true", cloudWatch([]), "len(result[0].Values) == 0 || ..."],
    [
      "result.ok && none(result.errors, .fatal)",
      json({ ok: true, errors: [] }),
      "len(result.errors) == 0 || ...",
    ],
    ["let points = result['a.b']; sum(points) < 1", json({ "a.b": [] }), 'len(result["a.b"]) == 0 || ...'],
    ["!(result > 1)", float(NaN), "isNaN(result) || ..."],
    ["!(result[-1] > 1)", floats(0, NaN), "isNaN(result[-1]) || ..."],
    ["result.code != 500", json({}), "(result.code ?? 0) < 1"],
  ])("the advice on %j names the part that is missing, and works", (successCondition, result, advice) => {
    expect(outcomeFor({ successCondition }, result, 0).message).toContain(advice);
    expect(phaseOf({ successCondition: advice.replace("...", "false") }, result)).toBe(S);
  });

  test.each([
    [{ successCondition: 'default(result.status, "ok") != "bad"' }, { status: "ok" }, { status: "bad" }],
    [{ failureCondition: "default(result.code, 200) == 500" }, { code: 200 }, { code: 500 }],
  ])("%j passes only what its author meant it to", (conditions, good, bad) => {
    expect(phaseOf(conditions, json(good))).toBe(S);
    expect(() => phaseOf(conditions, json(bad))).toThrow("write (result.field ?? 0)");
  });

  test("a condition may be as deep, and a result as long, as the evaluator allows", () => {
    expect(phaseOf({ successCondition: `${"!".repeat(490)}(result[0] < 1)` }, floats(0))).toBe(S);
    const long = { shape: "floats", value: Array(200_000).fill(0) };
    expect(phaseOf({ successCondition: "all(result, # < 1)" }, long)).toBe(S);
  });
});
