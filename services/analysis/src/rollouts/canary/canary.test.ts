import { describe, expect, test } from "@jest/globals";
import { POD_HASH_LABEL } from "@slipway/resources";
import { validationError } from "../../experiments/validation.ts";
import { analysis, canary, podTemplate, routed, services } from "../testing/manifests.ts";
import { Invariants } from "../testing/invariants.ts";
import { World } from "../testing/world.ts";
import { targetSizes } from "./arithmetic.ts";

function updating(settings, spec = {}) {
  const world = World.healthy(canary(settings, spec));
  Invariants.checkedIn(world);
  return world.release("v2").settle();
}

const hold = { pause: {} };
const readyOne = (world, version) => {
  const unready = world
    .syncPods()
    .podsOf(world.set(version))
    .filter(({ status }) => !status);
  return world.setReady(unready.slice(0, 1)).settle({ ready: false });
};

describe("without a router", () => {
  test("walks the steps, and tells what it does", () => {
    const world = updating({
      steps: [{ setWeight: 25 }, hold, { setWeight: 50 }, { pause: { duration: "1m" } }],
    });
    expect([world.sizes(), world.status.message]).toEqual([{ v1: 3, v2: 1 }, "CanaryPauseStep"]);
    expect(world.resume().settle().sizes()).toEqual({ v1: 2, v2: 2 });
    expect(world.lastPlan.wakeAt).toBe(world.now + 60_000);
    expect(world.wait(59).settle().status.currentStepIndex).toBe(3);
    expect(world.wait(1).settle().sizes()).toEqual({ v1: 0, v2: 4 });
    expect(
      world.events.filter(({ reason }) => reason !== "ScalingReplicaSet").map(({ message }) => message),
    ).toEqual([
      "Rollout updated to revision 2",
      `Created ReplicaSet web-${world.hash("v2")} (revision 2)`,
      `Rollout not completed, started update to revision 2 (${world.hash("v2")})`,
      "Rollout step 1/4 completed (setWeight: 25)",
      "Rollout is paused (CanaryPauseStep)",
      "Rollout step 2/4 completed (pause)",
      "Rollout is resumed",
      "Rollout step 3/4 completed (setWeight: 50)",
      "Rollout is paused (CanaryPauseStep)",
      "Rollout step 4/4 completed (pause: 1m)",
      "Rollout is resumed",
      `Rollout completed update to revision 2 (${world.hash("v2")}): Completed all 4 canary steps`,
    ]);
  });

  test("runs a canary pod even where no split is eligible", () => {
    const counts = { size: 0, pods: 0, available: 0 };
    const status = { stableRS: "s", currentPodHash: "n", currentStepIndex: 0 };
    const settings = { maxSurge: 0, steps: [{ setWeight: 95 }] };
    expect(
      targetSizes({ replicas: 10, canary: settings, status, latest: counts, stable: counts, others: [] }),
    ).toEqual({ canary: 9, stable: 1 });
  });

  test("waits at a step until its pods are available", () => {
    const world = World.healthy(canary({ steps: [{ setWeight: 50 }, hold] }))
      .release("v2")
      .settle({ ready: false });
    expect(world.status).toMatchObject({ currentStepIndex: 0, phase: "Progressing" });
  });

  test.each([
    [{ type: "Percent", value: 50 }, 1],
    [{ type: "Pods", value: 1 }, 1],
    [{ type: "Pods", value: 9 }, 2],
  ])("a threshold of %j finishes a step of two pods with %d", (replicaProgressThreshold, needed) => {
    const world = World.healthy(
      canary({ replicaProgressThreshold, maxSurge: 2, maxUnavailable: 2, steps: [{ setWeight: 50 }, hold] }),
    );
    world.release("v2").settle({ ready: false });
    for (let ready = 0; ready < needed; ready++) {
      expect(world.status.currentStepIndex).toBe(0);
      readyOne(world, "v2");
    }
    expect(world.status.currentStepIndex).toBe(1);
  });

  test("moves the Services, back too on an abort", () => {
    const world = updating({ ...services, steps: [{ setWeight: 25 }, hold] });
    const selectors = () => ["stable", "canary"].map((name) => world.selected(name));
    const [v1, v2] = [world.hash("v1"), world.hash("v2")];
    expect(selectors()).toEqual([v1, v2]);
    world.editStatus({ abort: true }).settle();
    expect([selectors(), world.sizes()]).toEqual([[v1, v1], { v1: 4, v2: 0 }]);
    world.editStatus({ abort: false }).settle().resume().settle();
    expect(selectors()).toEqual([v2, v2]);
  });

  test("a new template in mid-update starts again, and drains the old canary", () => {
    const world = updating({ steps: [{ setWeight: 25 }, hold, { setWeight: 75 }, hold] })
      .resume()
      .settle()
      .release("v3")
      .settle();
    expect([world.sizes(), world.status.currentStepIndex]).toEqual([{ v1: 3, v2: 0, v3: 1 }, 1]);
  });

  test("changed steps start again, and a changed count does not", () => {
    const world = updating({ steps: [hold, hold] })
      .resume()
      .settle();
    expect(world.edit({ replicas: 6 }).settle().status.currentStepIndex).toBe(1);
    expect(
      world.edit({ strategy: { canary: { steps: [hold, hold, hold] } } }).settle().status.currentStepIndex,
    ).toBe(0);
  });

  test("steps that changed while the spec was invalid start again too", () => {
    const world = updating({ steps: [hold, hold] })
      .resume()
      .settle();
    world
      .edit({
        strategy: { canary: { steps: [{ analysis: { templates: [{ templateName: "late" }] } }, hold] } },
      })
      .settle();
    world.templates.namespaced.set("late", world.templates.namespaced.get("check"));
    expect([world.settle().status.currentStepIndex, world.runs.length]).toEqual([0, 1]);
  });

  test("full promotion skips every step, even of an aborted update", () => {
    const world = World.healthy(canary({ steps: [hold, { analysis }] }))
      .release("v2")
      .settle()
      .editStatus({ abort: true })
      .settle();
    world.editStatus({ promoteFull: true }).settle();
    expect(world.status).toMatchObject({
      phase: "Healthy",
      stableRS: world.hash("v2"),
      duration: { completionStatus: "FastPromoted" },
    });
    expect([world.status.promoteFull, world.runs]).toEqual([undefined, []]);
  });
});

