import { describe, expect, test } from "@jest/globals";
import { controllerReference, INSTANCE_ID_LABEL, POD_HASH_LABEL, timestamp } from "@slipway/resources";
import { begin } from "../begin.ts";
import { observe } from "../observe.ts";
import { revisionOf } from "../sets/revision.ts";
import { analysis, blueGreen, canary, check } from "../testing/manifests.ts";
import { World } from "../testing/world.ts";
import { reconcileAnalysis } from "./lifecycle.ts";

const updating = (spec, metadata?) => World.healthy(spec, metadata).release("v2").settle();
const atAnalysisStep = (block = {}, spec = {}) =>
  updating(canary({ steps: [{ analysis: { ...analysis, ...block } }, { pause: {} }] }, spec));
const inBackground = () => updating(canary({ analysis, steps: [{ setWeight: 25 }, { pause: {} }] }));
const beforeSwitch = (settings = {}) => updating(blueGreen({ prePromotionAnalysis: analysis, ...settings }));
const afterSwitch = () => updating(blueGreen({ postPromotionAnalysis: analysis }));

const names = (world) =>
  world.runs.map(({ metadata }) => metadata.name.replace(`web-${world.hash("v2")}-`, ""));
const terminated = (world) => world.runs.map(({ spec }) => spec.terminate === true);
const losePod = (world, version) =>
  world.setReady(world.podsOf(world.set(version)).slice(0, 1), false).settle({ ready: false });

function addRun(
  world,
  name,
  { phase = "Running", hash = world.hash("v1"), owner = world.rollout, spec = check, ...metadata } = {},
) {
  const labels = hash ? { [POD_HASH_LABEL]: hash } : {};
  world.wait(1).add("AnalysisRun", {
    metadata: { name, labels, ownerReferences: [controllerReference(owner)], ...metadata },
    spec,
    status: { phase },
  });
  return world;
}

const stranger = { apiVersion: "v1", kind: "Rollout", metadata: { name: "web", uid: "an-earlier-rollout" } };

describe("ownership", () => {
  test("leaves alone the runs of another Rollout of the same name", () => {
    const world = addRun(World.healthy(canary()), "theirs", { owner: stranger });
    addRun(world, "ours").settle();
    expect(terminated(world)).toEqual([false, true]);
  });
});

describe("a cache miss", () => {
  function observeWithoutCachedRuns(world, getLive) {
    const reader = {
      get: async (kind, { name }) => world.get(kind.kind, name),
      list: async (kind) => (kind.kind === "AnalysisRun" ? [] : world.all(kind.kind)),
    };
    return observe(world.rollout, { reader, rejections: [], isFresh: () => true }, { get: getLive });
  }

  test("finds the current run at the API server", async () => {
    const world = atAnalysisStep();
    const { runs } = await observeWithoutCachedRuns(world, async (kind, { name }) =>
      world.get(kind.kind, name),
    );
    expect(runs).toEqual(world.runs);
  });

  test("takes only the API server's word that it is gone", async () => {
    const world = atAnalysisStep();
    await expect(observeWithoutCachedRuns(world, async () => undefined)).resolves.toMatchObject({ runs: [] });
    await expect(observeWithoutCachedRuns(world, () => Promise.reject(new Error("500")))).rejects.toThrow(
      "500",
    );
  });

  test("starts a run again that is really gone", () => {
    const world = atAnalysisStep();
    expect(names(world.remove("AnalysisRun", world.runs[0].metadata.name).settle())).toEqual(["2-0"]);
  });
});

