import { expect, test } from "@jest/globals";
import { FROZEN_ANNOTATION } from "@slipway/resources";
import { analysis, blueGreen, canary, routed } from "./testing/manifests.ts";
import { Invariants } from "./testing/invariants.ts";
import { World } from "./testing/world.ts";

const steps = [{ setWeight: 25 }, { pause: { duration: 10 } }, { setWeight: 75 }];

function setFrozen(world: World, why: string | null) {
  world.patch("Rollout", world.rollout.metadata.name, {
    metadata: { annotations: { [FROZEN_ANNOTATION]: why } },
  });
  return world.settle();
}

function frozenAtFirstPause(spec) {
  const world = World.healthy(spec);
  Invariants.checkedIn(world);
  return setFrozen(world.release("v2").settle(), "sale");
}

test.each([
  ["a canary", canary({ steps })],
  ["a routed canary", canary({ steps, ...routed })],
  ["a blue-green update", blueGreen({ autoPromotionSeconds: 10 })],
])("%s stands still while it is frozen, past its deadline, and then goes on", (_name, spec) => {
  const world = frozenAtFirstPause(spec);
  const place = () => [
    world.sizes(),
    world.status.currentStepIndex,
    world.status.canary?.weights,
    world.status.stableRS,
  ];
  const before = place();
  world.wait(7200).settle();
  expect(place()).toEqual(before);
  expect(world.status).toMatchObject({ phase: "Paused", message: "frozen: sale" });
  expect(setFrozen(world, null).wait(60).settle().status).toMatchObject({
    phase: "Healthy",
    stableRS: world.hash("v2"),
  });
});

test("a frozen update follows its replicas, up and down", () => {
  const world = frozenAtFirstPause(canary({ steps }));
  expect(world.edit({ replicas: 8 }).settle().sizes()).toEqual({ v1: 6, v2: 2 });
  expect(world.edit({ replicas: 4 }).settle().sizes()).toEqual({ v1: 3, v2: 1 });
});

test.each([
  ["an abort", (world) => world.editStatus({ abort: true })],
  ["a failed analysis", (world) => world.finishRuns("Failed")],
  ["a return to the stable template", (world) => world.release("v1")],
])("%s goes through a freeze", (_name, act) => {
  expect(
    act(frozenAtFirstPause(canary({ steps, analysis })))
      .settle()
      .sizes(),
  ).toEqual({ v1: 4, v2: 0 });
});

test("a frozen Rollout stays Healthy until an update comes, which then starts no pod", () => {
  const world = setFrozen(World.healthy(canary({})), "");
  expect(world.status.phase).toBe("Healthy");
  expect(world.release("v2").settle().sizes()).toEqual({ v1: 4, v2: 0 });
  expect(world.status.message).toBe("frozen");
});

test("the analysis of an update that comes in a freeze starts at the thaw", () => {
  const world = setFrozen(World.healthy(canary({ steps, analysis })), "")
    .release("v2")
    .settle();
  expect(world.status.canary?.currentBackgroundAnalysisRunStatus).toBeUndefined();
  expect(setFrozen(world, null).status.canary?.currentBackgroundAnalysisRunStatus).toBeDefined();
});
