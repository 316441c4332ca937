// The order in which one pass acts, with the real driver.
import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "@jest/globals";
import { ApiError } from "@slipway/kube";
import { TaskLimitError } from "@slipway/workers/task";
import { Status } from "nice-grpc";
import { DrivenWorld, trafficError } from "./testing/driven-world.ts";
import { analysis, blueGreen, canary, routed } from "./testing/manifests.ts";

/** From now on, lists the world's live reads, Route calls and writes in the order in which they happen. */
function trace(world: DrivenWorld) {
  const calls = [];
  const [refresh, route] = [world.cluster.refresh, world.route.bind(world)];
  world.cluster.refresh = (kind, ref) => (calls.push(`read ${kind.kind}`), refresh(kind, ref));
  world.route = (wanted) => (calls.push("route"), route(wanted));
  world.onWrite = (write) => () => write.kind && calls.push(`${write.verb} ${write.kind.kind}`);
  return calls;
}

function failRoutes(world: DrivenWorld, code: Status, details = "") {
  world.route = () => Promise.reject(trafficError(code, details));
}

const atGate = () =>
  DrivenWorld.healthy(canary({ ...routed, steps: [{ setWeight: 50 }, { analysis }, { pause: {} }] }))
    .release("v2")
    .settle();

const warnings = (world: DrivenWorld) => world.events.filter(({ type }) => type === "Warning");

test("a settled Rollout costs no live read on a newly gained key", async () => {
  const world = atGate();
  const calls = trace(world);
  expect(await world.reconcile({ justGained: true })).toMatchObject({ wrote: false });
  expect(calls).toEqual(["route"]);
});

test("the first write for a newly gained key is confirmed live", async () => {
  const world = DrivenWorld.healthy(canary()).edit({ replicas: 9 });
  const calls = trace(world);
  await world.reconcile({ justGained: true });
  expect(calls).toEqual(["read Rollout", "read ReplicaSet", "patch ReplicaSet", "patch Rollout"]);
});

test("an abort is stored, and then routed in the same pass", async () => {
  const world = atGate().finishRuns("Failed");
  const calls = trace(world);
  await world.reconcile();
  expect([calls.slice(0, 2), world.status.abort, world.weights.canary]).toEqual([
    ["patch Rollout", "route"],
    true,
    0,
  ]);
});

test("a switch of the active Service is confirmed before Route is called", async () => {
  const world = DrivenWorld.healthy(blueGreen({ autoPromotionEnabled: false }));
  const calls = trace(world.release("v2").settle().resume());
  await world.reconcile();
  expect(calls.slice(0, 4)).toEqual(["read Rollout", "read ReplicaSet", "read ReplicaSet", "route"]);
});

test("a plan that is confirmed after its route asks for the route again, and reads its templates live", async () => {
  const world = atGate().finishRuns("Successful");
  const calls = trace(world);
  await world.reconcile();
  expect(calls.filter((call) => call !== "read ReplicaSet")).toEqual([
    "route",
    "read Rollout",
    "read AnalysisTemplate",
    "route",
    // Once more with the pods, which are read before a gate is passed.
    "route",
    "patch Rollout",
  ]);
});

describe("when Route fails", () => {
  test("an outage fails the pass after it has scaled up, with one Event however it is worded", async () => {
    const world = DrivenWorld.healthy(canary(routed)).edit({ replicas: 9 });
    for (const details of ["refused", "reset"]) {
      failRoutes(world, Status.UNAVAILABLE, details);
      await expect(world.reconcile()).rejects.toThrow(`the traffic service failed: ${details}`);
      expect(world.sizes()).toEqual({ v1: 9 });
    }
    expect(warnings(world)).toMatchObject([{ reason: "TrafficRoutingError" }]);
    expect(world.errors.messageOf("ns/web")).toBe("the traffic service failed: reset");

    delete world.route;
    await world.reconcile();
    expect(world.errors.messageOf("ns/web")).toBeUndefined();
  });

  test("a rejection is shown as an invalid spec, and the pass is retried", async () => {
    const world = atGate();
    failRoutes(world, Status.FAILED_PRECONDITION, "spec.strategy: no such VirtualService");
    await expect(world.reconcile()).rejects.toThrow("no such VirtualService");
    expect(world.condition("InvalidSpec").message).toContain("spec.strategy: no such VirtualService");
  });

  test("a Rollout that has changed meanwhile is planned again, with no write and no Event", async () => {
    const world = DrivenWorld.healthy(canary(routed)).edit({ replicas: 9 });
    failRoutes(world, Status.ABORTED);
    expect(await world.reconcile()).toEqual({ wakeAt: expect.any(Number), wrote: false });
    expect(world.events).toEqual([]);
  });
});

