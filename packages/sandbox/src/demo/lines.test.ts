import { expect, test } from "@jest/globals";
import { snapshot } from "../testing/snapshots.ts";
import type { Snapshot } from "./snapshot.ts";
import { linesOf } from "./lines.ts";

const told = (observed: Snapshot) => linesOf(observed).map(({ topic, text }) => `${topic}: ${text}`);

test("tells the step and the pods", () => {
  expect(told(snapshot({}, ["old", "new", "old"]))).toEqual([
    "step 1/1: give the new version 50% of the pods",
    "pods: ● new   ●● old",
  ]);
});

test("tells each measurement before the abort that they caused", () => {
  const measurements = [
    { phase: "Inconclusive", value: "[]" },
    { phase: "Inconclusive", value: "[NaN]" },
    { phase: "Error", message: "refused" },
    { phase: "Failed", value: "[0.7000000001]" },
    { phase: "Running", finishedAt: undefined },
  ];
  expect(told(snapshot({ abort: true, message: "too many errors" }, [], "Failed", ...measurements))).toEqual([
    "measured: ok: no requests seen yet",
    "measured: ok: no requests seen yet",
    "measured: ok: Error, refused",
    "measured: ok 70.0%: Failed",
    "aborted: too many errors",
  ]);
});
