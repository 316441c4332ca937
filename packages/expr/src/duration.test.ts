import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { durationError, parseDuration, tryParseDuration, tryParseLongDuration } from "./duration.ts";

test.each<[string, number]>([
  ["0", 0],
  ["-0", 0],
  ["90s", 90_000],
  ["1h30m", 5_400_000],
  ["-1.5h", -5_400_000],
  ["+.5s", 500],
  ["1.s", 1_000],
  ["0.3s", 300],
  ["1500us", 1.5],
  ["1\u00b5s1\u03bcs", 0.002],
  ["1.9ns", 0.000001],
  ["2562047h", 2_562_047 * 3_600_000],
])("%s is %d ms", (text, milliseconds) => {
  expect(parseDuration(text)).toBe(milliseconds);
  expect(tryParseDuration(text)).toBe(milliseconds);
});

test.each([
  ["", 'time: invalid duration ""'],
  ["x", 'time: invalid duration "x"'],
  ["-", 'time: invalid duration "-"'],
  [".s", 'time: invalid duration ".s"'],
  [" 1s", 'time: invalid duration " 1s"'],
  ["2562048h", 'time: invalid duration "2562048h"'],
  ["5", 'time: missing unit in duration "5"'],
  ["1h30", 'time: missing unit in duration "1h30"'],
  ["1d", 'time: unknown unit "d" in duration "1d"'],
  ["1h 5m", 'time: unknown unit "h " in duration "1h 5m"'],
  ["1constructor", 'time: unknown unit "constructor" in duration "1constructor"'],
])("%j is refused", (text, message) => {
  expect(() => parseDuration(text)).toThrow(new Error(message));
  expect(tryParseDuration(text)).toBeUndefined();
});

test("any text is either a finite duration or refused", () => {
  const text = fc.string({
    unit: fc.constantFrom("0", "1", "99999", ".", "-", "+", "h", "m", "s", "n", " "),
  });
  fc.assert(
    fc.property(text, (written) => Number.isFinite(tryParseDuration(written) ?? 0)),
    { seed: 1, numRuns: 2_000 },
  );
});

test.each([
  ["7d", 168],
  ["1w1.5d30m", 204.5],
  ["-.5d", -12],
  ["d", NaN],
  ["1day", NaN],
])("%s, where days are allowed, is %d hours", (text, hours) => {
  expect(tryParseLongDuration(text) / 3_600_000).toBe(hours);
});

test.each([
  ["1d12h", /no unit for days or weeks; write 36h$/],
  ["30", /this has no unit$/],
  ["5 min", /such as 90s, 10m or 1h30m$/],
  ["-1s", /negative/],
])("the error in %s is named", (text, message) => {
  expect(durationError(text)).toMatch(message);
});
