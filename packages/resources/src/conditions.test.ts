import { expect, test } from "@jest/globals";
import { findCondition, replaceConditions, setCondition } from "./conditions.ts";

const THEN = "1970-01-01T00:00:01Z";
const NOW = "1970-01-01T00:01:00Z";
const now = 60_000;

const ready = { type: "Ready", status: "True", reason: "Up", message: "3 pods", observedGeneration: 1 };
const stored = { ...ready, lastUpdateTime: THEN, lastTransitionTime: THEN };
const paused = { type: "Paused", status: "False" };
const storedPaused = { ...paused, lastTransitionTime: THEN };

describe("setCondition", () => {
  test.each([
    ["nothing changes", {}, undefined, "kept"],
    ["the status changes", { status: "False" }, undefined, "transitioned"],
    ["the reason changes", { reason: "Scaled" }, undefined, "rewritten"],
    ["the message changes", { message: "4 pods" }, undefined, "rewritten"],
    ["the message is dropped", { message: undefined }, undefined, "rewritten"],
    ["the generation changes", { observedGeneration: 2 }, undefined, "rewritten"],
    ["only a reason counts, and the message changes", { message: "4 pods" }, "onNewReason", "kept"],
    ["only a reason counts, and it changes", { reason: "Scaled" }, "onNewReason", "rewritten"],
    ["only a reason counts, and the status changes", { status: "False" }, "onNewReason", "transitioned"],
    ["it is renewed", {}, "always", "rewritten"],
  ])("when %s", (_name, change, rewrite, result) => {
    const wanted = { ...ready, lastUpdateTime: NOW, ...change };
    const expected = {
      kept: stored,
      rewritten: { ...wanted, lastTransitionTime: THEN },
      transitioned: { ...wanted, lastTransitionTime: NOW },
    }[result];
    expect(setCondition([stored, storedPaused], wanted, now, { rewrite })).toEqual([expected, storedPaused]);
  });

  test.each([
    ["starts a list", undefined, []],
    ["puts a new type last", [stored], [stored]],
    ["dates a stored condition that has no time", [paused], []],
  ])("%s, and adds no other field", (_name, before, others) => {
    expect(setCondition(before, paused, now)).toStrictEqual([
      ...others,
      { ...paused, lastTransitionTime: NOW },
    ]);
  });
});

describe("replaceConditions", () => {
  test.each([
    ["changes nothing in a settled list", [ready, paused], [stored, storedPaused]],
    ["takes the wanted order", [paused, ready], [storedPaused, stored]],
    ["drops the other types", [paused], [storedPaused]],
    [
      "moves only the time of a changed status",
      [ready, { ...paused, status: "True" }],
      [stored, { ...paused, status: "True", lastTransitionTime: NOW }],
    ],
  ])("%s", (_name, wanted, expected) => {
    expect(replaceConditions([stored, storedPaused], wanted, now)).toStrictEqual(expected);
  });
});

test("findCondition finds by type", () => {
  expect(findCondition([stored, storedPaused], "Paused")).toBe(storedPaused);
  expect(findCondition(undefined, "Paused")).toBeUndefined();
});
