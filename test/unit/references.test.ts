import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { z } from "zod";
import { chartValuesPage } from "../../scripts/generate/chart-values-page.ts";
import { prose, table } from "../../scripts/generate/markdown.ts";
import { VARIABLES } from "../../scripts/generate/variables.ts";

describe("the page of chart values", () => {
  const shape = (size: z.ZodType) => z.object({ pool: z.object({ size }) });
  const commented = "# The file.\n\n# The pool.\npool:\n  # How many\n  # to run.\n  size: 2\n";
  const bare = "# The pool.\npool:\n  size: 2\n";

  test.each([
    ["its comment", z.int(), commented],
    ["its schema", z.int().describe("How many to run."), bare],
  ])("describes a value by %s", (_name, size, yaml) => {
    expect(chartValuesPage(shape(size), yaml)).toContain("## `pool`\n\nThe pool.\n");
    expect(chartValuesPage(shape(size), yaml)).toContain(
      "| `pool.size` | integer | `2` | How many to run. |",
    );
  });

  test.each([
    ["no description", z.int(), bare, "pool.size has no description"],
    ["two descriptions", z.int().describe("Another."), commented, "pool.size is described both"],
  ])("rejects a value with %s", (_name, size, yaml, cause) => {
    expect(() => chartValuesPage(shape(size), yaml)).toThrow(cause);
  });
});

test("help text becomes Markdown that shows the same characters", () => {
  expect(prose("with --to, skip *.yaml or `a*` (env: NO_COLOR); see docs/guides/ci.md")).toBe(
    "with `--to`, skip \\*.yaml or `a*` (env: `NO_COLOR`); see [../guides/ci.md](../guides/ci.md)",
  );
  expect(table(["a"], [["b|c"]])).toBe("| a |\n| --- |\n| b\\|c |");
});

test("the page of flags has each environment variable that a service reads by name", () => {
  const sources = readdirSync("services")
    .flatMap((service) =>
      readdirSync(`services/${service}/src`, { recursive: true, encoding: "utf8" }).map(
        (file) => `services/${service}/src/${file}`,
      ),
    )
    .filter((file) => file.endsWith(".ts") && !/\.test\.ts$|\/testing\//.test(file));
  const read = sources.flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(/(?:\benv\["|process\.env\.|\bread\(")([A-Z_]{2,})\b/g)].map(
      ([, name]) => name,
    ),
  );
  const listed = VARIABLES.flatMap(({ names }) => names);

  expect(read).toContain("GITHUB_TOKEN");
  expect(read.filter((name) => !listed.includes(name))).toEqual([]);
});