describe("skipping analysis", () => {
  const gated = (spec = {}) => canary({ analysis, steps: [{ analysis }] }, spec);

  test("the first revision has none", () => {
    expect(World.healthy(gated()).runs).toEqual([]);
  });

  test("nor has a return to the stable revision", () => {
    const world = updating(gated()).release("v1").settle();
    expect([names(world), world.status.phase]).toEqual([["2-0", "2"], "Healthy"]);
  });

  test("nor a rollback within the window", () => {
    const world = updating(gated({ rollbackWindow: { revisions: 1 } }))
      .finishRuns("Successful")
      .settle()
      .release("v1")
      .settle();
    expect([world.runs.length, world.status.stableRS]).toEqual([2, world.hash("v1")]);
  });

  test("a scale-down deadline only defers it", () => {
    const world = updating(gated()).finishRuns("Successful").settle();
    const deadline = { "scale-down-deadline": timestamp(world.now + 60_000) };
    world
      .patch("ReplicaSet", world.set("v1").metadata.name, { metadata: { annotations: deadline } })
      .release("v1")
      .settle();
    expect(world.set("v1").metadata.annotations).not.toHaveProperty("scale-down-deadline");
    expect([world.runs.length, world.status.stableRS]).toEqual([4, world.hash("v2")]);
  });
});

describe("while skipping", () => {
  test("cancels every run, keeps the current ones in status, deletes nothing and says nothing", () => {
    const world = addRun(inBackground(), "stray", { hash: "" }).editStatus({ abort: true }).settle();
    expect(terminated(world)).toEqual([true, true]);
    expect(world.status.canary.currentBackgroundAnalysisRunStatus).toMatchObject({ status: "Inconclusive" });
    expect(world.reasons).not.toContain("AnalysisRunSuccessful");
  });

  test("tidies up once promoted", () => {
    const world = addRun(inBackground(), "stray", { hash: "" }).editStatus({ promoteFull: true }).settle();
    expect([names(world), terminated(world), world.status.canary]).toEqual([["2"], [true], undefined]);
  });
});

describe("order", () => {
  test("the step's run comes before the background's, and each is reported in status", () => {
    const world = updating(canary({ analysis, steps: [{ analysis }] }))
      .finishRuns("Running", "Step", "so far so good")
      .settle();
    expect(names(world)).toEqual(["2-0", "2"]);
    expect(world.status.canary).toEqual({
      currentStepAnalysisRunStatus: {
        name: world.runs[0].metadata.name,
        status: "Running",
        message: "so far so good",
      },
      currentBackgroundAnalysisRunStatus: { name: world.runs[1].metadata.name, status: "" },
    });
  });
});

describe("cancelling", () => {
  test("patches only runs that are neither finished nor terminating", () => {
    const world = World.healthy(canary());
    addRun(addRun(addRun(world, "running"), "failed", { phase: "Failed" }), "terminating", {
      spec: { ...check, terminate: true },
    }).pass();
    expect(world.writes.map(({ object, patch }) => [object.metadata.name, patch])).toEqual([
      ["running", { spec: { terminate: true } }],
    ]);
  });
});

describe("a block removed from the spec", () => {
  test.each([null, { templates: [] }])("cancels its run and clears its status: %j", (block) => {
    const world = inBackground()
      .edit({ strategy: { canary: { analysis: block } } })
      .settle();
    expect([terminated(world), world.status.canary]).toEqual([[true], undefined]);
  });

  test("lets a blue-green update go on", () => {
    const world = beforeSwitch()
      .edit({ strategy: { blueGreen: { prePromotionAnalysis: null } } })
      .settle();
    expect(world.status).toMatchObject({ phase: "Healthy", stableRS: world.hash("v2") });
  });
});

describe("results", () => {
  const places = [
    ["Step-based", atAnalysisStep],
    ["Background", inBackground],
    ["Blue/green pre-promotion", beforeSwitch],
    ["Blue/green post-promotion", afterSwitch],
  ];

  test.each(places)("%s: Failed and Error abort, with the cause", (title, start) => {
    for (const phase of ["Failed", "Error"]) {
      const world = start().finishRuns(phase, undefined, "too slow").settle();
      expect(world.status).toMatchObject({
        abort: true,
        stableRS: world.hash("v1"),
        message: `RolloutAborted: Rollout aborted update to revision 2: ${title} analysis phase error/failed: too slow`,
      });
    }
  });

  test.each(places)("%s: Inconclusive pauses", (_title, start) => {
    const { status } = start().finishRuns("Inconclusive").settle();
    expect(status.pauseConditions.map(({ reason }) => reason)).toContain("InconclusiveAnalysisRun");
  });

  test("an abort is stored before anything else is done", () => {
    const world = afterSwitch().finishRuns("Failed");
    world.writes = [];
    world.pass();
    expect(world.writes).toMatchObject([{ subresource: "status", patch: { status: { abort: true } } }]);
  });
});

