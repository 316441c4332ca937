import { expect, test } from "@jest/globals";
import { selected } from "./command.ts";
import { commandForKind, stageIn } from "./hints.ts";

test.each([
  ["get freight", "slipway freight list"],
  ["list Freights", "slipway freight list"],
  ["get stages", "slipway pipeline"],
  ["get warehouse/app", "slipway pipeline"],
  ["list promotions", "slipway promotion list"],
  ["get promotion test.1", "slipway promotion get test.1"],
  ["promote stage/prod calm-otter", "slipway stage promote prod calm-otter"],
  ["promote freight calm-otter", "slipway stage promote STAGE FREIGHT"],
  ["promote web", undefined],
])("%s points to %s", (typed, meant) => {
  const [verb, ...words] = typed.split(" ");
  expect(commandForKind(verb, words)).toBe(meant);
});

test("a Rollout may still be called stage", () => {
  expect([["stage/prod"], ["stage", "prod"], ["stage"], ["rollout/stage"]].map(stageIn)).toEqual([
    "prod",
    "prod",
    undefined,
    undefined,
  ]);
});

test("a variable that is not set never means the newest Freight", () => {
  expect(selected(undefined, { tag: "1.0", commit: "c0ffee1" })).toBe("tag=1.0,commit=c0ffee1");
  expect(() => selected(undefined, { tag: "" })).toThrow("is empty");
  expect(() => selected("", {})).toThrow("is empty");
  expect(() => selected("calm-otter", { tag: "1.0" })).toThrow("not both");
});
