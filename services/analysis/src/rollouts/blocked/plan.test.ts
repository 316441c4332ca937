import { describe, expect, test } from "@jest/globals";
import { servicesNamedBy } from "@slipway/resources";
import { analysis, blueGreen, canary, podTemplate, routed, services } from "../testing/manifests.ts";
import { World } from "../testing/world.ts";

const steps = [{ setWeight: 50 }, { analysis }];
const strategies = [
  ["a canary", canary({ steps, ...services }), { v1: 4, v2: 4 }],
  ["a routed canary", canary({ steps, ...routed }), { v1: 8, v2: 4 }],
  ["a blue-green update", blueGreen({ postPromotionAnalysis: analysis }, { replicas: 4 }), { v1: 8, v2: 8 }],
];

const inStrategy = (settings) => (world) =>
  world.edit({ strategy: { [Object.keys(world.rollout.spec.strategy)[0]]: settings } });
const misspelt = { spec: { containers: [{ name: "web", image: "web:v3", readinesProbe: {} }] } };
const blockingErrors = {
  "a misspelt field in the pod template": (world) => world.edit({ template: misspelt }),
  "no selector": (world) => world.edit({ selector: null }),
  "a missing workload": (world) =>
    world.edit({ template: null, workloadRef: { apiVersion: "apps/v1", kind: "Deployment", name: "none" } }),
  "a bad setting": inStrategy({ maxUnavailable: "many" }),
  "a bad step": inStrategy({ steps: [{ setWeight: 900 }], previewReplicaCount: -1 }),
  "no strategy": (world) => world.edit({ strategy: null }),
  "a deleted Service": (world) => world.remove("Service", "canary").remove("Service", "preview"),
  "a deleted template": (world) => (world.templates.namespaced.clear(), world),
  "a template that the API server rejects": (world) =>
    rejecting(world, { reason: "invalid", causes: [], message: "no" }),
  "a ReplicaSet over quota": (world) =>
    rejecting(world, { reason: "denied", causes: [], message: "exceeded quota" }),
};

function rejecting(world, rejection) {
  const pass = world.pass.bind(world);
  world.pass = () => pass(Infinity, [{ kind: "ReplicaSet", ...rejection }]);
  return world.edit({ template: podTemplate("v3") });
}

/** The share of requests that can reach a version. The traffic service unpins a Service that is no longer named. */
function shareOf(world, version) {
  const reaches = (name) =>
    servicesNamedBy(world.rollout).includes(name) &&
    world.get("Service", name) !== undefined &&
    world.selected(name) === world.hash(version);
  const weights = world.get("Service", "active") ? { active: 100 } : world.weights;
  return Object.entries(weights).reduce((sum, [name, weight]) => sum + (reaches(name) ? weight : 0), 0);
}

describe.each(strategies)("%s", (_name, spec, doubled) => {
  const updating = () => World.healthy(spec).release("v2").settle();

  describe.each(Object.entries(blockingErrors))("with %s", (_error, spoil) => {
    test("follows replicas when it was healthy, and counts its pods for an autoscaler", () => {
      const world = spoil(World.healthy(spec)).settle();
      expect([world.edit({ replicas: 6 }).settle().sizes(), world.status.HPAReplicas]).toEqual([
        { v1: 6 },
        6,
      ]);
      expect(world.edit({ replicas: 1 }).settle().sizes()).toEqual({ v1: 1 });
      expect(world.status.message).toMatch(/InvalidSpec|exceeded quota/);
    });

    test("follows replicas in mid-update, and goes no further", () => {
      const world = spoil(updating()).settle().finishRuns("Successful");
      const { stableRS, currentStepIndex, currentStepHash } = world.status;
      expect(world.edit({ replicas: 8 }).settle().sizes()).toEqual(doubled);
      const { status } = world;
      expect([status.stableRS, status.currentStepIndex, status.currentStepHash]).toEqual([
        stableRS,
        currentStepIndex,
        currentStepHash,
      ]);
    });

    test.each([
      ["a user", (world) => world.editStatus({ abort: true })],
      ["a failed run", (world) => world.finishRuns("Failed")],
    ])("is aborted by %s", (_cause, abort) => {
      const world = abort(spoil(updating()).settle()).settle().wait(31).settle();
      expect([world.sizes(), world.condition("Progressing").reason]).toEqual([
        { v1: 4, v2: 0 },
        "RolloutAborted",
      ]);
      expect(world.runs.every(({ status }) => status !== undefined)).toBe(true);
      expect(shareOf(world, "v2")).toBe(0);
      expect(world.wait(3600).pass()).toBe(0);
    });
  });

  test("goes on from where it was once it is mended", () => {
    const world = updating().edit({ template: misspelt }).settle().edit({ replicas: 8 }).settle();
    world.release("v2").settle().finishRuns("Successful").settle();
    expect([world.status.phase, world.status.stableRS, world.runs.length]).toEqual([
      "Healthy",
      world.hash("v2"),
      1,
    ]);
  });

  test("that is healthy keeps its pods through an abort", () => {
    const world = World.healthy(spec).edit({ template: misspelt }).editStatus({ abort: true });
    expect(world.settle().wait(31).settle().sizes()).toEqual({ v1: 4 });
  });

  test("keeps its sizes while replicas is negative", () => {
    const world = updating();
    const before = world.sizes();
    expect(world.edit({ replicas: -1 }).settle().sizes()).toEqual(before);
  });
});

test("with its route rejected, a canary follows replicas, and an abort points both Services at stable", () => {
  const world = World.healthy(canary({ steps, ...routed }))
    .release("v2")
    .settle();
  world.routeRejection = 'spec.strategy.canary.trafficRouting: VirtualService "typo" not found';
  expect(world.edit({ replicas: 8 }).settle().sizes()).toEqual({ v1: 8, v2: 4 });
  world.editStatus({ abort: true }).settle();
  expect([world.weights.canary, shareOf(world, "v2"), world.sizes()]).toEqual([50, 0, { v1: 8, v2: 0 }]);
  world.routeRejection = undefined;
  expect([world.settle().weights.canary, world.condition("InvalidSpec")]).toEqual([0, undefined]);
});

test("an arg that cannot be resolved when its run is due blocks the update like any other error", () => {
  const args = [{ name: "x", valueFrom: { fieldRef: { fieldPath: "status.nothing" } } }];
  const world = World.healthy(canary({ steps: [{ setWeight: 50 }, { analysis: { ...analysis, args } }] }));
  world.release("v2").settle().edit({ replicas: 8 }).settle();
  expect([world.sizes(), world.status.message]).toEqual([
    { v1: 4, v2: 4 },
    expect.stringContaining("status.nothing"),
  ]);
});
