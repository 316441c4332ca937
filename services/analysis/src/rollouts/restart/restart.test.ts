import { describe, expect, test } from "@jest/globals";
import { ApiError } from "@slipway/kube";
import { isPodReady, timestamp } from "@slipway/resources";
import { plan } from "../plan.ts";
import { DrivenWorld } from "../testing/driven-world.ts";
import { Invariants } from "../testing/invariants.ts";
import { blueGreen, canary, labels, routed, services } from "../testing/manifests.ts";
import { World } from "../testing/world.ts";

const hold = { pause: {} };
const atWeight = (setWeight) => ({ steps: [{ setWeight }, hold] });
const evictions = (world) => world.writes.filter(({ verb }) => verb === "evict").length;
const restarting = (world) => world.wait(1).edit({ restartAt: timestamp(world.now) });

/** Restarts, and returns the fewest ready pods that each version had, and the most pods that there were. */
function extremes(world: World) {
  const [sizes, fewest] = [world.sizes(), {}];
  let most = 0;
  world.onWrite = () => () => {
    for (const version of Object.keys(sizes))
      fewest[version] = Math.min(fewest[version] ?? Infinity, world.serving(world.set(version)));
    most = Math.max(most, world.syncPods().all("Pod").length);
  };
  restarting(world).settle();
  const { restartAt } = world.rollout.spec;
  expect([world.status.restartedAt, world.sizes()]).toEqual([restartAt, sizes]);
  expect(world.all("Pod").filter(({ metadata }) => metadata.creationTimestamp < restartAt)).toEqual([]);
  expect(JSON.stringify(world.all("ReplicaSet"))).not.toContain("surged-from");
  return { ...fewest, most };
}

test.each([
  ["one replica, none unavailable", canary({ maxUnavailable: 0 }, { replicas: 1 }), { v1: 1, most: 2 }],
  ["25% of three, which is none", canary({}, { replicas: 3 }), { v1: 3, most: 4 }],
  ["25% of eight", canary({}, { replicas: 8 }), { v1: 6, most: 8 }],
  ["a surge of three", canary({ maxUnavailable: 0, maxSurge: 3 }, { replicas: 8 }), { v1: 8, most: 11 }],
  ["no surge allowed", canary({ maxSurge: 0, maxUnavailable: 1 }, { replicas: 1 }), { v1: 0, most: 1 }],
  ["a router", canary({ ...routed, maxUnavailable: 0 }, { replicas: 1 }), { v1: 1, most: 2 }],
  ["blue-green", blueGreen({ maxUnavailable: 0 }, { replicas: 1 }), { v1: 1, most: 2 }],
  ["blue-green at 50%", blueGreen({ maxUnavailable: "50%" }, { replicas: 5 }), { v1: 3, most: 5 }],
])("a restart with %s keeps its limits", (_name, spec, expected) => {
  expect(extremes(World.healthy(spec))).toEqual(expected);
});

test.each([
  ["a routed canary of one pod", canary({ ...routed, ...atWeight(10) }, { replicas: 10 }), { v1: 8, v2: 1 }],
  [
    "a routed canary that may lose all",
    canary({ ...routed, ...atWeight(10), maxUnavailable: "100%" }),
    { v1: 1, v2: 1 },
  ],
  [
    "a dynamic stable set of one pod",
    canary({ ...routed, ...atWeight(90), dynamicStableScale: true }, { replicas: 10 }),
    { v1: 1, v2: 8 },
  ],
  ["a canary Service with one pod", canary({ ...services, ...atWeight(25) }), { v2: 1, most: 5 }],
  [
    "a canary with none unavailable",
    canary({ ...atWeight(50), maxUnavailable: 0 }),
    { v1: 2, v2: 2, most: 5 },
  ],
  [
    "a preview of one pod",
    blueGreen({ autoPromotionEnabled: false, previewReplicaCount: 1 }, { replicas: 4 }),
    { v1: 3, v2: 1 },
  ],
])("a restart in mid-update spares %s", (_name, spec, expected) => {
  const world = World.healthy(spec).release("v2").settle();
  expect(extremes(world)).toMatchObject(expected);
  expect(world.status.phase).toBe("Paused");
});

