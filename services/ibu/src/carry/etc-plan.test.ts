import { dirname } from "node:path";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { localChanges, planEtc } from "./etc-plan.ts";

const FOLDER = "/";

/** From `{ "a/b": "text" }`, with the folders that it needs. */
function tree(files) {
  const entries = new Map();
  for (const [name, content] of Object.entries(files)) {
    for (let folder = dirname(name); folder !== "."; folder = dirname(folder)) entries.set(folder, FOLDER);
    entries.set(name, content);
  }
  const isReachable = (name) =>
    dirname(name) === "." || (entries.get(dirname(name)) === FOLDER && isReachable(dirname(name)));
  return new Map(
    [...entries.keys()]
      .filter(isReachable)
      .sort((a, b) => (a < b ? -1 : 1))
      .map((name) => [
        `/etc/${name}`,
        { isFolder: entries.get(name) === FOLDER, content: entries.get(name) },
      ]),
  );
}

/** Does what `rm` and `tar` would, and fails where they would fail or write through a link. */
function merge({ base, local, shipped, target = shipped, mergedBefore = [], pinned = [], excluded = [] }) {
  const changes = localChanges(base, local, { pinned, excluded });
  const plan = planEtc({ changes, mergedBefore, local, shipped, target });
  const result = new Map(target);
  for (const path of plan.remove)
    for (const each of result.keys()) if (`${each}/`.startsWith(`${path}/`)) result.delete(each);
  for (const { path, from } of plan.copy) {
    const entry = { local, shipped }[from].get(path);
    expect(dirname(path) === "/etc" || result.get(dirname(path))?.isFolder).toBe(true);
    expect(result.get(path)?.isFolder ?? entry.isFolder).toBe(entry.isFolder);
    result.set(path, entry);
  }
  return { result, plan, merged: [...new Set([...mergedBefore, ...plan.touched])] };
}

test.each([
  ["an unchanged file follows the new version", { a: "1" }, { a: "1" }, { a: "2" }, { a: "2" }],
  ["an unchanged file goes when the new version drops it", { a: "1" }, { a: "1" }, {}, {}],
  ["an edit wins", { a: "1" }, { a: "mine" }, { a: "2" }, { a: "mine" }],
  ["an edit outlives its default", { a: "1" }, { a: "mine" }, {}, { a: "mine" }],
  ["a removal wins", { a: "1" }, {}, { a: "2" }, {}],
  ["a removed folder goes whole", { "d/a": "1" }, {}, { "d/a": "1", "d/b": "2" }, {}],
  ["both add to a folder", {}, { "d/a": "mine" }, { "d/b": "2" }, { "d/a": "mine", "d/b": "2" }],
  [
    "an added file brings its dropped folder",
    { "d/a": "1" },
    { "d/a": "1", "d/b": "mine" },
    {},
    { "d/b": "mine" },
  ],
  [
    "nothing is written through a new link",
    { d: FOLDER },
    { "d/a": "mine" },
    { d: "link" },
    { "d/a": "mine" },
  ],
  ["a folder that became a link stays one", { "d/a": "1" }, { d: "link" }, { "d/a": "2" }, { d: "link" }],
])("%s", (_name, base, local, shipped, expected) => {
  expect(merge({ base: tree(base), local: tree(local), shipped: tree(shipped) }).result).toEqual(
    tree(expected),
  );
});

test("a pinned file comes along unchanged", () => {
  const [old, shipped] = [tree({ hostname: "edge", motd: "1" }), tree({ hostname: "localhost", motd: "2" })];
  const { result } = merge({ base: old, local: old, shipped, pinned: ["/etc/hostname"] });
  expect(result).toEqual(tree({ hostname: "edge", motd: "2" }));
});

test("a removed folder stays for an excluded path in it", () => {
  const old = tree({ "d/wants/disabled": "1", "d/other/a": "1" });
  const { result } = merge({ base: old, local: tree({}), shipped: old, excluded: ["/etc/d/wants/ours"] });
  expect(result).toEqual(tree({ "d/wants": FOLDER }));
});

test("a file that a hook wrote to the target stays", () => {
  const trees = { base: tree({}), local: tree({ "d/a": "mine" }), shipped: tree({}) };
  expect(merge({ ...trees, target: tree({ "d/hook": "h" }) }).result).toEqual(
    tree({ "d/a": "mine", "d/hook": "h" }),
  );
});

const names = ["a", "a-b", "b", "a/a", "a/b", "b/a", "a/a/a", "a/a/b"];
const trees = fc.dictionary(fc.constantFrom(...names), fc.constantFrom("1", "2", FOLDER)).map(tree);

test("every local change arrives, whatever an earlier merge left, and a repeat does nothing", () => {
  const property = fc.property(trees, trees, trees, trees, (base, earlier, local, shipped) => {
    const first = merge({ base, local: earlier, shipped });
    const second = merge({ base, local, shipped, target: first.result, mergedBefore: first.merged });
    expect(second.result).toEqual(merge({ base, local, shipped }).result);
    for (const { path } of localChanges(base, local, { pinned: [], excluded: [] }))
      expect(second.result.get(path)).toEqual(local.get(path));

    const { plan } = merge({ base, local, shipped, target: second.result, mergedBefore: second.merged });
    expect([plan.remove, plan.copy]).toEqual([[], []]);
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});
