import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { tempDir } from "../../../../../packages/sandbox/src/testing/temp-dir.ts";
import { showDiff } from "./show-diff.ts";

const inTempDir = tempDir();
const git = (args, input) => spawnSync("git", args, { cwd: inTempDir(""), input, encoding: "utf8" });

function shown(before, after, ...secrets) {
  writeFileSync(inTempDir("old"), before);
  writeFileSync(inTempDir("new"), after);
  const patch = git(["diff", "--no-index", "--unified=999", "old", "new"]).stdout;
  return showDiff({ patch: patch.replaceAll("b/new", "b/old"), secrets });
}

const numbers = Array.from({ length: 30 }, (_, index) => `line ${index}\n`).join("");
const TOKEN = "0123456789abcdefghijklmnopqrstuvwxyz-ABCDEFGHIJKLMNOPQRSTUVWXYZ_";
const wrapped = (text) => btoa(text).replace(/.{1,70}/g, "  $&\n");

test.each([
  ["two changes far apart", numbers, numbers.replace("line 2\n", "").replace("line 25", "a\nb"), 2],
  ["two changes close together", numbers, numbers.replace(/line 1[05]/g, "x"), 1],
  ["a file that was empty", "", "a\n", 1],
  ["a file that is emptied", "a\n", "", 1],
  ["no last line break", numbers.trim(), `${numbers.trim()}!`, 1],
  ["no last line break, far from the change", numbers.trim(), `!${numbers.trim()}`, 1],
  ["CRLF", "a\r\nb\r\n", "a\r\nc\r\n", 1],
  ["a file that holds a diff", "diff --git a b\n@@ -1 +1 @@\n", "diff --git a b\n@@ -2 +2 @@\n", 1],
])("git can apply the diff of %s", (_name, before, after, hunks) => {
  const diff = shown(before, after);
  expect(diff.match(/^@@/gm)).toHaveLength(hunks);
  expect(git(["apply"], diff).stderr.replace(/.*whitespace.*\n|c\r?\n/g, "")).toBe("");
  expect(readFileSync(inTempDir("old"), "utf8")).toBe(after);
});

test.each([
  ["in a line", "", `url: https://host/${TOKEN}\ntag: 2\n`, TOKEN, "+url: *****\n+tag: 2\n"],
  [
    "as wrapped base64",
    "",
    `a: |\n${wrapped(`x=${TOKEN}`)}b: 2\n`,
    TOKEN,
    "+a: |\n+  *****\n+  *****\n+b: 2\n",
  ],
  ["that is folded", "", "a: correct horse\n  battery\n", "correct horse battery", "+a: *****\n+  *****\n"],
  ["that is folded in quotes", "", 'a: "one two\\\n  \\ three"\n', "one two three", "+a: *****\n+  *****\n"],
  ["that has replaced another", "a: stale\n", `a: ${TOKEN}\n`, TOKEN, "-a: *****\n+a: *****\n"],
  [
    "that begins above the lines that are shown",
    "k1\nk2\nk3\nk4\nk5\ntag: 1\n",
    "k1\nk2\nk3\nk4\nk5\ntag: 2\n",
    "k1\nk2\nk3\nk4\nk5",
    " *****\n *****\n *****\n-tag: 1\n+tag: 2\n",
  ],
  [
    "in a Secret, though no step has read it",
    "data:\n  a: b2xk\nkind: Secret\n---\ndata:\n  a: open\n",
    "",
    TOKEN,
    "-data:\n-  a: *****\n-kind: Secret\n----\n-data:\n-  a: open\n",
  ],
  ["in a Secret on one line", "", '{"kind":"Secret","stringData":{"a":"b"}}\n', TOKEN, "+*****\n"],
])("a secret %s is masked", (_name, before, after, secret, lines) => {
  expect(shown(before, after, secret).replace(/^[^]*@@\n/, "")).toBe(lines);
});