describe("while manually paused", () => {
  const paused = () =>
    updating({ steps: [{ setWeight: 20 }, hold] }, { replicas: 5 })
      .edit({ paused: true })
      .settle();

  test("follows replicas at the current weight", () => {
    const world = paused().edit({ replicas: 10 }).settle();
    expect(world.sizes()).toEqual({ v1: 8, v2: 2 });
    expect(world.status).toMatchObject({ phase: "Paused", currentStepIndex: 1, HPAReplicas: 10 });
    expect(world.edit({ replicas: 5 }).settle().sizes()).toEqual({ v1: 4, v2: 1 });
  });

  test("a rolling update is scaled, not finished", () => {
    const world = World.healthy(canary({ maxSurge: 0, maxUnavailable: 1 }))
      .release("v2")
      .settle({ ready: false })
      .edit({ paused: true })
      .settle();
    expect(world.edit({ replicas: 8 }).settle().sizes()).toEqual({ v1: 6, v2: 2 });
  });

  test("a resume waits for the manual pause to end", () => {
    const world = paused().resume().settle();
    expect(world.status.currentStepIndex).toBe(1);
    expect(world.edit({ paused: false }).settle().status.phase).toBe("Healthy");
  });

  test("an abort still acts", () => {
    expect(paused().editStatus({ abort: true }).settle().sizes()).toEqual({ v1: 5, v2: 0 });
  });
});

describe.each(["fresh", "isTrafficUp"])("in an outage (%s is false)", (flag) => {
  const cutOff = () =>
    Object.assign(updating({ ...services, steps: [{ setWeight: 25 }, { analysis }] }), { [flag]: false });

  test("a passed gate advances nothing, and does not time out, until it ends", () => {
    const world = cutOff().finishRuns("Successful").wait(3600).settle();
    expect([world.sizes(), world.status.phase]).toEqual([{ v1: 3, v2: 1 }, "Progressing"]);
    expect(Object.assign(world, { [flag]: true }).settle().status).toMatchObject({
      phase: "Healthy",
      stableRS: world.hash("v2"),
    });
  });

  test("a failed gate is rolled back", () => {
    expect(cutOff().finishRuns("Failed").settle().sizes()).toEqual({ v1: 4, v2: 0 });
  });

  test("replicas is followed upwards only", () => {
    const world = cutOff().edit({ replicas: 8 }).settle();
    expect(world.sizes()).toEqual({ v1: 6, v2: 2 });
    expect(world.edit({ replicas: 2 }).settle().sizes()).toEqual({ v1: 6, v2: 2 });
  });
});

test("on a stale bus, a set that comes back into use grows only after the other has made room", () => {
  const world = updating({ steps: [], analysis }, { replicas: 1 });
  world.release("v1").edit({ replicas: 2 });
  while (world.sizes().v1 !== 2) world.pass();
  world.syncPods().setReady(world.all("Pod")).syncStatus().release("v2").fresh = false;
  expect(world.settle().sizes()).toEqual({ v1: 1, v2: 2 });
});

