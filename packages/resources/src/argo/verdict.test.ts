import { expect, test } from "@jest/globals";
import { resultOfRun } from "./run-result.ts";

const cutShort = { phase: "Inconclusive", message: expect.stringContaining("was terminated") };

test.each([
  [{}, undefined, undefined],
  [{}, { phase: "Running" }, undefined],
  [{ terminate: true }, { phase: "Running" }, undefined],
  [{}, { phase: "Successful" }, { phase: "Successful" }],
  [{ terminate: false }, { phase: "Successful" }, { phase: "Successful" }],
  [{ terminate: true }, { phase: "Successful" }, cutShort],
  [{}, { phase: "Successful", message: "Run Terminated" }, cutShort],
  [{ terminate: true }, { phase: "Failed", message: "too slow" }, { phase: "Failed", message: "too slow" }],
])("a run with the spec %j and the status %j", (spec, status, verdict) => {
  expect(resultOfRun({ spec, status })).toEqual(verdict);
});
