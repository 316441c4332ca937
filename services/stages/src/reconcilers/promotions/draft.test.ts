import { expect, test } from "@jest/globals";
import { KARGO } from "@slipway/resources";
import { collection, NOW, stage } from "../../model/testing/builders.ts";
import { draftRollback } from "./draft.ts";

test.each([
  [true, "Warehouse/app"],
  [false, undefined],
])("with auto-promotion %s, a rollback is created with the hold %s", (autoPromotionEnabled, hold) => {
  const status = { autoPromotionEnabled, freightHistory: [collection("bad"), collection("good")] };
  const { metadata } = draftRollback(stage({ status }), "good", "undone", NOW);
  expect(metadata.annotations[KARGO.autoPromotionHold]).toBe(hold);
});