describe("a new run is needed", () => {
  test.each([
    ["step", atAnalysisStep, "2-0"],
    ["background", inBackground, "2"],
    ["pre-promotion", beforeSwitch, "2-pre"],
    ["post-promotion", afterSwitch, "2-post"],
  ])("after a resume from an inconclusive %s run, and after a retry", (_type, start, name) => {
    expect(names(start().finishRuns("Inconclusive").settle().resume().settle())).toEqual([name, `${name}.1`]);
    const retried = start()
      .finishRuns("Failed")
      .settle()
      .wait(60)
      .settle()
      .editStatus({ abort: false })
      .settle();
    expect([names(retried), retried.status.abort]).toEqual([[name, `${name}.1`], undefined]);
  });

  test("not after a resume from a pause step", () => {
    const world = updating(canary({ analysis, steps: [{ pause: {} }, { pause: {} }] }))
      .resume()
      .settle();
    expect([names(world), world.status.currentStepIndex]).toEqual([["2"], 1]);
  });

  test("a resume that replaces a run does not also end the pause before the switch", () => {
    const world = beforeSwitch({ autoPromotionEnabled: false })
      .finishRuns("Inconclusive")
      .settle()
      .resume()
      .settle();
    expect(world.finishRuns("Successful").settle().status.message).toBe("BlueGreenPause");
  });
});

describe("the step run", () => {
  test("has its result left unread during a pause", () => {
    const world = updating(canary({ analysis, steps: [{ analysis }] }))
      .finishRuns("Inconclusive", "Background")
      .settle();
    expect(world.finishRuns("Failed", "Step").settle().status.phase).toBe("Paused");
    expect(world.resume().settle().status.abort).toBe(true);
  });

  test("is cancelled and cleared when its step is skipped", () => {
    const world = atAnalysisStep().editStatus({ currentStepIndex: 1 }).settle();
    expect([terminated(world), world.status.canary]).toEqual([[true], undefined]);
  });

  test("is not inherited by the next analysis step", () => {
    const world = updating(canary({ steps: [{ analysis }, { analysis }] }))
      .editStatus({ currentStepIndex: 1 })
      .settle();
    expect([names(world), terminated(world), world.status.currentStepIndex]).toEqual([
      ["2-0", "2-1"],
      [true, false],
      1,
    ]);
  });
});

describe("the background run", () => {
  test("starts at startingStep, and is cancelled on promotion", () => {
    const world = updating(
      canary({ analysis: { ...analysis, startingStep: 1 }, steps: [{ pause: {} }, { pause: {} }] }),
    );
    expect(names(world)).toEqual([]);
    expect(terminated(world.resume().settle())).toEqual([false]);
    expect(terminated(world.measure({ count: 1, successful: 1 }).resume().settle())).toEqual([true]);
  });

  test("advances nothing by succeeding", () => {
    expect(inBackground().finishRuns("Successful").settle().status).toMatchObject({
      phase: "Paused",
      currentStepIndex: 1,
    });
  });
});

describe("an inconclusive pause", () => {
  test.each([inBackground, beforeSwitch, afterSwitch])("keeps the run that caused it", (start) => {
    const world = start().finishRuns("Inconclusive").settle().wait(3600).settle();
    expect([world.runs.length, world.status.phase]).toEqual([1, "Paused"]);
  });
});

