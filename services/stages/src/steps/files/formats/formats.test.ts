import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { parse } from "yaml";
import { Secrets } from "../../../expressions/secrets.ts";
import { updateJson } from "./json-update.ts";
import { readJson } from "./json.ts";
import { mergeLayers, readLayer } from "./yaml-merge.ts";
import { updateYaml } from "./yaml-update.ts";
import { updateValues } from "./yaml-value.ts";
import { readYaml } from "./yaml.ts";

describe("updating YAML", () => {
  test.each([
    [
      "comments and spacing",
      "# top\na:   old   # why\n\n\nb: 1.10",
      "a",
      "# top\na:   new   # why\n\n\nb: 1.10",
    ],
    ["the quotes of JSON", '{"a": "old"}\n', "a", '{"a": "new"}\n'],
    ["CRLF", "a:\r\n    b: old\r\nc: 1\r\n", "a.b", "a:\r\n    b: new\r\nc: 1\r\n"],
    ["a quoted line at the margin", 'b:\n  q: "x\ny"\na: old\n', "a", 'b:\n  q: "x\ny"\na: new\n'],
    ["brackets at the margin", "a:\n  b: [\nx,\nold\n]\n", "a.b.1", "a:\n  b: [\nx,\nnew\n]\n"],
    ["a second document's BOM", "b: 1\n---\n\uFEFFa: old\n", "a", "b: 1\n---\n\uFEFFa: new\n"],
    ["lone CRs", "a: old\rc: 1\r", "a", "a: new\rc: 1\r"],
    ["an anchor", "a: &x old\nb: *x\n", "a", "a: &x new\nb: *x\n"],
    ["the anchor of a replaced alias", "a: &x old\nb: *x\n", "b", "a: &x old\nb: new\n"],
    ["a tag", "a: !!str 1\n", "a", "a: !!str new\n"],
    ["other documents", "---\nb: 1\n---\na: old\n---\na: 2\n", "a", "---\nb: 1\n---\na: new\n---\na: 2\n"],
    ["a list", "a:\n- x\n- b: old\n", "a.1.b", "a:\n- x\n- b: new\n"],
    ["flow style", "a: {b: [x,old], c: 1}", "a.b.1", "a: {b: [x,new], c: 1}"],
    ["a dotted key", "a.io/b: old\n", "a\\.io/b", "a.io/b: new\n"],
    ["a numeric key", "010: old\n", "010", "010: new\n"],
    ["what follows an empty value", "a:\nb: 1\n", "a", "a: new\nb: 1\n"],
    ["an empty value's comment", "a: # why\nb: 1\n", "a", "a: new # why\nb: 1\n"],
    ["what surrounds a block", "a: |- # why\n  x\n  y\n\nb: 1\n", "a", "a: new # why\n\nb: 1\n"],
    ["repeated keys elsewhere", "b: 1\nb: 2\na: old", "a", "b: 1\nb: 2\na: new"],
  ])("keeps %s", (_name, text, key, expected) => {
    expect(updateYaml(text, [{ key, value: "new" }])).toBe(expected);
  });

  const lookalikes =
    "1234567 1.10 12e3456 yes No on y 0777 0o7 0X1F 1_000 1_e3 12:30 2024-01-02 ~ null .inf << *a";
  test.each([...lookalikes.split(" "), "", "a: b", "a #b", "x\ny: 1"])("quotes %j", (value) => {
    expect(updateYaml("a: old\n", [{ key: "a", value }])).toBe(`a: ${JSON.stringify(value)}\n`);
  });

  test.each([
    ["1.27.0", "1.27.0"],
    ["ghcr.io/a/b:v1", "ghcr.io/a/b:v1"],
    [3, "3"],
    [true, "true"],
    ["a\u2028b", '"a\\u2028b"'],
  ])("writes %j as %s", (value, expected) => {
    expect(updateYaml("a: old", [{ key: "a", value }])).toBe(`a: ${expected}`);
  });

  test("any string is read back, and its neighbour is unharmed", () => {
    const text = fc.constantFrom("a: x\nb: 1", "a: 'x'\nb: 1", "{a: x, b: 1}", "a: >\n x\nb: 1", "a:\nb: 1");
    const value = fc.string({
      unit: fc.constantFrom(..."ae01._-:#'\"\\,[{&*!|>%@? \t\n\u0085é".split("")),
      maxLength: 5,
    });
    fc.assert(
      fc.property(text, value, fc.constantFrom("1.1", "1.2"), (before, a, version) => {
        expect(parse(updateYaml(before, [{ key: "a", value: a }]), { version })).toEqual({ a, b: 1 });
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test.each([
    ["a: 1", "b", "no key b"],
    ["a: [1]", "a.1", "no key a.1"],
    ["a: {b: 1}", "a", "not a scalar"],
    ["a: &x {b: 1}\nc: *x", "c.b", "behind the alias *x"],
    ["a: 1\na: 2", "a", "twice"],
    ["a: !!int 1", "a", "does not suit its tag"],
    ["a: 1\n b: [", "a", "at line"],
  ])("refuses %j at %s", (text, key, why) => {
    expect(() => updateYaml(text, [{ key, value: "new" }])).toThrow(why);
  });
});

describe("a value of yaml-update that looks like YAML", () => {
  const updated = (text, key, value) => updateValues(text, [{ key, value }]);

  test.each([
    ["1.10 # the tag", '"1.10" # the tag'],
    ["0123456  # main", '"0123456"  # main'],
    ["no # Norway", '"no" # Norway'],
    ["3 # replicas", "3 # replicas"],
    ["https://a.test/?b # c", "https://a.test/?b # c"],
    ["'a b' # c", "'a b' # c"],
    ["~ # unset", "~ # unset"],
  ])("%j is written as %j", (value, expected) => {
    expect(updated("a: old # was\n", "a", value).text).toBe(`a: ${expected}\n`);
  });

  test.each(["Fix bug # 12", "!!binary x", "!!merge <<", "{<<: x}", "[why?]", "{&y k: 1}", "&y # z", "*x"])(
    "%j stays text",
    (value) => {
      expect(updated("a: &x\n  b: old\n", "a.b", value).text).toBe(`a: &x\n  b: ${JSON.stringify(value)}\n`);
    },
  );

  test.each([
    ["{a: 'old'}", "it's-hidden"],
    ["a: old", "é\u007f\u00a0hidden"],
    ["a: old", '["é\u00a0\u{f0000}hidden"]'],
  ])("in %j, the secret %j is masked in the commit message", (text, value) => {
    expect(new Secrets([value]).mask(updated(text, "a", value).details[0])).toMatch(/^a: ['"]\*{5}['"]$/);
  });
});

describe("updating JSON", () => {
  test.each([
    [
      '{\r\n\t"n": 12345678901234567890,\r\n\t"a" : 1.10\r\n}',
      "a",
      '{\r\n\t"n": 12345678901234567890,\r\n\t"a" : "1"\r\n}',
    ],
    ['{"é😀": 0, "a": [0, {"b.c": 0}]} // why\n', "a.1.b\\.c", '{"é😀": 0, "a": [0, {"b.c": "1"}]} // why\n'],
    ['{\n\t"a": 0\n}\n', "b.c", '{\n\t"a": 0,\n\t"b": {"c":"1"}\n}\n'],
    ['{"a":[0]}', "a.-1", '{"a":[0,"1"]}'],
    ['{"a":null}', "a.0", '{"a":["1"]}'],
    ["{}", "__proto__.a", '{"__proto__":{"a":"1"}}'],
  ])("%j at %s", (text, key, expected) => {
    expect(updateJson(text, [{ key, value: "1" }])).toBe(expected);
  });

  test.each([
    ['{"a":1}', "a.b", "through a scalar"],
    ['{"a":[]}', "a.3", "no item 3"],
    ['{"a":1,"a":2}', "a", "twice"],
    ['{"a":', "a", "not valid JSON"],
  ])("refuses %j at %s", (text, key, why) => {
    expect(() => updateJson(text, [{ key, value: 1 }])).toThrow(why);
  });
});

test("reading loses no digits, and follows merge keys", () => {
  const big = "12345678901234567890";
  expect(readJson(`{"a": [${big}, 1.5, null]}`)).toEqual({ a: [big, 1.5, null] });
  expect(readYaml(`a: &x {n: ${big}}\nb: {<<: *x, mode: 0644, 1.10: 12e3456, day: 2024-01-02}`).b).toEqual({
    n: big,
    mode: 0o644,
    "1.10": "12e3456",
    day: "2024-01-02",
  });
});

describe("merging YAML", () => {
  test.each([
    [
      "mappings merge and lists replace",
      ["a:\n  b: 1\n  c: [1]", "a:\n  c: [2]\n  d: 3"],
      "a:\n  b: 1\n  c: [2]\n  d: 3\n",
    ],
    ["a null removes", ["a: 1\nb: 2", "a: ~\nc:"], "b: 2\n"],
    [
      "scalars keep their spelling",
      ["a: 1.10 # why\nb: 'yes'", "", "c: 0777\nd: yes\ne: ''"],
      "a: 1.10 # why\nb: 'yes'\nc: 0777\nd: yes\ne: ''\n",
    ],
    ["an alias keeps its value", ["a: &x {k: 1}\nb: *x", "a: {k: 2}"], "a: {k: 2}\nb: {k: 1}\n"],
    [
      "inherited keys merge too",
      ["a: &x {k: {p: 1}}\nb: {<<: *x}", "a: ~\nb: {k: {q: 2}}"],
      "b: {k: {p: 1, q: 2}}\n",
    ],
    [
      "blanks and blocks keep their meaning between brackets",
      ["a: [x]", "a:\n-\n- b:\n- why?\n- |\n  c\n  d\n"],
      `a: [null, {b: null}, 'why?', "c\\nd\\n"]\n`,
    ],
    ["a tag says what is null", ["a: 1", "a: !!null ''\nb: !!str null"], "b: !!str null\n"],
    ["control characters stay escaped", ['a: "\\x85\\x7f"', "b: 1"], 'a: "\\u0085\\u007f"\nb: 1\n'],
    ["nothing gives nothing", ["# empty"], ""],
  ])("%s", (_name, texts, expected) => {
    expect(mergeLayers(texts.flatMap((text) => readLayer(text) ?? []))).toBe(expected);
  });

  test.each([
    ["a: 1\n---\nb: 1", "several documents"],
    ["a", "neither a mapping nor a list"],
    ["a: {b: 1, 'b': 2}", "the key b twice"],
    ["a:\u00A01\nb: 2", "no-break space"],
    ["a: &x [*x]", "circular"],
    ["a: {<<: defaults}", "<< is not a mapping"],
  ])("refuses %j", (text, why) => {
    expect(() => readLayer(text)).toThrow(why);
  });
});

describe("many updates at once give what they would one after another", () => {
  const outcome = (update) => {
    try {
      return update();
    } catch (error) {
      return error.message;
    }
  };
  const updatesOf = (keys, values) =>
    fc.array(fc.record({ key: keys, value: fc.constantFrom(...values) }), { maxLength: 6 });

  test("in YAML", () => {
    const text = "a: 1 # one\nb:\nc: [x, 'y']\nd: |\n  text\n\n---\ne: {f: 1}\n";
    const keys = fc.constantFrom("a", "b", "c.0", "c.1", "d", "e.f", "g");
    const property = fc.property(updatesOf(keys, ["new", "two words"]), (updates) => {
      expect(outcome(() => updateYaml(text, updates))).toBe(
        outcome(() => updates.reduce((edited, update) => updateYaml(edited, [update]), text)),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test("in JSON", () => {
    const text = '{\n  "a": [1, {"b": null}], // note\n  "b": {}\n}\n';
    const parts = fc.array(fc.constantFrom("a", "b", "c", "0", "1", "-1"), { minLength: 1, maxLength: 3 });
    const keys = parts.map((each) => each.join("."));
    const property = fc.property(updatesOf(keys, [1, null, [], { a: { b: 2 } }]), (updates) => {
      expect(outcome(() => updateJson(text, updates))).toBe(
        outcome(() => updates.reduce((edited, update) => updateJson(edited, [update]), text)),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

test("a YAML update can go inside what an earlier one has written", () => {
  const updates = [
    { key: "a", value: { b: 1 } },
    { key: "a.b", value: 2 },
  ];
  expect(updateYaml("a:\n---\na: { b: 0 }\n", updates)).toBe('a: {"b":2}\n---\na: { b: 0 }\n');
});
