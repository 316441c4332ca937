import { expect, test } from "@jest/globals";
import { failed, RESET } from "../transitions/conditions.ts";
import { whyService } from "./why.ts";

test.each([
  ["Idle", RESET, { state: "Settled", message: "is idle", remedies: [] }],
  [
    "Prep",
    failed([], "Prep", "the seed is version 2.0.0"),
    {
      state: "Stuck",
      message: "failed in Prep: the seed is version 2.0.0",
      remedies: [{ command: "slipway ibu stage Idle" }],
    },
  ],
])("an upgrade in %s", async (stage, conditions, expected) => {
  const upgrade = {
    metadata: { name: "upgrade", generation: 1 },
    spec: { stage },
    status: { observedGeneration: 1, conditions, validNextStages: ["Idle"] },
  };
  const client = { get: async () => upgrade, list: async () => [] };
  const { explain } = whyService({ client, namespace: "slipway", whyInactive: () => undefined });
  const { findings } = await explain({ subject: { kind: "ImageBasedUpgrade", name: "upgrade" } });
  expect(findings).toMatchObject([expected]);
});
