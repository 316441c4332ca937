// The ways in which a revision could become stable without its gates.
import { describe, expect, test } from "@jest/globals";
import { POD_HASH_LABEL } from "@slipway/resources";
import { plan } from "./plan.ts";
import { STABLE_REVISION_ANNOTATION } from "./sets/revision.ts";
import { analysis, blueGreen, canary, labels, podTemplate, routed, services } from "./testing/manifests.ts";
import { World } from "./testing/world.ts";

const steps = [{ setWeight: 25 }, { analysis }];
const window = { rollbackWindow: { revisions: 3 } };
const gated = [
  ["a canary", canary({ steps, ...services }, window)],
  ["a routed canary", canary({ steps, ...routed }, window)],
  ["a blue-green update", blueGreen({ prePromotionAnalysis: analysis }, window)],
];

const tried = (world, version, result) => world.release(version).settle().finishRuns(result).settle();
const stableOf = (world) =>
  Object.keys(world.sizes()).find((each) => world.hash(each) === world.status.stableRS);
const nameOf = (world, version) => world.set(version).metadata.name;
const isMeasuring = (world) => world.runs.some(({ status }) => status === undefined);

function unmarked(world) {
  for (const { metadata } of world.all("ReplicaSet"))
    world.patch("ReplicaSet", metadata.name, {
      metadata: { annotations: { [STABLE_REVISION_ANNOTATION]: null } },
    });
  return world;
}

function expectOnTrial(world, stable) {
  expect([stableOf(world.settle()), isMeasuring(world)]).toEqual([stable, true]);
}

describe.each(gated)("the rollback window of %s", (_name, spec) => {
  test("takes a revision that has been stable", () => {
    expect(stableOf(tried(World.healthy(spec), "v2", "Successful").release("v1").settle())).toBe("v1");
  });

  test("does not take one that failed", () => {
    expectOnTrial(tried(tried(World.healthy(spec), "v2", "Failed"), "v3", "Successful").release("v2"), "v3");
  });

  test("does not take one that was superseded", () => {
    expectOnTrial(tried(World.healthy(spec).release("v2").settle(), "v3", "Successful").release("v2"), "v3");
  });

  test("does not take one that has failed since it was stable", () => {
    const world = tried(World.healthy(spec), "v2", "Successful").wait(60).settle();
    tried(world.edit({ rollbackWindow: null }), "v1", "Failed");
    expectOnTrial(tried(world.edit(window), "v3", "Successful").release("v1"), "v3");
  });

  test("is not opened by the mark on the Rollout itself", () => {
    const world = World.healthy(spec, { annotations: { [STABLE_REVISION_ANNOTATION]: "9" } });
    expectOnTrial(tried(world.release("v2").settle(), "v3", "Successful").release("v2"), "v3");
  });

  test("takes sets from before the mark only once they are seen stable", () => {
    const upgraded = () => unmarked(tried(World.healthy(spec), "v2", "Successful")).settle();
    expectOnTrial(upgraded().release("v1"), "v2");
    expect(stableOf(tried(upgraded(), "v3", "Successful").release("v2").settle())).toBe("v2");
  });
});

describe("blue-green", () => {
  const strategy = { activeService: "active", prePromotionAnalysis: analysis };

  test("does not take the warm pods of a failed revision for a rollback", () => {
    const world = tried(World.healthy(blueGreen(strategy)), "v2", "Failed");
    expectOnTrial(tried(world, "v3", "Successful").release("v2"), "v3");
  });

  test("keeps its gates when it replaces a canary strategy in the same release", () => {
    const world = World.healthy(canary());
    world.add("Service", { metadata: { name: "active" }, spec: { selector: labels } });
    expectOnTrial(world.release("v2").edit({ strategy: { canary: null, blueGreen: strategy } }), "v1");
    expect(world.selected("active")).toBe(world.hash("v1"));
  });

  test("hands no resume to the canary that replaces it", () => {
    const world = World.healthy(blueGreen({ autoPromotionEnabled: false }))
      .release("v2")
      .settle()
      .resume();
    world.edit({ strategy: { blueGreen: null, canary: { steps: [{ pause: {} }] } } }).settle();
    expect([world.status.phase, world.status.blueGreen]).toEqual(["Paused", undefined]);
  });
});

