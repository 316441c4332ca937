import { expect, test } from "@jest/globals";
import { KARGO } from "@slipway/resources";
import { ago, collection, stage } from "../model/testing/builders.ts";
import { judgeRelease } from "./release.ts";

const succeeded = { phase: "Succeeded", freight: { name: "new" }, finishedAt: ago(60) };
const verification = (phase, startedAgo = 30) => ({ id: "v", phase, startTime: ago(startedAgo) });
const after = (name, freightHistory, more = {}) => ({
  lastPromotion: { name, status: { phase: "Succeeded" } },
  health: { status: "Healthy" },
  freightHistory,
  ...more,
});
const passedBefore = collection("new", verification("Successful", 600));
const unhealthy = { health: { status: "Unhealthy", issues: ["web is Degraded"] } };

test.each([
  [
    "has not been recorded",
    after("earlier", [passedBefore], { currentPromotion: { name: "ship" } }),
    "Waiting",
  ],
  [
    "waits for health",
    after("ship", [collection("new"), passedBefore], { health: { status: "Progressing" } }),
    "Waiting",
  ],
  ["is being verified", after("ship", [collection("new", verification("Running"))]), "Waiting"],
  ["has passed", after("ship", [collection("new", verification("Successful"))]), "Verified"],
  ["has failed", after("ship", [collection("new", verification("Failed"))]), "Failed"],
  ["was inconclusive", after("ship", [collection("new", verification("Inconclusive"))]), "Failed"],
  [
    "passed when it was repeated",
    after("ship", [collection("new", verification("Successful"), verification("Failed"))]),
    "Verified",
  ],
  ["is unhealthy", after("ship", [collection("new")], unhealthy), "Failed"],
  [
    "has passed, and is unhealthy now",
    after("ship", [collection("new", verification("Successful"))], unhealthy),
    "Failed",
  ],
  [
    "has failed, and was rolled back",
    after("back", [
      collection("old", verification("Successful", 5)),
      collection("new", verification("Failed")),
    ]),
    "Failed",
  ],
  [
    "has passed, and was followed",
    after("next", [collection("newer"), collection("new", verification("Successful"))], unhealthy),
    "Verified",
  ],
  [
    "was followed too soon",
    after("next", [collection("newer"), collection("new"), passedBefore]),
    "Replaced",
  ],
  [
    "was followed by a Promotion that failed",
    after("next", [collection("new")], { lastPromotion: { name: "next", status: { phase: "Failed" } } }),
    "Replaced",
  ],
])("a release that %s", (_name, status, verdict) => {
  expect(judgeRelease("ship", succeeded, stage({ status })).verdict).toBe(verdict);
});

test("a release waits for its Promotion, fails with it, and waits again for a verification that is asked for", () => {
  const status = after("ship", [collection("new", verification("Failed"))]);
  const asked = stage({ status, metadata: { annotations: { [KARGO.reverify]: "v" } } });
  expect([
    judgeRelease("ship", undefined, asked),
    judgeRelease("ship", { phase: "Errored", message: "no access" }, asked),
    judgeRelease("ship", succeeded, asked),
  ]).toMatchObject([
    { verdict: "Waiting" },
    { verdict: "Failed", message: "the Promotion ended Errored: no access" },
    { verdict: "Waiting" },
  ]);
});
