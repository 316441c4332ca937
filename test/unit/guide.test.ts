import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { firstMissingLine } from "../support/guide-steps.ts";
import { followGuide } from "../support/guide.ts";

const scratch = mkdtempSync(join(tmpdir(), "slipway-guide-"));
process.env.TEST_SCRATCH = scratch;
afterAll(() => rmSync(scratch, { recursive: true }));

const block = (lang: string, ...lines: string[]) => [`\`\`\`${lang}`, ...lines, "```"].join("\n");

function follow(...parts: string[]) {
  const page = join(scratch, "page.md");
  writeFileSync(page, parts.join("\n\n"));
  return followGuide(page);
}

test.each<[string, string, string, string | undefined]>([
  ["other lines may come between", "a\nc", "a\nb\nc\n", undefined],
  ["spaces count as one", "a b", "  a    b ", undefined],
  ["an ellipsis matches anything", "web-… ready\n…", "web-4f2 ready", undefined],
  ["order matters", "b\na", "a\nb", "a"],
  ["a printed line counts once", "a\na", "a", "a"],
  ["a line matches whole", "exit code 2", "exit code 25", "exit code 2"],
  ["a dot is only a dot", "1.0", "120", "1.0"],
])("expected output: %s", (_name, expected, output, missing) => {
  expect(firstMissingLine(expected, output)).toBe(missing);
});

test("a guide's blocks share a session, and its files are saved where that session is", async () => {
  const followed = follow(
    block("sh", 'cd "$(mktemp -d)"', "name=web"),
    block("yaml", "# app.yaml", "image: $name"),
    "<!-- not run -->",
    block("sh", "false"),
    block("text", "never printed"),
    block("sh", "cat app.yaml", 'echo "$name" >&2', 'false || echo "exit code $?"'),
    "It prints:",
    block("text", "image: $name", "web", "exit code 1"),
  );
  await expect(followed).resolves.toBeUndefined();
});

test("a failed command is reported with its line and what was printed", async () => {
  const followed = follow(block("sh", "true"), block("sh", "echo before", "test 1 = 2", "echo after"));
  await expect(followed).rejects.toThrow(/page\.md:7: test 1 = 2 exited with 1.*It printed:\nbefore\n$/s);
});

test("output that differs from the page is reported, also in a list", async () => {
  const item = [block("sh", "echo Degraded"), block("text", "Healthy")].join("\n\n").replace(/^/gm, "   ");
  await expect(follow("1. Look:", item)).rejects.toThrow('page.md:4: the output lacks the line "Healthy"');
});

test("a guide's programs reach only loopback", async () => {
  const followed = follow(block("sh", 'echo "$NODE_OPTIONS"'), block("text", "…network-guard.cjs…"));
  await expect(followed).resolves.toBeUndefined();
});