describe.each(gated)("%s", (_name, spec) => {
  const relabel = (world) => {
    const matchLabels = { ...labels, tier: "new" };
    const template = { ...podTemplate("v2"), metadata: { labels: matchLabels } };
    return world.wait(1).edit({ selector: { matchLabels }, template });
  };
  const orphan = (world) =>
    world.patch("ReplicaSet", nameOf(world, "v1"), { metadata: { ownerReferences: null } });
  const loseStatus = (world) => world.editStatus(null);

  test.each([
    ["a change of selector", relabel],
    ["a change of selector and an orphaned set", (world) => relabel(orphan(world))],
    ["being created again with another selector", (world) => relabel(loseStatus(orphan(world)))],
    ["the loss of its status", (world) => loseStatus(world.release("v2"))],
    ["the loss of its status in mid-update", (world) => loseStatus(world.release("v2").settle())],
    [
      "the loss of its status, with sets from before the mark",
      (world) => loseStatus(unmarked(world.release("v2").settle())),
    ],
    [
      "the loss of its status at zero replicas, with sets from before the mark",
      (world) =>
        loseStatus(
          unmarked(world.edit({ replicas: 0 }).settle())
            .release("v2")
            .settle(),
        )
          .settle()
          .edit({ replicas: 2 }),
    ],
    [
      "a release at zero replicas",
      (world) => world.edit({ replicas: 0 }).settle().release("v2").settle().edit({ replicas: 2 }),
    ],
  ])("keeps its stable set and its gates through %s", (_case, change) => {
    const world = change(World.healthy(spec));
    expectOnTrial(world, "v1");
    world.finishRuns("Successful").settle().wait(31).settle();
    expect([stableOf(world), world.sizes().v1]).toEqual(["v2", 0]);
  });

  test.each([(world) => world, unmarked])("that is healthy loses nothing with its status", (age) => {
    const world = age(tried(World.healthy(spec), "v2", "Successful"));
    expect([stableOf(loseStatus(world).settle()), isMeasuring(world)]).toEqual(["v2", false]);
  });

  describe("whose stable set is deleted without its pods", () => {
    function bereft() {
      const world = World.healthy(spec).release("v2").settle();
      const hash = world.hash("v1");
      return { hash, world: world.deleteSet(world.set("v1"), { orphan: true }).settle() };
    }

    test("holds, and says why", () => {
      const { world, hash } = bereft();
      expect(world.finishRuns("Successful").settle().status).toMatchObject({
        stableRS: hash,
        phase: "Degraded",
        message: expect.stringContaining("is gone, and its pods still run"),
      });
      expect(loseStatus(world).settle().status.stableRS).toBe(hash);
    });

    test("does not take a superseded revision for the stable one", () => {
      const { world, hash } = bereft();
      expect(loseStatus(world.release("v3").settle()).settle().status.stableRS).toBe(hash);
    });

    test("can be aborted", () => {
      const { world } = bereft();
      expect(world.finishRuns("Failed").settle().wait(31).settle().sizes()).toEqual({ v2: 0 });
    });

    test.each([
      ["its template", (world) => world.release("v1"), "v1"],
      ["a full promotion", (world) => world.editStatus({ promoteFull: true }), "v2"],
    ])("is mended by %s", (_case, mend, stable) => {
      const world = mend(bereft().world).settle().wait(31).settle();
      expect([stableOf(world), world.status.phase]).toEqual([stable, "Healthy"]);
    });
  });

  test("that has lost its stable pods too takes the new revision, unless that was aborted", () => {
    const without = (world) => stableOf(world.deleteSet(world.set("v1")).settle());
    expect(without(World.healthy(spec).release("v2").settle())).toBe("v2");
    expect(without(tried(World.healthy(spec), "v2", "Failed"))).toBeUndefined();
  });
});

test("a workloadRef whose selector changes keeps its stable set", () => {
  const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "old" };
  const world = new World(canary({ steps }, { selector: undefined, template: undefined, workloadRef }));
  const deploy = (version, matchLabels) =>
    world.add("Deployment", {
      metadata: { name: "old" },
      spec: {
        selector: { matchLabels },
        template: { ...podTemplate(version), metadata: { labels: matchLabels } },
      },
    });
  deploy("v1", labels);
  world.settle().wait(1);
  deploy("v2", { app: "renamed" });
  expectOnTrial(world, "v1");
  expect(world.set("v2").spec.selector.matchLabels).toEqual({
    app: "renamed",
    [POD_HASH_LABEL]: world.hash("v2"),
  });
});

describe.each([
  ["a step's run", canary({ steps })],
  ["a background run", canary({ analysis, steps: [{ pause: { duration: 10 } }] })],
  ["a pre-promotion run", blueGreen({ prePromotionAnalysis: analysis })],
  ["a post-promotion run", blueGreen({ postPromotionAnalysis: analysis })],
])("%s that somebody terminates", (_name, spec) => {
  test("pauses the update, and a resume starts another", () => {
    const world = World.healthy(spec).release("v2").settle();
    world.patch("AnalysisRun", world.runs[0].metadata.name, { spec: { terminate: true } });
    world.wait(11).settle();
    expect(stableOf(world)).toBe("v1");
    expect(world.status.pauseConditions.map(({ reason }) => reason)).toContain("InconclusiveAnalysisRun");
    expect(world.resume().settle().runs).toHaveLength(2);
  });
});

