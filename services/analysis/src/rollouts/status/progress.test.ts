// Every pass here plans from stored objects alone, as one after a restart does.
import { describe, expect, test } from "@jest/globals";
import { timestamp } from "@slipway/resources";
import { analysis, blueGreen, canary, routed } from "../testing/manifests.ts";
import { World } from "../testing/world.ts";

const deadline = { progressDeadlineSeconds: 25, progressDeadlineAbort: true };
const half = [{ setWeight: 50 }, { pause: {} }];
const after = (world, seconds) => world.settle({ ready: false }).wait(seconds).settle({ ready: false });
const newPods = (world, version = "v2") => world.podsOf(world.set(version));
const reason = (world) => world.condition("Progressing").reason;

describe.each([
  ["a canary", canary({ steps: half }, deadline)],
  ["a routed canary", canary({ steps: half, ...routed }, deadline)],
  ["a blue-green update", blueGreen({}, { ...deadline, replicas: 4 })],
])("%s", (_name, spec) => {
  const stuck = () => World.healthy(spec).release("v2").settle({ ready: false });

  test.each([
    ["a new pod", (world, up) => world.setReady(newPods(world).slice(0, 1), up)],
    ["a stable pod", (world, up) => world.setReady(newPods(world, "v1").slice(0, 1), up)],
    ["an autoscaler", (world, up) => world.edit({ replicas: up ? 6 : 4 })],
  ])("is aborted although %s flaps", (_flapper, flap) => {
    const world = stuck();
    for (let turn = 0; turn < 10; turn++) after(flap(world, turn % 2 === 0), 5);
    expect(world.status.message).toMatch(/^RolloutAborted: .*timed out/);
  });

  test("gets its time again with each pod that is a new best", () => {
    const world = stuck();
    for (let turn = 0; turn < 2; turn++) after(world, 20).setReady(newPods(world).slice(turn, turn + 1));
    expect(after(world, 20).status.abort).toBeUndefined();
  });

  test("that was stored without a best so far gets one deadline more", () => {
    const world = after(stuck(), 20);
    world.editStatus({ conditions: world.status.conditions.filter(({ type }) => type !== "BestProgress") });
    expect([after(world, 20).status.abort, after(world, 6).status.abort]).toEqual([undefined, true]);
  });

  test("keeps no record once it is healthy", () => {
    expect(stuck().settle().resume().settle().condition("BestProgress")).toBeUndefined();
  });
});

describe.each([
  ["a routed canary", canary({ ...routed, scaleDownDelaySeconds: 3600 }, deadline)],
  ["a blue-green update", blueGreen({ scaleDownDelaySeconds: 3600 }, deadline)],
])("the scale-down delay of %s", (_name, spec) => {
  const promoted = () => World.healthy(spec).release("v2").settle();

  test("is not taken for a lack of progress", () => {
    const world = after(after(promoted(), 3000), 601);
    expect([world.status.phase, world.reasons.includes("ProgressDeadlineExceeded")]).toEqual([
      "Healthy",
      false,
    ]);
  });

  test("does not shelter the next update", () => {
    expect(after(promoted().release("v3"), 26).status.abort).toBe(true);
  });

  test("does not shelter the promoted revision's own pods", () => {
    const world = after(promoted(), 1000);
    world.setReady(newPods(world), false);
    expect([reason(after(world, 20)), reason(after(world, 6))]).toEqual([
      expect.not.stringContaining("Exceeded"),
      "ProgressDeadlineExceeded",
    ]);
  });
});

test("a timed blue-green pause shelters nothing once it has run out", () => {
  const world = World.healthy(blueGreen({ autoPromotionSeconds: 60 }, deadline))
    .release("v2")
    .settle();
  world.setReady(newPods(world), false);
  expect([after(world, 61).status.abort, after(world, 26).status.abort]).toEqual([undefined, true]);
});

test.each([
  ["an analysis step", canary({ steps: [{ analysis }, { setWeight: 50 }] }, deadline)],
  ["pre-promotion analysis", blueGreen({ prePromotionAnalysis: analysis, previewReplicaCount: 1 }, deadline)],
])("the time of %s does not count, and the time after it does", (_name, spec) => {
  const world = after(World.healthy(spec).release("v2").settle(), 1000).finishRuns("Successful");
  expect([after(world, 20).status.abort, after(world, 6).status.abort]).toEqual([undefined, true]);
});

test("a background run shelters nothing", () => {
  expect(after(World.healthy(canary({ analysis }, deadline)).release("v2"), 26).status.abort).toBe(true);
});

test("an update that an outage held gets its time again", () => {
  const world = World.healthy(canary({}, deadline)).release("v2");
  world.fresh = false;
  after(world, 1000).fresh = true;
  expect(world.settle().status.phase).toBe("Healthy");
});

describe.each(["isTrafficUp", "fresh"])("while %s is false, the clock stops", (part) => {
  const waiting = () => World.healthy(canary({ steps: half, ...routed }, deadline)).release("v2");
  function outage(world, seconds, options) {
    world[part] = false;
    world.settle(options).wait(seconds).settle(options)[part] = true;
    return world;
  }

  test("so an update whose pods came up meanwhile goes on", () => {
    const world = outage(after(waiting(), 10), 1000, { ready: true });
    expect(world.settle().status).toMatchObject({ phase: "Paused", currentStepIndex: 1 });
  });

  test("and then goes on from where it was, however many outages there are", () => {
    const world = waiting();
    for (let turn = 0; turn < 4; turn++) outage(after(world, 5), 100, { ready: false });
    expect([after(world, 5).status.abort, after(world, 1).status.abort]).toEqual([undefined, true]);
  });
});

test("a slow restart makes progress with each pod that it replaces", () => {
  const world = World.healthy(canary({ maxUnavailable: 2 }, { ...deadline, replicas: 8 }));
  world.edit({ restartAt: timestamp(world.now) });
  for (let turn = 0; turn < 8; turn++) {
    const starting = after(world, 20)
      .all("Pod")
      .filter(({ status }) => status === undefined);
    world.setReady(starting.slice(0, 1));
  }
  expect([world.settle().status.phase, world.reasons.includes("ProgressDeadlineExceeded")]).toEqual([
    "Healthy",
    false,
  ]);
});

test("pausing a finished Rollout starts no deadline", () => {
  const world = World.healthy(canary()).edit({ paused: true }).settle();
  expect([world.status.phase, world.condition("Progressing").reason]).toEqual([
    "Paused",
    "NewReplicaSetAvailable",
  ]);
  expect(world.condition("Healthy").status).toBe("False");
  expect(world.wait(3600).edit({ paused: false }).settle().status.phase).toBe("Healthy");
});
