// Histories that Slipway leaves a Stage with, for the tests that give it to Kargo or to its stand-ins.
import { expect } from "@jest/globals";
import { KARGO, Promotion, Stage } from "@slipway/resources";
import type { Namespace } from "./namespace.ts";
import { succeeded } from "./process.ts";
import { promotionsTo, running } from "./stages.ts";
import { eventually } from "./wait.ts";

/** Kargo writes the timeout as `5m0s`. */
export const IDLE = running({ uses: "compose-output", config: { done: true }, retry: { timeout: "5m" } });

/** Promotes Freight under a generated name, and then other Freight as `redeploy-2`. Kargo's webhook would rename that. */
export async function redeploy(ns: Namespace, stage: string, first: string, second: string) {
  await succeeded(ns.slipway("stage", "promote", stage, first, "--wait"));
  const spec = { stage, freight: second, ...IDLE.promotionTemplate.spec };
  await ns.create(Promotion, { metadata: { name: "redeploy-2" }, spec });
  await ns.expectToReach(Stage, stage, {
    status: { lastPromotion: { name: "redeploy-2" }, freightHistory: [{ verificationHistory: [{}] }, {}] },
  });
}

/** Aborts the Stage's Promotion once it runs, and waits until the Stage has recorded that. */
export async function abortRunning(ns: Namespace, stage: string) {
  const name = await eventually(async () => {
    const all = await promotionsTo(ns, stage);
    return all.find(({ status }) => status?.phase === "Running")!.metadata.name;
  });
  await ns.patch(Promotion, name, { metadata: { annotations: { [KARGO.abort]: "terminate" } } });
  await ns.expectToReach(Stage, stage, { status: { lastPromotion: { name, status: { phase: "Aborted" } } } });
}

/** Expects the Stage's move back to be refused, and runs the `kubectl` command that the refusal gives. */
export async function followRemedy(ns: Namespace, stage: string) {
  const { code, stderr } = await ns.slipway("migrate", `stage/${stage}`, "--back");
  expect([code, (await ns.get(Stage, stage))!.spec.shard]).toEqual([1, "slipway"]);
  await ns.sandbox.kubectl(/`kubectl (.+?)`/.exec(stderr)![1].split(" "));
}
