import { expect, test } from "@jest/globals";
import { ago, collection, freight, promotion, stage } from "../model/testing/builders.ts";
import { chooseRelease } from "./choose-release.ts";

const built = (name, secondsAgo, ...tags) =>
  freight(name, {}, { discoveredAt: ago(secondsAgo), images: tags.map((tag) => ({ tag })) });
const all = [built("one", 30, "1", "main"), built("two", 20, "2", "main"), built("three", 10, "3", "main")];
const lastPromotion = { name: "b", status: { phase: "Succeeded", finishedAt: ago(10) } };
const holdingTwo = stage({ status: { lastPromotion, freightHistory: [collection("two")] } });

const older = promotion("a", "one", "Succeeded", { status: { finishedAt: ago(20) } });
const last = promotion("b", "two", "Succeeded");
const neverRan = (phase) =>
  promotion("c", "three", phase, { status: { startedAt: undefined, finishedAt: ago(5) } });

test.each([
  ["the last that ran", "", [older, last], { name: "b" }],
  ["the last in the queue", "", [last, promotion("c", "three", "Pending")], { name: "c" }],
  ["one that was refused since", "", [last, neverRan("Errored")], { name: "c" }],
  ["not one that was aborted before its turn", "", [last, neverRan("Aborted")], { name: "b" }],
  ["the Stage's copy of one that is deleted", "", [older], lastPromotion],
  ["one that was refused after that", "", [older, neverRan("Errored")], { name: "c" }],
  ["that of the Freight with the tag", "tag=1", [older, last], { name: "a" }],
  ["not that of older Freight with the same tag", "tag=main", [older, last], { verdict: "Waiting" }],
  ["none for a tag that is not discovered yet", "tag=4", [older, last], { verdict: "Waiting" }],
  ["none for Freight that was skipped", "tag=1", [last], { verdict: "Replaced" }],
  [
    "the Stage's copy for Freight that it has",
    "tag=2",
    [],
    { name: "b", status: { freight: { name: "two" } } },
  ],
])("the release is %s", (_name, asked, promotions, chosen) => {
  expect(chooseRelease(holdingTwo, promotions, asked, all)).toMatchObject(chosen);
});