describe("pre-promotion", () => {
  test("waits for the preview's pods", () => {
    const world = World.healthy(
      blueGreen({ prePromotionAnalysis: analysis, previewReplicaCount: 1 }),
    ).release("v2");
    expect(names(world.settle({ ready: false }))).toEqual([]);
    expect([names(world.settle()), world.sizes()]).toEqual([["2-pre"], { v1: 2, v2: 1 }]);
  });

  test("holds although the first revision never came up", () => {
    const world = new World(blueGreen({ prePromotionAnalysis: analysis }))
      .settle({ ready: false })
      .release("v2")
      .settle();
    expect([names(world), world.selected("active")]).toEqual([["2-pre"], world.hash("v1")]);
  });
});

describe("post-promotion", () => {
  test("starts after the switch, and promotes by succeeding", () => {
    const world = afterSwitch();
    expect([world.selected("active"), world.status.message]).toEqual([
      world.hash("v2"),
      "waiting for analysis to complete",
    ]);
    expect(world.finishRuns("Successful").settle().status.stableRS).toBe(world.hash("v2"));
  });

  test("waits until the active Service's endpoints are the new pods", () => {
    const world = World.healthy(blueGreen({ postPromotionAnalysis: analysis }));
    world.endpointsFollow = false;
    world.release("v2").settle();
    expect([names(world), world.status.message]).toEqual([
      [],
      "waiting for post-promotion verification to complete",
    ]);
  });
});

describe("readiness gates only the start", () => {
  test.each([beforeSwitch, afterSwitch])("losing a pod neither cancels the run nor passes it", (start) => {
    const world = losePod(start(), "v2").settle();
    expect([terminated(world), world.status.stableRS]).toEqual([[false], world.hash("v1")]);
    expect(world.finishRuns("Failed").settle().selected("active")).toBe(world.hash("v1"));
  });

  test("a run whose turn has passed stays in status", () => {
    const world = beforeSwitch().finishRuns("Successful").settle();
    expect(world.status).toMatchObject({
      phase: "Healthy",
      blueGreen: { prePromotionAnalysisRunStatus: { status: "Successful" } },
    });
  });
});

describe("names", () => {
  test("are the Rollout's, the hash, the revision and the run's place", () => {
    const world = updating(canary({ analysis, steps: [{ setWeight: 25 }, { analysis }] }));
    expect(world.runs.map(({ metadata }) => metadata.name)).toEqual([
      `web-${world.hash("v2")}-2`,
      `web-${world.hash("v2")}-2-1`,
    ]);
  });

  test("cannot be made for a set without a hash", () => {
    const world = atAnalysisStep();
    const [stable, latest] = ["v1", "v2"].map((version) => revisionOf(world.set(version), []));
    const update = begin(
      { rollout: world.rollout, latest: { ...latest, hash: "" }, stable, rest: [stable], mayAdvance: true },
      world.now,
    );
    expect(() =>
      reconcileAnalysis(update, {
        owned: [],
        occupants: [],
        templates: world.templates,
        targetsVerified: false,
      }),
    ).toThrow(`Latest ReplicaSet '${latest.set.metadata.name}' has no pod hash in the labels`);
  });
});

describe("a name collision", () => {
  test.each([
    ["reuses an unfinished twin", {}, ["2-0"]],
    ["avoids a finished run", { status: { phase: "Successful" } }, ["2-0", "2-0.1"]],
    ["avoids a run that is being terminated", { spec: { terminate: true } }, ["2-0", "2-0.1"]],
    ["avoids a run of other metrics", { spec: { dryRun: [{ metricName: "ok" }] } }, ["2-0", "2-0.1"]],
    [
      "avoids another owner's run",
      { metadata: { ownerReferences: [controllerReference(stranger)] } },
      ["2-0", "2-0.1"],
    ],
  ])("%s", (_name, change, expected) => {
    const world = atAnalysisStep().editStatus({ canary: null });
    world.patch("AnalysisRun", world.runs[0].metadata.name, change).pass();
    expect(names(world)).toEqual(expected);
  });
});

