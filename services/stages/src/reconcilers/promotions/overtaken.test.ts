import { expect, test } from "@jest/globals";
import { ago, collection, freight, NOW, promotion, stage } from "../../model/testing/builders.ts";
import { AUTOMATIC, ROLLBACK_OF } from "./draft.ts";
import { isOvertaken } from "./overtaken.ts";

const arriving = (annotations, name = "late") => promotion(name, "a", "", { metadata: { annotations } });
const [automatic, rollback] = [arriving({ [AUTOMATIC]: "true" }), arriving({ [ROLLBACK_OF]: "bad" })];
const afterBad = { status: { lastPromotion: { name: "bad" } } };

test.each([
  ["one that is still due", automatic, {}, false],
  ["one whose twin is younger", automatic, { others: [arriving({}, "later")] }, false],
  ["one beside another origin's", automatic, { others: [promotion("early", "z", "")] }, false],
  ["one whose twin is older", automatic, { others: [arriving({}, "early")] }, true],
  ["one whose twin is running", automatic, { others: [promotion("twin", "a", "Running")] }, true],
  ["one whose twin has failed", automatic, { others: [promotion("twin", "a", "Failed")] }, true],
  ["one whose Freight has arrived", automatic, { status: { freightHistory: [collection("a")] } }, true],
  [
    "one whose twin has succeeded, and is not yet recorded",
    automatic,
    { others: [promotion("twin", "a", "Succeeded")], status: { currentPromotion: { name: "twin" } } },
    true,
  ],
  ["one with newer Freight", automatic, { newer: [freight("b", {}, { discoveredAt: ago(1) })] }, true],
  ["a rollback of the last Promotion", rollback, afterBad, false],
  ["a rollback behind a fix", rollback, { ...afterBad, others: [promotion("fix", "b", "Pending")] }, true],
  ["a rollback after a fix", rollback, { status: { lastPromotion: { name: "fix" } } }, true],
  [
    "a rollback whose twin is admitted",
    rollback,
    {
      ...afterBad,
      others: [promotion("twin", "a", "Pending", { metadata: { annotations: { [ROLLBACK_OF]: "bad" } } })],
    },
    true,
  ],
])("%s", (_name, own, { others = [], newer = [], status = {} }, expected) => {
  const observed = {
    stage: stage({ status }),
    promotions: [own, ...others],
    freight: [freight("a"), ...newer],
    autoPromotion: true,
  };
  expect(isOvertaken(own, observed, NOW)).toBe(expected);
});