describe("a step's Experiment", () => {
  const analyses = [{ name: "check", templateName: "check" }];
  function atExperiment(settings) {
    const experiment = { templates: [{ name: "a", specRef: "canary" }], ...settings };
    const world = World.healthy(canary({ steps: [{ experiment }] }))
      .release("v2")
      .settle();
    return { world, name: world.all("Experiment")[0].metadata.name };
  }
  const running = { phase: "Running", availableAt: "2030-01-01T00:00:00Z" };

  test.each([
    ["before its duration is up", { duration: "1h" }, running, "InconclusiveExperiment"],
    [
      "before it has measured",
      { analyses },
      { ...running, message: "Run Terminated" },
      "InconclusiveExperiment",
    ],
    ["before its pods are there", {}, {}, "InconclusiveExperiment"],
    ["that has no other way to end", { analyses }, running, undefined],
  ])("that is terminated %s", (_name, settings, status, message) => {
    const { world, name } = atExperiment(settings);
    world.patch("Experiment", name, { spec: { terminate: true }, status }).settle();
    expect([stableOf(world), world.status.message]).toEqual([message ? "v1" : "v2", message]);
    expect(world.resume().settle().all("Experiment")).toHaveLength(message ? 2 : 1);
  });

  test("that is deleted starts again", () => {
    const { world, name } = atExperiment({ duration: "1h" });
    world.remove("Experiment", name).settle();
    expect([stableOf(world), world.all("Experiment").length]).toEqual(["v1", 1]);
  });
});

describe("background analysis that outlasts the steps", () => {
  const atEnd = (spec = {}, block = {}) =>
    World.healthy(canary({ analysis: { ...analysis, ...block }, steps: [{ setWeight: 50 }] }, spec))
      .release("v2")
      .settle();

  test.each([
    ["has not measured", { phase: "Pending" }, "v1"],
    ["has only met errors", { error: 3 }, "v1"],
    ["has only failed, within its limit", { count: 1, failed: 1 }, "v1"],
    ["has measured well", { count: 1, successful: 1 }, "v2"],
    ["is watching through a Job or a trial", { measurements: [{ phase: "Running" }] }, "v2"],
    ["is in a trial that has got over an Error", { error: 1, measurements: [{ phase: "Running" }] }, "v2"],
    ["is a dry run that has not measured", { phase: "Pending", dryRun: true }, "v2"],
    ["is on its second Job", { count: 1, failed: 1, measurements: [{ phase: "Running" }] }, "v1"],
  ])("and %s", (_name, result, stable) => {
    expect(stableOf(atEnd().measure(result).settle())).toBe(stable);
  });

  test.each([
    ["at zero replicas", { replicas: 0 }, {}, "v1"],
    ["with a startingStep past the end", {}, { startingStep: 5 }, "v1"],
  ])("%s", (_name, spec, block, stable) => {
    expect(stableOf(atEnd(spec, block))).toBe(stable);
  });

  test("is waited for past the progress deadline, unless pods are missing", () => {
    const world = atEnd({ progressDeadlineAbort: true }).wait(700).settle();
    expect(world.status.message).toBe("waiting for the background analysis to measure");
    world.setReady(world.all("Pod"), false).settle({ ready: false });
    expect(world.wait(700).settle({ ready: false }).status.abort).toBe(true);
  });
});

test.each([
  ["completes no step", [{ setWeight: 50 }, { pause: { duration: 10 } }, { pause: {} }]],
  ["is not promoted", [{ setWeight: 100 }, { pause: { duration: 10 } }]],
])("while its background run may have a result that is not stored, a canary %s", (_name, list) => {
  const world = World.healthy(canary({ analysis, steps: list }))
    .release("v2")
    .settle();
  const observed = world.measure({ count: 1, successful: 1 }).settle().wait(11).withPods();
  const stepAfter = ({ effects }) =>
    effects.find(({ action }) => action.patch?.status)?.action.patch.status.currentStepIndex;
  expect(stepAfter(plan(observed, world.now))).toBe(2);

  const held = plan({ ...observed, runsBehind: observed.runs }, world.now);
  expect(stepAfter(held)).toBeUndefined();
  expect(held.wakeAt).toBeLessThan(world.now + 1000);
});