test("a create that is rejected twice fails the pass, with one Event for all its retries", async () => {
  const world = DrivenWorld.healthy(canary({ steps: [{ pause: {} }, { analysis }] }));
  world.release("v2").settle().resume().pass();
  world.cluster.create = () => Promise.reject(new ApiError(403, { message: "exceeded quota" }));
  for (let pass = 0; pass < 2; pass++) await expect(world.reconcile()).rejects.toThrow("exceeded quota");
  expect(warnings(world)).toMatchObject([{ reason: "ReconciliationError" }]);
});

test("progress is written while the rate limit lasts, and then deferred", async () => {
  const world = DrivenWorld.healthy(canary({ maxSurge: "100%", maxUnavailable: 0 }, { replicas: 60 }));
  world.release("v2").settle({ ready: false });
  world.limitsProgressWrites = true;
  const wasWritten = [];
  for (const pod of world.podsOf(world.set("v2")).slice(0, 50)) {
    await world.setReady([pod]).syncStatus().drive();
    wasWritten.push(world.writes.at(-1).kind.kind === "Rollout");
  }
  expect(wasWritten.slice(0, 30)).not.toContain(false);
  expect(wasWritten.slice(30)).toContain(false);
});

describe("the patterns of routes", () => {
  const trafficRouting = { istio: { virtualService: { name: "web" } }, managedRoutes: [{ name: "beta" }] };

  function withPattern(regex: string) {
    const match = [{ headerName: "user", headerValue: { regex } }];
    const steps = [{ setWeight: 50 }, { analysis }, { setHeaderRoute: { name: "beta", match } }];
    return DrivenWorld.healthy(canary({ ...routed, trafficRouting, steps }))
      .release("v2")
      .settle();
  }

  async function checked(world: DrivenWorld) {
    await world.reconcile();
    await setImmediate();
    await world.reconcile();
    return world.status;
  }

  test("make the spec invalid if one does not compile", async () => {
    expect((await checked(withPattern("(beta"))).message).toMatch(
      /steps\[2\]\.setHeaderRoute\.match\[0\]\.headerValue\.regex.*not a valid RE2/,
    );
  });

  test("make the spec invalid if they take too long, and a failed run still aborts", async () => {
    const world = withPattern("slow");
    world.workers.offloadFor = () => () => Promise.reject(new TaskLimitError("it took more than 60 s"));
    expect((await checked(world)).message).toContain('"1 patterns": it took more than 60 s');
    await world.finishRuns("Failed").reconcile();
    expect(world.status.abort).toBe(true);
  });

  test("hold the update while they are compiled, and not its abort", async () => {
    const [passing, failing] = [withPattern("waits"), withPattern("waits")];
    for (const world of [passing, failing]) world.workers.offloadFor = () => () => new Promise(() => {});
    await passing.finishRuns("Successful").reconcile();
    await failing.finishRuns("Failed").reconcile();
    expect([passing.status.currentStepIndex, failing.status.abort, failing.weights.canary]).toEqual([
      1,
      true,
      0,
    ]);
  });

  test("let the update go on once they compile", async () => {
    expect((await checked(withPattern("beta.*").finishRuns("Successful"))).currentStepIndex).toBe(2);
  });
});
