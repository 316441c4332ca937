import { expect, test } from "@jest/globals";
import { planCopy } from "./plan-copy.ts";

const signer = { name: "Slipway", email: "slipway@example.com" };
const ours = { ...signer, date: "2026-01-01T00:00:00Z" };
const ann = { name: "Ann", email: "ann@example.com", date: "2025-01-01T00:00:00Z" };
const commit = { tree: "t", parents: ["p"], author: ours, committer: ours, message: "M\n", isTrusted: true };
const copy = { tree: "t", parents: ["p"], message: "M\n" };

test.each([
  ["a trusted commit is left for GitHub to attribute", {}, copy],
  [
    "another author is credited",
    { author: ann },
    { ...copy, message: "M\n\nCo-authored-by: Ann <ann@example.com>\n" },
  ],
  ["a merge keeps its parents' order", { parents: ["copied", "p"] }, { ...copy, parents: ["copy", "p"] }],
  ["a root stays one", { parents: [] }, { ...copy, parents: [] }],
  ["an untrusted commit stays as it is", { isTrusted: false }, undefined],
  [
    "an untrusted commit on a copied one keeps its people",
    { isTrusted: false, author: ann, parents: ["copied"] },
    { ...copy, parents: ["copy"], author: ann, committer: ours },
  ],
])("%s", (_name, change, expected) => {
  expect(planCopy({ ...commit, ...change }, new Map([["copied", "copy"]]), signer)).toEqual(expected);
});
