// Each expected value is what kubectl 1.34 makes of the text.
import { expect, test } from "@jest/globals";
import { kubectlRefusal, parseDocuments, readValues, repeatedKeys } from "./index.ts";

test.each([
  ["a quoted line as deep as its key", 's:\n  q: "a\n  b"\n  r: 1', [{ s: { q: "a b", r: 1 } }]],
  ["a quoted line at the margin", "s:\n- q: 'a\nb\n\n# c'\n  r: 1", [{ s: [{ q: "a b\n# c", r: 1 }] }]],
  ["the same with CRLF", 's:\r\n  q: "a\r\n  b"\r\n  r: |\r\n   a\r\n', [{ s: { q: "a b", r: "a\n" } }]],
  [
    "brackets at the margin",
    "s:\n  q: [\na,\nb\nc\n]\n  r: |\n   a\n",
    [{ s: { q: ["a", "b c"], r: "a\n" } }],
  ],
  ["a BOM on a second document", "a: |\n x\n---\n\uFEFFb: 1\nc: 2", [{ a: "x\n" }, { b: 1, c: 2 }]],
  ["a BOM before a comment", "a: 1\n---\n\uFEFF# c\nb: 1", [{ a: 1 }, { b: 1 }]],
  ["a BOM as a value", "a: \uFEFF\nb: 1", [{ a: "\uFEFF", b: 1 }]],
  ["UTF-16", Buffer.from("\uFEFFa: é", "utf16le"), [{ a: "é" }]],
  ["a dash in brackets", "a: [-, cat, -]", [{ a: ["-", "cat", "-"] }]],
  ["comments with no space", 'a: "x"#c\n---#c\nb: [1]#c', [{ a: "x" }, { b: [1] }]],
  ["empty documents, and an end marker", "---\n---\n# c\n---\na: 1\n...\n", [{ a: 1 }]],
  ["a key given twice", "a: {b: 1}\na: {c: 2}", [{ a: { c: 2 } }]],
  [
    "old booleans",
    "a: [y, No, oN, !!bool yes, 'on']\noff: 1",
    [{ a: [true, false, "oN", true, "on"], false: 1 }],
  ],
  ["numbers", "a: [0644, 089, 0X1f, 0b11, 1_000, 1_0.5, 1e3]", [{ a: [420, 89, 31, 3, 1000, 10.5, 1000] }]],
  [
    "what only looks like one",
    "a: [1:30, ., 1e999, 2001-01-01]",
    [{ a: ["1:30", ".", "1e999", "2001-01-01"] }],
  ],
  ["binary data", "a: !!binary aGk=", [{ a: "hi" }]],
  [
    "a merge, which wins over the keys before it",
    "a: &a {b: 1, c: 1}\nd: {b: 2, <<: [*a, {b: 4}], c: 3}",
    [{ a: { b: 1, c: 1 }, d: { b: 1, c: 3 } }],
  ],
])("reads %s", (_name, text, expected) => {
  expect(readValues(text)).toEqual(expected);
  expect(typeof text === "string" ? kubectlRefusal(text) : undefined).toBeUndefined();
});

test.each([
  ['a: "hunter2\n---\nb"', /^line 1 is not valid YAML/],
  ["a:\n\tb: hunter2", /^line 2 is not valid YAML$/],
  ['a: "x\ny"\n---\n\uFEFFb: c: hunter2', /^line 4 is not valid YAML/],
  ['a: 1\nb: "hunter2\nc: 1\nd: "e"', /^line 2 /],
  ["a: 1\nb: [hunter2\nc:\n  - d: [1]\ne: 1", /^line 2 /],
  ["a: {{ hunter2 }}", /template .* not rendered/],
  ["a: &a [*a]", /alias/],
  ["a: *hunter2", /alias/],
])("refuses %j, and does not quote it", (text, message) => {
  expect(() => readValues(text)).toThrow(message);
  expect(() => readValues(text)).not.toThrow(/hunter2/);
});

test.each([
  ["a:\n  b: 1\n\t\n  c: 2", "\t"],
  ["a:\n-\tb", "\t"],
  ["a: [http://b/?c]", "http"],
  ['a: "\u0001"', "\u0001"],
  ["a: 1\n\uFEFF---\nb: 1", "\uFEFF"],
])("knows where kubectl stops in %j", (text, at) => {
  expect(kubectlRefusal(text)?.offset).toBe(text.indexOf(at));
});

test("positions are those of the text as it was given", () => {
  const text = 'a: "x\r\ny"\r\n---\r\n\uFEFFb: [\r\n1]\r\nb: last';
  const { documents, positionAt } = parseDocuments(text);
  const [start] = repeatedKeys(documents[1])[0].range;
  expect([text.slice(start), positionAt(start)]).toEqual(["b: last", { line: 6, col: 1 }]);
});
