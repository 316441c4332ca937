import { expect, test } from "@jest/globals";
import { snapshot } from "../testing/snapshots.ts";
import { type Outcome, outcomeOf, type Snapshot } from "./snapshot.ts";

const healthy = { phase: "Healthy", stableRS: "new" };
const aborted = { phase: "Degraded", abort: true };

test.each<[string, Snapshot, Outcome | undefined]>([
  ["promoted", snapshot(healthy, ["new", "new"]), { is: "promoted" }],
  [
    "not by the status of the last release",
    snapshot({ ...healthy, observedGeneration: "1" }, ["new", "new"]),
    undefined,
  ],
  ["not while an old pod serves", snapshot(healthy, ["new", "old"]), undefined],
  [
    "rolled back on a measurement",
    snapshot(aborted, ["old", "old"], "Failed", { phase: "Failed" }),
    { is: "rolledBack", onMeasurement: true },
  ],
  [
    "rolled back on errors",
    snapshot(aborted, ["old", "old"], "Error", { phase: "Failed" }, { phase: "Error" }),
    { is: "rolledBack", onMeasurement: false },
  ],
  ["not while a new pod serves", snapshot(aborted, ["old", "new"], "Failed", { phase: "Failed" }), undefined],
  [
    "inconclusive",
    snapshot({ pauseConditions: [{ reason: "InconclusiveAnalysisRun" }] }, []),
    { is: "inconclusive" },
  ],
  [
    "not by an invalid spec, which passes when what it names has been seen",
    snapshot({ phase: "Degraded" }, []),
    undefined,
  ],
])("%s", (_name, observed, expected) => {
  expect(outcomeOf(observed)).toEqual(expected);
});
