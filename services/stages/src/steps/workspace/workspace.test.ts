import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { scratchWorkspace } from "./testing/scratch.ts";

async function withLinks() {
  const workspace = await scratchWorkspace();
  mkdirSync(join(workspace.root, "a/b"), { recursive: true });
  const links = {
    "a/down": "b",
    "a/up": "../..",
    absolute: workspace.privateDir,
    dangling: "../new",
    loop: "loop",
    hidden: "a/.git",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(workspace.root, name));
  return workspace;
}

test.each([
  ["", "."],
  ["./a//b/", "a/b"],
  ["/a/new.yaml", "a/new.yaml"],
  ["a/down/x", "a/b/x"],
  ["a/down/../../c", "c"],
  ["a/.github/x", "a/.github/x"],
])("%j is %j", async (path, expected) => {
  const workspace = await withLinks();
  expect(workspace.display(await workspace.resolve(path))).toBe(expected);
});

test.each([
  ["../private", "leaves the working directory"],
  ["a/../../files/a", "leaves the working directory"],
  ["a/up/private", "leaves the working directory"],
  ["absolute/x", "by a symbolic link"],
  ["dangling", "leaves the working directory"],
  ["loop", "too many symbolic links"],
  ["a/.GIT/config", ".git directory"],
  ["hidden/config", ".git directory"],
  ["a\0", "not a valid path"],
])("%j is refused", async (path, why) => {
  await expect((await withLinks()).resolve(path)).rejects.toThrow(why);
});

test("refuses a path that is longer than any file's", async () => {
  await expect((await scratchWorkspace()).resolve("a/".repeat(3000))).rejects.toThrow("longer than 4096");
});
