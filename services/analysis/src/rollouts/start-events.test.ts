import { expect, test } from "@jest/globals";
import { blueGreen, canary } from "./testing/manifests.ts";
import { World } from "./testing/world.ts";

const [UPDATED, CREATED, STARTED] = ["RolloutUpdated", "NewReplicaSetCreated", "RolloutNotCompleted"];
const SCALED = "ScalingReplicaSet";
const steps = [{ setWeight: 50 }, { pause: {} }];
const healthy = () => World.healthy(canary({ steps }));
const after = (world) => Object.assign(world.settle(), { events: [] });

test.each([
  ["a first canary", () => new World(canary()), ["RolloutAddedToInformer", UPDATED, CREATED, STARTED]],
  ["a first blue-green", () => new World(blueGreen()), ["RolloutAddedToInformer", UPDATED, CREATED]],
  ["an update", () => healthy().release("v2"), [UPDATED, CREATED, STARTED]],
  [
    "an update that overtakes another",
    () => after(healthy().release("v2")).release("v3"),
    [UPDATED, CREATED],
  ],
  ["a return to the stable template", () => after(healthy().release("v2")).release("v1"), [UPDATED]],
  ["an undo", () => after(healthy().release("v2").settle().resume()).release("v1"), [UPDATED, STARTED]],
])("%s is announced once, before any pod moves", (_name, change, announced) => {
  const { reasons } = change().settle();
  expect(reasons.slice(0, reasons.indexOf(SCALED))).toEqual(announced);
  expect(reasons.filter((reason) => announced.includes(reason))).toEqual(announced);
});

test("a set that is only replaced announces no update", () => {
  const world = after(healthy().release("v2"));
  const { reasons } = world.deleteSet(world.set("v2")).settle();
  expect([reasons[0], reasons.includes(UPDATED)]).toEqual([CREATED, false]);
});