test("a restart waits for its time, and then for its extra pod, which an autoscaler does not see", () => {
  const world = World.healthy(canary({ maxUnavailable: 0 }, { replicas: 1 }));
  const restartAt = timestamp(world.now + 10_000);
  expect([world.edit({ restartAt }).settle().sizes(), world.lastPlan.wakeAt]).toEqual([
    { v1: 1 },
    Date.parse(restartAt),
  ]);
  expect([evictions(world.wait(10).settle({ ready: false })), world.status]).toMatchObject([
    0,
    { message: "rollout is restarting", replicas: 2, HPAReplicas: 1 },
  ]);
  expect(world.wait(700).settle({ ready: false }).status.phase).toBe("Degraded");
  expect([evictions(world.settle()), world.status.phase]).toEqual([1, "Healthy"]);
});

test.each([
  ["is withdrawn", { restartAt: null }, 1],
  ["meets a change of replicas", { replicas: 0 }, 0],
  ["meets an invalid spec", { minReadySeconds: -1 }, 1],
])("a restart that %s leaves no extra pod", (_name, change, size) => {
  const world = restarting(World.healthy(canary({}, { replicas: 1 }))).settle({ ready: false });
  expect(world.edit(change).settle({ ready: false }).sizes()).toEqual({ v1: size });
  expect(world.all("Pod").filter(isPodReady)).toHaveLength(size);
});

describe("a restart", () => {
  test("never shrinks a set on the strength of a pod that it evicted", () => {
    const settings = { maxSurge: 1, maxUnavailable: 0, steps: [{ setWeight: 33 }, hold] };
    const world = World.healthy(canary(settings, { replicas: 2 }))
      .release("v2")
      .settle()
      .wait(1);
    Invariants.checkedIn(world);
    world.edit({ restartAt: timestamp(world.now) }).pass();
    world.syncPods().resume();

    // The sets' status still counts three available pods, and only two are.
    for (let pass = 0; pass < 5; pass++) world.pass();
    expect([evictions(world), world.serving(world.set("v1")) + world.serving(world.set("v2"))]).toEqual([
      1, 2,
    ]);
    expect(world.settle().status).toMatchObject({
      phase: "Healthy",
      restartedAt: world.rollout.spec.restartAt,
    });
  });

  test("is not done while the cache lacks pods that their set counts", () => {
    const world = World.healthy(canary({})).wait(1);
    world.edit({ restartAt: timestamp(world.now) });
    const { effects } = plan({ ...world.observe(), pods: [] }, world.now);
    expect(JSON.stringify(effects)).toContain("rollout is restarting");
    expect(JSON.stringify(effects)).not.toContain("restartedAt");
  });

  test("is done by a new template", () => {
    const world = World.healthy(canary());
    expect(
      evictions(
        world
          .edit({ restartAt: timestamp(world.now) })
          .release("v2")
          .settle(),
      ),
    ).toBe(0);
  });
});

describe("a disruption budget", () => {
  const OVER_BUDGET = new ApiError(429, { details: { causes: [{ message: "needs 4 healthy pods" }] } });

  function guarded(names, error) {
    const world = restarting(DrivenWorld.healthy(canary()));
    for (const name of names)
      world.add("PodDisruptionBudget", { metadata: { name }, spec: { selector: { matchLabels: labels } } });
    world.add("PodDisruptionBudget", {
      metadata: { name: "db" },
      spec: { selector: { matchLabels: { app: "db" } } },
    });
    world.evictionError = error;
    return world;
  }

  test.each([
    [["all"], OVER_BUDGET, "PodDisruptionBudget all allows no eviction"],
    [["b", "a"], new ApiError(500, {}), "PodDisruptionBudgets a and b select the same pod"],
  ])("%j is named, in one Event however often it blocks", async (names, error, message) => {
    const world = await guarded(names, error).rest();
    expect(world.status.message).toContain(`rollout is restarting: ${message}`);
    expect(await world.wait(5).drive()).toBe(0);

    world.evictionError = undefined;
    expect((await world.rest(false)).status.message).toBe("rollout is restarting");
    world.evictionError = error;
    expect((await world.rest()).status.message).toContain(message);
    world.evictionError = undefined;
    await world.rest();
    expect([world.status.phase, world.condition("RestartBlocked")]).toEqual(["Healthy", undefined]);
    expect(world.events.filter(({ reason }) => reason === "RestartBlocked")).toEqual([
      { type: "Warning", reason: "RestartBlocked", message: expect.stringContaining(message) },
    ]);
  });

  test.each([429, 500])("is not blamed for a %d of the API server's own", async (code) => {
    await expect(guarded(["all"], new ApiError(code, {})).rest()).rejects.toThrow(ApiError);
  });
});
