import { expect, test } from "@jest/globals";
import type { TrafficTarget } from "@slipway/resources";
import { target } from "../testing/objects.ts";
import { foldWeights } from "./weights.ts";

const MOST = 2 ** 32 - 1;
const NO_LABEL =
  'TrafficTarget "ns/bare" needs a "shipper-release" label in order to select resources in the target clusters';
const DUPLICATE = 'multiple TrafficTargets for the same release "ns/a": [y x]';

test.each<[string, TrafficTarget[], object | string]>([
  [
    "folds by cluster, then by the release's label and not the object's name",
    [target("x", "a", ["c1", 9], ["c2", 5]), target("y", "b", ["c1", 1])],
    { c1: { a: 9, b: 1 }, c2: { a: 5 } },
  ],
  ["no TrafficTargets give an empty table", [], {}],
  ["one with no clusters adds nothing", [target("x", "a")], {}],
  ["a weight of 0 is recorded", [target("x", "a", ["c1", 0])], { c1: { a: 0 } }],
  [
    "a missing release label fails the whole fold",
    [target("x", "a", ["c1", 1]), target("bare", undefined)],
    NO_LABEL,
  ],
  ["the empty string is a release", [target("x", "", ["c1", 1])], { c1: { "": 1 } }],
  [
    "two for one release fail it, even on different clusters",
    [target("x", "a", ["c1", 1]), target("y", "a", ["c2", 1])],
    DUPLICATE,
  ],
  [
    "the first error is the one reported",
    [target("x", "a"), target("y", "a"), target("bare", undefined)],
    DUPLICATE,
  ],
  ["a repeated cluster has its weights added", [target("x", "a", ["c1", 2], ["c1", 3])], { c1: { a: 5 } }],
  ["a sum does not wrap at 32 bits", [target("x", "a", ["c1", MOST], ["c1", 2])], { c1: { a: MOST + 2 } }],
  [
    "a release can be named like a property of every object",
    [target("x", "constructor", ["c1", 1])],
    { c1: { constructor: 1 } },
  ],
])("%s", (_name, targets, expected) => {
  const fold = foldWeights(targets);
  expect(
    "error" in fold
      ? fold.error
      : Object.fromEntries(
          [...fold.weights].map(([cluster, releases]) => [cluster, Object.fromEntries(releases)]),
        ),
  ).toEqual(expected);
});
