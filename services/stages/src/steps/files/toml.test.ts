import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { runStep } from "../testing/run-step.ts";
import { filesIn, workspaceWith } from "../workspace/testing/tree.ts";
import { updateToml } from "./formats/toml-update.ts";
import { readToml } from "./formats/toml.ts";
import { FILE_STEPS } from "./index.ts";

const run = async (workspace, uses, config) => runStep(FILE_STEPS[uses], config, { workspace });

test.each([
  ["[a.b]\nc = 1\n[a]\nd.'e.f' = true", { a: { b: { c: 1n }, d: { "e.f": true } } }],
  [
    "[[a]]\n[[a.b]]\nc = 1\n[[a]]\n[a.d]\n[[a.b]]\nc = 2",
    { a: [{ b: [{ c: 1n }] }, { d: {}, b: [{ c: 2n }] }] },
  ],
  ["[a.0]\nb = [[], [1, {c.d = 'x'}]]", { a: { 0: { b: [[], [1n, { c: { d: "x" } }]] } } }],
  ["a = [0xff, 0o17, 0b11, 1_000, +1.5e3]", { a: [255n, 15n, 3n, 1000n, 1500] }],
  ["a = [9007199254740993, -inf, nan]", { a: ["9007199254740993", "-inf", "nan"] }],
  [
    "a = [1979-05-27, 07:32:00, 1979-05-27T07:32:00-08:00]",
    { a: ["1979-05-27", "07:32:00", "1979-05-27T07:32:00-08:00"] },
  ],
  ["a = \"\"\"\r\nx\r\ny\"\"\"\r\nb = '''\r\nx\r\ny'''", { a: "x\ny", b: "x\ny" }],
  ["a = {\n  b = 1,\n}", { a: { b: 1n } }],
  ["# nothing", {}],
])("%j is read as %p", (text, value) => {
  expect(readToml(text)).toEqual(value);
});

test.each([
  ["arrays", `a = ${"[".repeat(257)}${"]".repeat(257)}`, "nested more than 256 levels"],
  ["a dotted key", `${"a.".repeat(257)}a = 1`, "nested more than 256 levels"],
  ["a string", `a = "${"x".repeat(1e6)}"`, "a string that is too long"],
])("too much of %s is refused", (_name, text, why) => {
  expect(() => readToml(text)).toThrow(why);
});

test("a key named __proto__ is only a key", () => {
  expect(JSON.stringify(readToml("__proto__.a = true"))).toBe('{"__proto__":{"a":true}}');
});

test.each([
  ['a  =  "old" # "old"\r\n', "a", "new", `a  =  'new' # "old"\r\n`],
  ["a = 'old'", "a", "C:\\new", "a = 'C:\\new'"],
  ["a = 'old'", "a", "it's", `a = "it's"`],
  ['a = "old"', "a", '"\nb = 1\x7F', 'a = "\\"\\nb = 1\\u007F"'],
  ['a = """\nold\n"""\nb = 1', "a", "new", "a = 'new'\nb = 1"],
  ['e = "😀"\na = 1', "a", "1.10", `e = "😀"\na = '1.10'`],
  ["a = 1", "a", 3, "a = 3"],
  ["a = 1.5", "a", 3, "a = 3.0"],
  ["a = 1", "a", 1e19, "a = 10000000000000000000.0"],
  ["a = 1", "a", 0.1 + 0.2, "a = 0.30000000000000004"],
  ["a = 1", "a", "'\\uabcd\x1B", `a = "'\\\\uabcd\\u001B"`],
  ["a = true", "a", false, "a = false"],
  ["a = 2020-01-01", "a", "2024-02-29T10:00:00Z", "a = 2024-02-29T10:00:00Z"],
  ["a = 2020-01-01", "a", "2023-02-29", "a = '2023-02-29'"],
  ["a = 2020-01-01", "a", "12", "a = '12'"],
  ['a = "x"', "a", "2024-01-01", "a = '2024-01-01'"],
  ["[[a]]\nb = 1\n[[a]]\nb = 1", "a.1.b", 2, "[[a]]\nb = 1\n[[a]]\nb = 2"],
  ["[[a]]\n[a.b]\nc = 1", "a.b.c", 2, "[[a]]\n[a.b]\nc = 2"],
  ["a = {b = [1, {c = 1}]}", "a.b.1.c", 2, "a = {b = [1, {c = 2}]}"],
  ['[a]\n"b.c" = 1\nb.c = 1', "a.b\\.c", 2, '[a]\n"b.c" = 2\nb.c = 1'],
])("in %j, setting %s to %j gives %j", (before, key, value, after) => {
  expect(updateToml(before, [{ key, value }]).text).toBe(after);
});

test("the last of two updates of a key wins", () => {
  const updates = [2, 1].map((value) => ({ key: "a", value }));
  expect(updateToml("a = 1", updates).text).toBe("a = 1");
});

test.each([
  ["a = 1", { key: "b", value: 1 }, "f: it has no key b"],
  ["a = 1", { key: "a.b", value: 1 }, "f: it has no key a.b"],
  ["a = 1\n[[b]]\nc = 1\n[[b]]", { key: "b.c", value: 1 }, "b.c needs an index before c"],
  ["a = 1\n[b]", { key: "b", value: 1 }, "b is a table"],
  ["a = 1\nb = []", { key: "b", value: 1 }, "b is an array"],
  ["a = 1", { key: "a", value: [1] }, "must be a string, a number or a boolean"],
  ["a = 1", { key: "a", value: null }, "must be a string, a number or a boolean"],
  ["a = 1\na = 2", { key: "a", value: 1 }, /f: it is not valid TOML: .* at line 2, column 1/],
])("%j is left alone by %j", async (f, update, why) => {
  const workspace = await workspaceWith({ f });
  const updates = [{ key: "a", value: 5 }, update];
  await expect(run(workspace, "toml-update", { path: "f", updates })).rejects.toThrow(why);
  expect(filesIn(workspace)).toEqual({ f });
});

test.each([
  ["UTF-8 with a mark", (text) => Buffer.from(`\uFEFF${text}`)],
  ["UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
])("a file in %s is updated in it, and read back", async (_name, encode) => {
  const workspace = await workspaceWith({ f: encode('[a] # é\r\nb = "1"') });
  const { output } = await run(workspace, "toml-update", {
    path: "f",
    updates: [{ key: "a.b", value: "1.10" }],
  });
  expect(output).toEqual({ commitMessage: "Updated f\n\n- a.b: '1.10'" });
  expect(readFileSync(join(workspace.root, "f"))).toEqual(encode("[a] # é\r\nb = '1.10'"));
  const outputs = [{ name: "found", fromExpression: "a.b" }];
  expect((await run(workspace, "toml-parse", { path: "f", outputs })).output).toEqual({ found: "1.10" });
});
