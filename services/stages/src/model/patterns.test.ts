import { expect, test } from "@jest/globals";
import { nameMatcher } from "./patterns.ts";

test.each([
  ["prod", "prod", "prod-eu"],
  ["prod*", "prod*", "prod-eu"],
  ["glob:prod-*", "prod-eu", "preprod-eu"],
  ["glob:a.?", "a.b", "axb"],
  ["glob:eu-[^3-9]", "eu-1", "eu-4"],
  [String.raw`glob:a\*`, "a*", "ab"],
  ["regex:prod", "preprod-eu", "test"],
  ["regexp:^(a+)+$", "aaa", `${"a".repeat(60)}b`],
])("%s matches %s, not %s", (pattern, yes, no) => {
  expect([yes, no].map(nameMatcher(pattern))).toEqual([true, false]);
});

test.each(["glob:a[", "glob:[z-a]", "regex:(", "regex:a(?=b)"])("%s is refused", (pattern) => {
  expect(() => nameMatcher(pattern)).toThrow("is not a valid");
});
