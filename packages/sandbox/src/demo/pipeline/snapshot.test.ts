import { expect, test } from "@jest/globals";
import { outcomeOf } from "./snapshot.ts";

const pod = (version) => ({
  metadata: {},
  spec: { containers: [{ image: `checkout:${version}` }] },
  status: { conditions: [{ type: "Ready", status: "True" }] },
});
const run = (phase) => ({ status: { metricResults: [{ measurements: [{ phase, finishedAt: "then" }] }] } });
const passed = {
  promotion: { status: { phase: "Succeeded" } },
  verificationPhase: "Successful",
  runs: [run("Successful")],
  pods: [pod("2"), pod("2"), pod("2")],
};
const broken = (why) => ({ is: "broken", why: expect.stringContaining(why) });

test.each([
  ["is delivered once every Stage has verified it", {}, { is: "delivered" }],
  ["is on its way before its Promotion", { promotion: undefined, verificationPhase: undefined }, undefined],
  ["is on its way while it is measured", { verificationPhase: "Running" }, undefined],
  [
    "is stopped by a failed measurement",
    { verificationPhase: "Failed", runs: [run("Failed")] },
    { is: "stopped", stage: "prod" },
  ],
  ["is not stopped by an abort", { verificationPhase: "Failed" }, broken("no measurement")],
  ["is not verified without a run", { runs: [] }, broken("no measurement")],
  ["is not judged by errors", { verificationPhase: "Error", runs: [run("Error")] }, broken("ended Error")],
  ["is not verified on older pods", { pods: [pod("1"), pod("2"), pod("2")] }, broken("pods")],
  [
    "is broken by a Promotion that errs",
    { promotion: { status: { phase: "Errored", message: "no branch" } }, verificationPhase: undefined },
    broken("no branch"),
  ],
])("a release %s", (_name, change, expected) => {
  const stages = [
    { ...passed, stage: "test" },
    { ...passed, stage: "prod", ...change },
  ];
  expect(outcomeOf({ version: "2", stages })).toEqual(expected);
});
