import { expect, test } from "@jest/globals";
import { failed, RESET } from "../transitions/conditions.ts";
import { whyService } from "./why.ts";

const OUTCOME = {
  result: "RolledBackAutomatically",
  from: "2.0.0",
  to: "3.0.0",
  startedAt: "",
  endedAt: "2026-01-01T00:00:00Z",
  cause: "no GPU",
};

test.each([
  ["Idle", RESET, { state: "Settled", message: "is idle", remedies: [] }],
  [
    "Idle",
    RESET,
    {
      state: "Settled",
      message: "is idle; the last upgrade from 2.0.0 to 3.0.0 was rolled back automatically",
    },
    { annotations: { "slipway/last-upgrade": JSON.stringify(OUTCOME) } },
  ],
  [
    "Idle",
    RESET,
    {
      state: "Waiting",
      message: "is idle; the node keeps data in /kept/a until somebody releases it",
      remedies: [{ command: "slipway ibu release a", effect: "delete /kept/a for good" }],
    },
    { kept: [{ name: "a", path: "/kept/a" }] },
  ],
  [
    "Prep",
    failed([], "Prep", "the seed is version 2.0.0"),
    {
      state: "Stuck",
      message: "failed in Prep: the seed is version 2.0.0",
      remedies: [{ command: "slipway ibu stage Idle" }],
    },
  ],
])("an upgrade in %s (%#)", async (stage, conditions, expected, { annotations, kept = [] } = {}) => {
  const upgrade = {
    metadata: { name: "upgrade", generation: 1, annotations },
    spec: { stage },
    status: { observedGeneration: 1, conditions, validNextStages: ["Idle"] },
  };
  const client = { get: async () => upgrade, list: async () => [] };
  const { explain } = whyService({
    client,
    namespace: "slipway",
    whyInactive: () => undefined,
    keptData: async () => kept,
  });
  const { findings } = await explain({ subject: { kind: "ImageBasedUpgrade", name: "upgrade" } });
  expect(findings).toMatchObject([expected]);
});