describe("with a router", () => {
  const atWeight = (setWeight, settings = {}) =>
    updating({ ...routed, steps: [{ setWeight }, hold], ...settings }, { replicas: 10 });

  test("scales up before it shifts, and keeps stable whole", () => {
    const world = World.healthy(canary({ ...routed, steps: [{ setWeight: 50 }, hold] }))
      .release("v2")
      .settle({ ready: false });
    expect(readyOne(world, "v2").weights).toEqual({ stable: 100, canary: 0 });
    expect([readyOne(world, "v2").weights, world.sizes()]).toEqual([
      { stable: 50, canary: 50 },
      { v1: 4, v2: 2 },
    ]);
  });

  test("promotion moves the weight back only when the stable Service has the new pods, then waits to scale down", () => {
    const world = Object.assign(atWeight(50), { endpointsFollow: false }).resume().settle().wait(60).settle();
    expect([world.weights, world.sizes()]).toEqual([
      { stable: 0, canary: 100 },
      { v1: 10, v2: 10 },
    ]);
    expect(Object.assign(world, { endpointsFollow: true }).settle().weights).toEqual({
      stable: 100,
      canary: 0,
    });
    expect(world.wait(29).settle().sizes().v1).toBe(10);
    expect(world.wait(1).settle().sizes().v1).toBe(0);
  });

  test("setCanaryScale sizes the canary apart from its traffic", () => {
    const steps = [
      { setCanaryScale: { replicas: 3 } },
      hold,
      { setCanaryScale: { matchTrafficWeight: true } },
      { setWeight: 25 },
      hold,
    ];
    const world = updating({ ...routed, steps });
    expect([world.sizes().v2, world.weights.canary]).toEqual([3, 0]);
    expect([world.resume().settle().sizes().v2, world.weights.canary]).toEqual([1, 25]);
  });

  test("a new revision takes over the canary Service only at weight 0", () => {
    const world = atWeight(5).release("v3").settle({ ready: false });
    expect([world.weights.canary, world.selected("canary")]).toEqual([0, world.hash("v2")]);
    expect([world.settle().weights.canary, world.selected("canary"), world.sizes().v2]).toEqual([
      5,
      world.hash("v3"),
      0,
    ]);
  });

  test("ping-pong swaps the Services' roles and leaves the traffic where it is", () => {
    const world = updating({
      trafficRouting: {},
      pingPong: { pingService: "ping", pongService: "pong" },
      steps: [{ setWeight: 25 }, hold],
    });
    expect([world.status.canary.stablePingPong, world.weights]).toEqual(["ping", { ping: 75, pong: 25 }]);
    expect([world.resume().settle().status.canary.stablePingPong, world.weights]).toEqual([
      "pong",
      { ping: 0, pong: 100 },
    ]);
  });

  test("going back to a shrunken stable set shifts only as its pods arrive", () => {
    const world = atWeight(90, { dynamicStableScale: true });
    expect(world.sizes()).toEqual({ v1: 1, v2: 9 });
    world.release("v1").settle({ ready: false });
    for (let ready = 1; ready < 10; ready++) {
      expect([world.weights.stable, world.selected("canary"), world.sizes().v2]).toEqual([
        ready * 10,
        world.hash("v2"),
        9,
      ]);
      readyOne(world, "v1");
    }
    expect([world.status.phase, world.weights.stable, world.sizes()]).toEqual([
      "Healthy",
      100,
      { v1: 10, v2: 0 },
    ]);
  });

  test("after an abort the canary Service switches once, and a scaled canary can stay", () => {
    const world = updating({
      ...routed,
      abortScaleDownDelaySeconds: 0,
      steps: [{ setCanaryScale: { replicas: 1 } }, hold],
    });
    world.writes = [];
    world.editStatus({ abort: true }).settle().wait(30).settle();
    expect(world.writes.filter(({ verb }) => verb === "pin")).toEqual([{ verb: "pin", service: "canary" }]);
    expect([world.selected("canary"), world.sizes().v2, world.weights.canary]).toEqual([
      world.hash("v1"),
      1,
      0,
    ]);
  });

  test("an aborted set has its deadline by the time the status reports the abort", () => {
    const world = atWeight(50).editStatus({ abort: true });
    world.pass();
    expect(world.status.phase).toBe("Degraded");
    expect(world.set("v2").metadata.annotations).toHaveProperty("scale-down-deadline");
  });

  test("the abort delay starts when the router confirms weight 0", () => {
    const world = Object.assign(atWeight(50, { abortScaleDownDelaySeconds: 5 }), { verified: false });
    world.editStatus({ abort: true }).settle().wait(20).settle();
    expect(world.set("v2").metadata.annotations).not.toHaveProperty("scale-down-deadline");
    expect(Object.assign(world, { verified: true }).settle().wait(4).settle().sizes().v2).toBe(5);
    expect(world.wait(1).settle().sizes().v2).toBe(0);
  });

  test("an unverified weight completes no step", () => {
    const world = Object.assign(World.healthy(canary({ ...routed, steps: [{ setWeight: 50 }, hold] })), {
      verified: false,
    });
    expect(world.release("v2").settle().status.currentStepIndex).toBe(0);
  });
});