test("a run that failed before it was recorded still aborts the update", () => {
  const world = updating(canary({ steps: [{ pause: {} }, { analysis }] })).resume();
  while (world.runs.length === 0) world.pass(1);
  world.finishRuns("Failed").settle();
  expect([names(world), world.status.abort]).toEqual([["2-1"], true]);
});

test("a run that passed before it was recorded is recorded before the update goes on", () => {
  const world = updating(canary({ steps: [{ pause: {} }, { analysis }, { pause: {} }] })).resume();
  while (world.runs.length === 0) world.pass(1);
  world.finishRuns("Successful").pass();
  expect(world.status).toMatchObject({
    currentStepIndex: 1,
    canary: { currentStepAnalysisRunStatus: { status: "Successful" } },
  });
  expect([names(world.settle()), world.status.currentStepIndex]).toEqual([["2-1"], 2]);
});

describe("metadata", () => {
  test("says whose run it is, and what for", () => {
    const analysisRunMetadata = { labels: { team: "a", app: "overridden" }, annotations: { note: "b" } };
    const world = updating(canary({ steps: [{ analysis: { ...analysis, analysisRunMetadata } }] }), {
      labels: { [INSTANCE_ID_LABEL]: "slipway" },
    });
    const { labels, annotations, ownerReferences } = world.runs[0].metadata;
    expect({ labels, annotations, ownerReferences }).toEqual({
      labels: {
        app: "web",
        team: "a",
        [POD_HASH_LABEL]: world.hash("v2"),
        "rollout-type": "Step",
        "step-index": "0",
        [INSTANCE_ID_LABEL]: "slipway",
      },
      annotations: {
        note: "b",
        "rollout.argoproj.io/revision": "2",
        "slipway/planned-from": expect.any(String),
      },
      ownerReferences: [controllerReference(world.rollout)],
    });
  });
});

describe("templates", () => {
  test("merge, nested and cluster ones too, with the block's own rules", () => {
    const rules = { dryRun: [{ metricName: "ok" }], measurementRetention: [{ metricName: "ok", limit: 3 }] };
    const world = new World(
      canary({
        steps: [{ analysis: { templates: [{ templateName: "outer", clusterScope: true }], ...rules } }],
      }),
    );
    world.templates.cluster.set("outer", {
      spec: { metrics: [{ ...check.metrics[0], name: "outer" }], ...analysis },
    });
    expect(world.settle().release("v2").settle().runs[0].spec).toMatchObject({
      metrics: [{ name: "ok" }, { name: "outer" }],
      ...rules,
    });
  });

  test("a missing one is named, and nothing is created", () => {
    const world = World.healthy(canary({ steps: [{ analysis }] }));
    world.templates.namespaced.clear();
    expect(world.release("v2").settle().status.message).toContain("AnalysisTemplate 'check' not found");
    expect([world.runs, world.sizes()]).toEqual([[], { v1: 4 }]);
  });
});

describe("args", () => {
  function runWith(arg) {
    const world = new World(
      canary({
        steps: [
          {
            analysis: {
              ...analysis,
              args: [
                { name: "x", ...arg },
                { name: "undeclared", value: "" },
              ],
            },
          },
        ],
      }),
      {
        labels: { "a.b/c": "label" },
      },
    );
    world.templates.namespaced.set("check", { spec: { ...check, args: [{ name: "x" }] } });
    return world.settle().release("v2").settle();
  }
  const field = (fieldPath) => ({ valueFrom: { fieldRef: { fieldPath } } });

  test.each([
    [{ value: "plain" }, () => "plain"],
    [{ valueFrom: { podTemplateHashValue: "Stable" } }, (world) => world.hash("v1")],
    [{ valueFrom: { podTemplateHashValue: "Latest" } }, (world) => world.hash("v2")],
    [field("metadata.namespace"), () => "ns"],
    [field("metadata.labels['a.b/c']"), () => "label"],
    [field("metadata.annotations['constructor']"), () => ""],
    [field("spec.template.spec.containers[0].image"), () => "web:v2"],
    [field("spec.replicas"), () => "4"],
    [field("status.currentPodHash"), (world) => world.hash("v2")],
  ])("%j", (arg, value) => {
    const world = runWith(arg);
    expect(world.runs[0].spec.args).toEqual([{ name: "x", value: value(world) }]);
  });

  test.each([
    [{}, "args.x was not resolved"],
    [{ valueFrom: { podTemplateHashValue: "Newest" } }, "must be Stable or Latest"],
    [field("metadata.generation"), "unsupported fieldPath: metadata.generation"],
    [field("spec.constructor"), "invalid path spec.constructor in rollout"],
    [field("spec.template.spec.containers[1].image"), "index 1 out of range"],
    [field("spec.template.spec.containers[x].image"), "invalid index 'x'"],
    [field("spec.template"), "must terminate in a primitive value"],
  ])("%j is rejected", (arg, message) => {
    expect(runWith(arg).status.message).toContain(message);
  });
});

