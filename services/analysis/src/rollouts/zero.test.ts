import { describe, expect, test } from "@jest/globals";
import { Invariants } from "./testing/invariants.ts";
import { analysis, blueGreen, canary, routed } from "./testing/manifests.ts";
import { World } from "./testing/world.ts";

const timed = { pause: { duration: 60 } };
const experiment = { templates: [{ name: "new", specRef: "canary" }] };
const after20 = (...steps) => ({ steps: [{ setWeight: 20 }, ...steps] });

const isPromoted = (world) => world.status.stableRS === world.hash("v2");
const measuring = (world) =>
  [...world.runs, ...world.all("Experiment")].filter(({ spec, status }) => !spec.terminate && !status);

function passGates(world) {
  for (const { metadata, kind } of measuring(world))
    world.patch(kind, metadata.name, { status: { phase: "Successful" } });
  return world.wait(61);
}

describe.each([
  ["an analysis step", canary(after20({ analysis }))],
  ["a timed pause", canary(after20(timed))],
  ["an experiment", canary(after20({ experiment }))],
  ["a background analysis", canary({ ...after20(), analysis })],
  ["a router", canary({ ...routed, ...after20({ analysis }, timed) })],
  [
    "dynamicStableScale",
    canary({ ...routed, dynamicStableScale: true, ...after20({ setWeight: 100 }, timed) }),
  ],
  ["a pre-promotion analysis", blueGreen({ prePromotionAnalysis: analysis, previewReplicaCount: 1 })],
  ["a post-promotion analysis", blueGreen({ postPromotionAnalysis: analysis })],
  ["autoPromotionSeconds", blueGreen({ autoPromotionSeconds: 60 })],
])("an update with %s", (_name, spec) => {
  test.each([0, 1, 2, 3, 4, 6, 9, 20])(
    "that is scaled to zero after %d passes waits for its pods",
    (passes) => {
      const world = World.healthy({ ...spec, progressDeadlineAbort: true });
      Invariants.checkedIn(world);
      world.release("v2");
      for (let pass = 0; pass < passes; pass++) {
        world.pass();
        world.syncPods().setReady(world.all("Pod")).syncStatus();
      }

      world.edit({ replicas: 0 }).settle().wait(3600).settle();
      expect([world.status.phase, isPromoted(world), measuring(world)]).toEqual(["Paused", false, []]);
      expect(world.sizes().v1).toBe(0);

      world.setReady(world.all("Pod"), false).syncStatus();
      world.edit({ replicas: 3 }).settle({ ready: false }).wait(120).settle({ ready: false });
      expect(
        measuring(world).filter(({ metadata }) => metadata.labels?.["rollout-type"] !== "Background"),
      ).toEqual([]);
      // What ran or was waited out before does not count.
      expect(isPromoted(world.settle())).toBe(false);

      for (let gate = 0; gate < 3; gate++) passGates(world).settle();
      expect([world.status.phase, isPromoted(world), world.sizes()]).toEqual([
        "Healthy",
        true,
        { v1: 0, v2: 3 },
      ]);
      expect(world.reasons.filter((reason) => reason === "ScaledToZero")).toHaveLength(1);
    },
  );
});

test.each([canary(), canary({ ...routed, ...after20() }), blueGreen()])(
  "without gates, a release at zero completes, unless it had pods that never became ready",
  (spec) => {
    const idle = World.healthy(spec).edit({ replicas: 0 }).settle().release("v2").settle();
    expect([idle.status.phase, isPromoted(idle)]).toEqual(["Healthy", true]);

    const broken = World.healthy(spec).release("v2").settle({ ready: false }).edit({ replicas: 0 }).settle();
    expect([broken.status.phase, isPromoted(broken)]).toEqual(["Paused", false]);
    expect(isPromoted(broken.edit({ replicas: 2 }).settle())).toBe(true);
  },
);

test("a person can promote or abort at zero", () => {
  const idle = (...steps) =>
    World.healthy(canary(after20(...steps)))
      .release("v2")
      .settle()
      .edit({ replicas: 0 })
      .settle();
  expect(isPromoted(idle({ pause: {} }).resume().settle())).toBe(true);
  expect(isPromoted(idle(timed).resume().settle())).toBe(true);
  expect(isPromoted(idle({ analysis }).editStatus({ promoteFull: true }).settle())).toBe(true);
  const aborted = idle({ analysis }).editStatus({ abort: true }).settle();
  expect(aborted.edit({ replicas: 3 }).settle().sizes()).toEqual({ v1: 3, v2: 0 });
});

test("a run that failed before the pods went still aborts the update", () => {
  const world = World.healthy(canary(after20({ analysis })))
    .release("v2")
    .settle();
  expect(world.finishRuns("Failed").edit({ replicas: 0 }).settle().status.abort).toBe(true);
});

test("pods that do not come back run into the progress deadline", () => {
  const world = World.healthy(canary(after20({ analysis })))
    .release("v2")
    .settle();
  world.edit({ replicas: 0 }).settle().edit({ replicas: 4 }).settle({ ready: false });
  expect(world.wait(700).settle({ ready: false }).condition("Progressing").reason).toBe(
    "ProgressDeadlineExceeded",
  );
});
