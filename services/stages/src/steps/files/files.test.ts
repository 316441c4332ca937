import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { filesIn, link, workspaceWith } from "../workspace/testing/tree.ts";
import { runStep } from "../testing/run-step.ts";
import { ignoreMatcher } from "./globs.ts";
import { FILE_STEPS } from "./index.ts";

const run = async (workspace, uses, config) => runStep(FILE_STEPS[uses], config, { workspace });
const updates = [{ key: "a", value: "1.10" }];
const outputs = [{ name: "found", fromExpression: "a" }];

test.each([
  ["UTF-8 with a mark", (text) => Buffer.from(`\uFEFF${text}`)],
  ["UTF-16LE", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
  ["UTF-16BE", (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
])("a file in %s is updated in it, and read back", async (_name, encode) => {
  const workspace = await workspaceWith({ yaml: encode("a: 1 # é\r\n"), json: encode('{"a": 1}') });
  for (const [path, expected] of Object.entries({ yaml: 'a: "1.10" # é\r\n', json: '{"a": "1.10"}' })) {
    const { output } = await run(workspace, `${path}-update`, { path, updates });
    expect(output).toEqual({ commitMessage: `Updated ${path}\n\n- a: "1.10"` });
    expect(readFileSync(join(workspace.root, path))).toEqual(encode(expected));
    expect((await run(workspace, `${path}-parse`, { path, outputs })).output).toEqual({ found: "1.10" });
  }
});

test.each([
  ["yaml-update", { path: "f", updates: [...updates, { key: "b", value: 1 }] }, "f: it has no key b"],
  ["yaml-update", { path: "latin", updates }, "latin: it is not UTF-8"],
  ["yaml-update", { path: "f", updates: [{ key: "a" }] }, "value"],
  ["yaml-parse", { path: "gone", outputs }, "gone does not exist"],
  ["yaml-parse", { path: "f", outputs: [{ name: "x", fromExpression: "a +" }] }, "f, output x"],
  ["yaml-merge", { inFiles: ["gone"], outFile: "f" }, "gone does not exist"],
  ["copy", { inPath: "f", outPath: "f/g" }, "a file is in the way"],
  ["delete", { paths: ["f", "gone"], strict: true }, "gone does not exist"],
  ["delete", { path: "./" }, "itself cannot be deleted"],
  ["file-write", { path: "g", contents: "", permissions: "0755" }, "executable"],
])("%s refuses %j and changes nothing", async (uses, config, why) => {
  const workspace = await workspaceWith({ f: "a: 1", latin: Buffer.from("a: 1 # é", "latin1") });
  const before = filesIn(workspace);
  await expect(run(workspace, uses, config)).rejects.toThrow(why);
  expect(filesIn(workspace)).toEqual(before);
});

test("yaml-merge can pass over missing files", async () => {
  const workspace = await workspaceWith({ a: "a: 1", b: "b: 2" });
  await run(workspace, "yaml-merge", {
    inFiles: ["a", "gone", "b"],
    outFile: "out/c",
    ignoreMissingFiles: true,
  });
  expect(filesIn(workspace, "out")).toEqual({ c: "a: 1\nb: 2\n" });
});

test("file-write makes directories, sets the mode, and can be repeated", async () => {
  const workspace = await workspaceWith({});
  const config = { path: "a/b", contents: "é\n", permissions: "0640" };
  await run(workspace, "file-write", config);
  await run(workspace, "file-write", config);
  expect(filesIn(workspace)).toEqual({ "a/b": "é\n" });
  expect(statSync(join(workspace.root, "a/b")).mode & 0o777).toBe(0o640);
});

test("copy merges, leaving out links, .git and what is ignored", async () => {
  const workspace = await workspaceWith({
    "../outside/canary": "canary",
    "in/a": "new",
    "in/deep/b": "b",
    "in/deep/c.log": "c",
    "in/.git": "in",
    "in/file": link("../../outside/canary"),
    "in/dir": link("../../outside"),
    "out/a": "old",
    "out/.git": "out",
  });
  await run(workspace, "copy", { inPath: "in", outPath: "out", ignore: "*.log" });
  await run(workspace, "copy", { inPath: "in/a", outPath: "out/one/file" });
  expect(filesIn(workspace, "out")).toEqual({ a: "new", "deep/b": "b", ".git": "out", "one/file": "new" });
  expect(statSync(join(workspace.root, "out/dir"), { throwIfNoEntry: false })).toBeUndefined();
});

test("copying into the source twice does not nest", async () => {
  const workspace = await workspaceWith({ a: "a" });
  for (const _attempt of [1, 2]) await run(workspace, "copy", { inPath: ".", outPath: "out" });
  expect(filesIn(workspace)).toEqual({ a: "a", "out/a": "a" });
});

test.each([
  ["*.log", "a/b.log", true],
  ["/b.log", "a/b.log", false],
  ["a/*", "a/b/c", false],
  ["a/**", "a/b/c", true],
  ["a/**/c", "a/c", true],
  ["b/", "a/b", false],
  ["*.log\r\n!keep.log\r\n", "keep.log", false],
  ["# a\n\\#b", "#b", true],
  ["[!a]?.{x}", "bc.{x}", true],
  [`${"*a".repeat(30)}b`, "a".repeat(200), false],
])("the rules %j on the file %s", (rules, path, expected) => {
  expect(ignoreMatcher(rules)(path, false)).toBe(expected);
});

test.each([
  [{ paths: ["d/e", "gone"] }, ["d/.git", "d/a.yaml", "d/b.json"]],
  [{ path: "d/**/*.{yaml,yml}", pathsAreGlobs: true }, ["d/.git", "d/b.json"]],
  [{ path: "./d/*", pathsAreGlobs: true }, ["d/.git"]],
  [{ path: "d/link/" }, ["d/.git", "d/a.yaml", "d/b.json", "d/e/c.yml"]],
])("delete %j follows no link", async (config, left) => {
  const workspace = await workspaceWith({
    "../outside/canary.yaml": "canary",
    ...Object.fromEntries(["d/.git", "d/a.yaml", "d/b.json", "d/e/c.yml"].map((path) => [path, "x"])),
    "d/link": link("../../outside"),
  });
  await run(workspace, "delete", config);
  expect(Object.keys(filesIn(workspace)).sort()).toEqual(left);
  expect(filesIn(workspace, "../outside")).toEqual({ "canary.yaml": "canary" });
});

test.each(
  ["../outside/canary", "away/canary"].flatMap((path) => [
    ["yaml-update", { path, updates }],
    ["json-update", { path, updates }],
    ["yaml-parse", { path, outputs }],
    ["json-parse", { path, outputs }],
    ["yaml-merge", { inFiles: [path], outFile: "out", ignoreMissingFiles: true }],
    ["yaml-merge", { inFiles: ["in/canary"], outFile: path }],
    ["copy", { inPath: path, outPath: "out" }],
    ["copy", { inPath: "in/canary", outPath: path }],
    ["copy", { inPath: "in", outPath: path.startsWith("away") ? "trapped" : "../outside" }],
    ["delete", { path }],
    ["delete", { path: `${path}*`, pathsAreGlobs: true }],
    ["file-write", { path, contents: "", overwrite: true }],
  ]),
)("%s cannot leave by %j", async (uses, config) => {
  const workspace = await workspaceWith({
    "../outside/canary": '{"a": 1}',
    "in/canary": "a: 2",
    away: link("../outside"),
    "trapped/canary": link("../../outside/canary"),
  });
  await expect(run(workspace, uses, config)).rejects.toThrow("leaves the working directory");
  expect(filesIn(workspace, "../outside")).toEqual({ canary: '{"a": 1}' });
});
