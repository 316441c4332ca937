import { expect, test } from "@jest/globals";
import { timestamp } from "@slipway/resources";
import { canary, labels } from "../rollouts/testing/manifests.ts";
import { World } from "../rollouts/testing/world.ts";
import { plan } from "./plan.ts";

const differences = (world, budgets = []) =>
  plan({ ...world.withPods(), gates: [], budgets }, world.now).effects[0].open.map(({ message }) => message);
const budget = (disruptionsAllowed, matchLabels = labels) => ({
  spec: { selector: { matchLabels } },
  status: { disruptionsAllowed },
});
const EVICT = ["Slipway would evict pods for a restart"];

test.each([
  ["no budget", [], EVICT],
  ["a budget with room", [budget(1)], EVICT],
  ["a spent budget of other pods", [budget(0, { app: "api" })], EVICT],
  ["a spent budget", [budget(0)], []],
  ["two budgets", [budget(1), budget(1)], []],
])("a restart that does not move, with %s", (_name, budgets, expected) => {
  const world = World.healthy(canary({ maxUnavailable: 4 })).wait(5);
  expect(differences(world.edit({ restartAt: timestamp(world.now) }), budgets)).toEqual(expected);
});

test("a ReplicaSet that the live controller was refused is no difference", () => {
  const world = World.healthy(canary()).release("v2");
  expect(differences(world)).toEqual([expect.stringContaining("create ReplicaSet")]);
  world.editStatus({
    conditions: [{ type: "Progressing", status: "False", reason: "ReplicaSetCreateError" }],
  });
  expect(differences(world)).toEqual([]);
});