describe("an experiment step", () => {
  const experiment = {
    duration: "1m",
    templates: [
      { name: "base", specRef: "stable" },
      { name: "new", specRef: "canary", metadata: { labels: { x: "y" } } },
    ],
  };
  const experimenting = (steps = [{ experiment }, hold], settings = {}) => updating({ steps, ...settings });
  const end = (world, status) =>
    world.patch("Experiment", world.status.canary.currentExperiment, { status }).settle();
  const names = (world) =>
    world.all("Experiment").map(({ metadata }) => metadata.name.replace(`web-${world.hash("v2")}-`, ""));

  test("copies the revisions' templates and selectors, as Argo Rollouts does", () => {
    const world = experimenting();
    const [{ spec }] = world.all("Experiment");
    const base = { app: "web", [POD_HASH_LABEL]: world.hash("v1") };
    const next = { app: "web", [POD_HASH_LABEL]: world.hash("v2"), x: "y" };
    expect(spec).toEqual({
      duration: "1m",
      templates: [
        ["base", base, "v1"],
        ["new", next, "v2"],
      ].map(([name, labels, version]) => ({
        name,
        minReadySeconds: 0,
        selector: { matchLabels: labels },
        template: { ...podTemplate(version), metadata: { labels } },
      })),
    });
  });

  test("a template's labels can replace one that the Rollout selects by", () => {
    const templates = [{ name: "new", specRef: "canary", metadata: { labels: { app: "preview" } } }];
    const [made] = experimenting([{ experiment: { templates } }]).all("Experiment");
    expect([validationError(made), made.spec.templates[0].selector.matchLabels.app]).toEqual([
      undefined,
      "preview",
    ]);
  });

  test.each([
    ["Successful", { currentStepIndex: 1 }],
    ["Inconclusive", { currentStepIndex: 0, message: "InconclusiveExperiment" }],
    [
      "Failed",
      { abort: true, message: expect.stringContaining("Experiment analysis phase is error/failed: why") },
    ],
  ])("%s", (phase, status) => {
    expect(end(experimenting(), { phase, message: "why" }).status).toMatchObject(status);
  });

  test("a resume or a retry starts another", () => {
    const world = end(experimenting(), { phase: "Inconclusive" }).resume().settle();
    expect(names(end(world, { phase: "Failed" }).editStatus({ abort: false }).settle())).toEqual([
      "2-0",
      "2-0-1",
      "2-0-2",
    ]);
  });

  test("skipping the step terminates it, and the next step gets its own", () => {
    const world = experimenting([{ experiment }, { experiment }])
      .editStatus({ currentStepIndex: 1 })
      .settle();
    expect([names(world), world.all("Experiment")[0].spec.terminate, world.status.currentStepIndex]).toEqual([
      ["2-0", "2-1"],
      true,
      1,
    ]);
  });

  const weighted = { templates: [{ name: "new", specRef: "canary", weight: 25 }] };
  const weighing = () => World.healthy(canary({ ...routed, steps: [{ experiment: weighted }, hold] }));

  test("a weighted template with no port aborts the update, since no request could reach it", () => {
    const world = weighing().release("v2").settle();
    expect([world.status.message, names(world)]).toEqual([
      expect.stringMatching(/aborted.*'new'.*no port/),
      [],
    ]);
  });

  test("a weighted template has traffic only while the Experiment runs", () => {
    const containers = [{ name: "web", image: "web:v2", ports: [{ containerPort: 80 }] }];
    const world = weighing()
      .wait(1)
      .edit({ template: { spec: { containers } } })
      .settle();
    const templateStatuses = [
      { name: "new", serviceName: "trial", podTemplateHash: "x", availableReplicas: 1 },
    ];
    expect(end(world, { phase: "Pending", templateStatuses }).weights).toEqual({ stable: 100, canary: 0 });
    expect(end(world, { phase: "Running" }).weights).toEqual({ stable: 75, canary: 0, trial: 25 });
    expect(end(world, { phase: "Successful" }).status.canary.weights).not.toHaveProperty("additional");
  });
});

test("under NGINX, which fails every request without one, a stable pod stays until the promotion", () => {
  const trafficRouting = { nginx: { stableIngress: "site" }, maxTrafficWeight: 10 };
  const steps = [{ setWeight: 10 }, { pause: {} }];
  const world = World.healthy(canary({ ...routed, trafficRouting, dynamicStableScale: true, steps }));
  expect(world.release("v2").settle().sizes()).toEqual({ v1: 1, v2: 4 });
  expect(world.resume().settle().sizes()).toEqual({ v1: 0, v2: 4 });
  expect(world.status.phase).toBe("Healthy");
});
