import { expect, test } from "@jest/globals";
import { explainExperiment } from "./why.ts";

test.each([
  ["Running", "Moving", "is running"],
  ["Inconclusive", "Waiting", "ended Inconclusive"],
  ["Failed", "Stuck", "ended Failed"],
])("an Experiment that is %s leads to its runs", async (phase, state, message) => {
  const experiment = {
    metadata: { namespace: "shop", name: "trial", uid: "1" },
    spec: {},
    status: { phase, analysisRuns: [{ name: "check", analysisRun: "trial-check" }] },
  };
  expect(await explainExperiment(experiment, { list: async () => [] })).toEqual({
    state,
    message,
    next: [{ kind: "AnalysisRun", namespace: "shop", name: "trial-check" }],
  });
});
