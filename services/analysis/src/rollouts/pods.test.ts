import { describe, expect, test } from "@jest/globals";
import { timestamp } from "@slipway/resources";
import { DrivenWorld } from "./testing/driven-world.ts";
import { analysis, blueGreen, canary, routed, services } from "./testing/manifests.ts";

const steps = [{ setWeight: 50 }, { analysis }];
const roles = {
  canaryMetadata: { labels: { role: "new" } },
  stableMetadata: { annotations: { role: "old" } },
};

test.each([
  ["a plain canary", canary({ steps }), 5],
  ["a canary with Services", canary({ steps, ...services }), 5],
  ["a routed canary", canary({ steps, ...routed }), 4],
  ["blue-green", blueGreen(), 2],
])("the pod lists in an update of %s", async (_name, spec, lists) => {
  const world = DrivenWorld.healthy(spec);
  await world.release("v2").rest();
  await world.finishRuns("Successful").rest();
  await world.wait(31).rest();
  expect([world.status.phase, world.sizes().v1, world.podLists]).toEqual(["Healthy", 0, lists]);
});

test("a first deploy looks for stray pods only until it makes its own", async () => {
  const world = await new DrivenWorld(canary()).rest(false);
  expect(world.podLists).toBeGreaterThan(0);
  world.podLists = 0;
  await world.rest();
  expect([world.status.phase, world.podLists]).toEqual(["Healthy", 0]);
});

test.each([
  ["a metric", (world) => world.finishRuns("Failed")],
  ["a user", (world) => world.editStatus({ abort: true })],
])(
  "an abort by %s takes traffic back before it reads the pods that it must relabel",
  async (_name, abort) => {
    const world = DrivenWorld.healthy(canary({ steps, ...routed, ...roles }));
    await world.release("v2").rest();
    let listsBefore;
    world.podLists = 0;
    world.onWrite =
      ({ verb }) =>
      () =>
        verb === "weigh" && (listsBefore = world.podLists);
    await abort(world).drive();
    expect([world.weights.canary, listsBefore, world.podLists]).toEqual([0, 0, 1]);
  },
);

test("an abort without a router adds stable pods before it reads any", async () => {
  const world = DrivenWorld.healthy(canary({ steps, ...roles }));
  await world.release("v2").rest();
  world.podLists = 0;
  await world.finishRuns("Failed").drive();
  expect([world.sizes().v1, world.podLists]).toEqual([3, 0]);
});

test("a pod that loses an injected label is found by its set's status", async () => {
  const world = DrivenWorld.healthy(canary({ stableMetadata: { labels: { role: "old" } } }));
  await world.drive();
  expect(world.podLists).toBe(0);
  const { name } = world.all("Pod")[0].metadata;
  await world.patch("Pod", name, { metadata: { labels: { role: null } } }).rest();
  expect(world.get("Pod", name).metadata.labels.role).toBe("old");
});

test("a Service that selects a label which the template has and the pods lack holds the update", async () => {
  const template = { ...canary().template, metadata: { labels: { app: "web", tier: "a" } } };
  const world = DrivenWorld.healthy(canary({ steps, ...services }, { template }));
  world.patch("Service", "stable", { spec: { selector: { tier: "a" } } });
  for (const { metadata } of world.all("Pod"))
    world.patch("Pod", metadata.name, { metadata: { labels: { tier: "b" } } });
  await world.rest();
  expect(world.status.message).toContain("selects no pod of revision 1, which lacks tier=a");
  expect(world.lastPlan.wakeAt).toBeDefined();
});

test("a restart is not over while a set still counts an evicted pod as ready", async () => {
  const world = DrivenWorld.healthy(canary({ maxUnavailable: 1 }, { replicas: 2 })).wait(1);
  const restartAt = timestamp(world.now);
  await world.edit({ restartAt }).drive();
  await world.syncPods().setReady(world.all("Pod")).syncStatus().drive();
  await world.syncPods().drive();
  expect(world.all("Pod").map(({ metadata }) => metadata.creationTimestamp)).toEqual([restartAt, restartAt]);
  expect(world.status.restartedAt).toBeUndefined();
  await world.syncStatus().drive();
  expect(world.status.restartedAt).toBe(restartAt);
});

describe("while a set's status still counts new pods that have turned unready", () => {
  const sicken = (world) => world.setReady(world.podsOf(world.set("v2")), false);

  test("the revision is not promoted", async () => {
    const world = DrivenWorld.healthy(canary({ steps: [{ setWeight: 100 }, { pause: {} }], ...routed }));
    await world.release("v2").rest();
    sicken(world).resume();
    for (let pass = 0; pass < 5; pass++) await world.drive();
    expect(world.status.stableRS).toBe(world.hash("v1"));
    await world.rest();
    expect(world.status.stableRS).toBe(world.hash("v2"));
  });

  test("no stable pod is taken away for them", async () => {
    const world = DrivenWorld.healthy(canary({ maxSurge: 1, maxUnavailable: 0 })).release("v2");
    for (let pass = 0; pass < 5; pass++) await world.drive();
    sicken(world.syncPods().setReady(world.all("Pod")).syncStatus());
    await world.drive();
    expect(world.sizes()).toEqual({ v1: 4, v2: 1 });
  });
});
