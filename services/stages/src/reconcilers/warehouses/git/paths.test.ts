import { expect, test } from "@jest/globals";
import { pathFilter } from "./paths.ts";

test.each([
  ["apps", "apps/a/b", true],
  ["apps", "apps-old/a", false],
  ["./apps/", "apps/a", true],
  ["apps/a.yaml", "apps/a.yaml", true],
  [".", "a", true],
  ["glob:apps/*.yaml", "apps/a.yaml", true],
  ["glob:apps/*.yaml", "apps/a/b.yaml", false],
  ["glob:apps/**", "apps/a/.b", true],
  ["glob:**/*.md", "a.md", true],
  ["glob:a/**/b", "a/x/y/b", true],
  ["glob:a/**/b", "a/xb", false],
  ["glob:a**", "a/b", false],
  ["glob:*.{yaml,yml}", "a.yml", true],
  ["glob:a,b.c", "a,bxc", false],
  ["glob:[!a]?", "bc", true],
  ["regex:\\.ya?ml$", "apps/a.yml", true],
  ["regexp:^docs/", "apps/docs/a", false],
])("%s includes %s: %s", (entry, path, expected) => {
  expect(pathFilter({ includePaths: [entry], excludePaths: [] })(path)).toBe(expected);
});

test("an exclusion wins", () => {
  const counts = pathFilter({ includePaths: ["apps"], excludePaths: ["glob:**/*.md"] });
  expect(["apps/a", "apps/a.md", "other"].filter(counts)).toEqual(["apps/a"]);
});

test.each(["regex:(", "glob:{a", "glob:[a"])("%s is refused", (entry) => {
  expect(() => pathFilter({ includePaths: [], excludePaths: [entry] })).toThrow("is not a valid");
});
