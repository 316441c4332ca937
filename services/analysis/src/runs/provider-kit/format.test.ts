import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { formatFloat, formatFloats, formatJson } from "./format.ts";

test.each<[number, string]>([
  [1, "1"],
  [0.95, "0.95"],
  [1e-7, "0.0000001"],
  [-1.25e-8, "-0.0000000125"],
  [1.5e21, "1500000000000000000000"],
  [NaN, "NaN"],
  [Infinity, "+Inf"],
  [-Infinity, "-Inf"],
])("%d is written %s", (value, expected) => {
  expect(formatFloat(value)).toBe(expected);
});

test("every finite float reads back as itself, with no exponent", () => {
  const readsBack = (value: number) =>
    /^-?\d+(\.\d+)?$/.test(formatFloat(value)) && Object.is(Number(formatFloat(value)), value);
  fc.assert(fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), readsBack), { seed: 1 });
});

test("a list has no spaces", () => {
  expect([formatFloats([]), formatFloats([1, NaN])]).toEqual(["[]", "[1,NaN]"]);
});

test("JSON is compact, sorted and safe in HTML", () => {
  expect(formatJson({ b: [1e-7, null], a: "<&>", 9: true, 10: {} })).toBe(
    String.raw`{"10":{},"9":true,"a":"\u003c\u0026\u003e","b":[1e-7,null]}`,
  );
});