describe("rescue", () => {
  test("a run that an interrupted pass made becomes current, and the other runs are cancelled", () => {
    const world = addRun(atAnalysisStep().editStatus({ canary: null }), "other");
    world.pass();
    expect(terminated(world)).toEqual([false, true]);
    expect(world.status.canary.currentStepAnalysisRunStatus.name).toBe(world.runs[0].metadata.name);
    expect(world.lastPlan.effects[0].logs).toEqual([`rescued AnalysisRun ${world.runs[0].metadata.name}`]);
  });
});

describe("history", () => {
  test("keeps the newest successful and unsuccessful runs apart, and drops strays", () => {
    const world = World.healthy(
      canary({}, { analysis: { successfulRunHistoryLimit: 1, unsuccessfulRunHistoryLimit: 2 } }),
    );
    addRun(world, "going", { phase: "Failed", deletionTimestamp: timestamp(world.now) });
    addRun(world, "unfinished", { spec: { ...check, terminate: true } });
    for (const [index, phase] of ["Successful", "Failed", "Successful", "Error", "Inconclusive"].entries())
      addRun(world, `${phase}-${index}`, { phase });
    addRun(addRun(world, "unlabelled", { hash: "" }), "orphaned", { hash: "gone" }).pass();
    expect(names(world)).toEqual(["going", "unfinished", "Successful-2", "Error-3", "Inconclusive-4"]);
  });

  test("keeps five of each by default", () => {
    const world = World.healthy(canary());
    for (let index = 0; index < 14; index++)
      addRun(world, String(index), { phase: index % 2 ? "Failed" : "Successful" });
    expect(names(world.settle())).toEqual(["4", "5", "6", "7", "8", "9", "10", "11", "12", "13"]);
  });
});

describe("events", () => {
  test("report each change of a current run's phase once, the step's first", () => {
    const world = updating(canary({ analysis, steps: [{ analysis }] }))
      .finishRuns("Running")
      .settle();
    const [step, background] = world
      .finishRuns("Failed", "Background")
      .settle()
      .runs.map(({ metadata }) => metadata.name);
    expect(world.events.filter(({ reason }) => reason.startsWith("AnalysisRun"))).toEqual([
      {
        type: "Normal",
        reason: "AnalysisRunRunning",
        message: `Step Analysis Run '${step}' Status New: 'Running' Previous: ''`,
      },
      {
        type: "Normal",
        reason: "AnalysisRunRunning",
        message: `Background Analysis Run '${background}' Status New: 'Running' Previous: ''`,
      },
      {
        type: "Warning",
        reason: "AnalysisRunFailed",
        message: `Background Analysis Run '${background}' Status New: 'Failed' Previous: 'Running'`,
      },
    ]);
  });

  test("say when status had no entry", () => {
    const world = atAnalysisStep().finishRuns("Running").editStatus({ canary: null }).settle();
    expect(world.events.at(-1).message).toContain("Status New: 'Running' Previous: 'NoPreviousStatus'");
  });
});
