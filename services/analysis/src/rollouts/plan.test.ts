import { describe, expect, test } from "@jest/globals";
import { AnalysisRun, controllerReference, POD_HASH_LABEL, timestamp } from "@slipway/resources";
import { plan } from "./plan.ts";
import { blueGreen, canary, labels, podTemplate } from "./testing/manifests.ts";
import { World } from "./testing/world.ts";

const REVISION = "rollout.argoproj.io/revision";
const hold = { pause: {} };

describe("a first revision", () => {
  test("is promoted at once, and its status holds nothing empty", () => {
    const world = new World(canary({ steps: [hold] })).settle();
    const [hash, time] = [world.hash("v1"), timestamp(world.now)];
    const condition = (type, reason, message) => ({
      type,
      status: "True",
      reason,
      message,
      lastUpdateTime: time,
      lastTransitionTime: time,
    });
    expect(world.status).toEqual({
      phase: "Healthy",
      observedGeneration: "1",
      currentPodHash: hash,
      stableRS: hash,
      currentStepHash: expect.any(String),
      currentStepIndex: 1,
      replicas: 4,
      updatedReplicas: 4,
      readyReplicas: 4,
      availableReplicas: 4,
      HPAReplicas: 4,
      selector: "app=web",
      duration: { rolloutStartedAt: time, finishedAt: time, completionStatus: "Promoted" },
      conditions: [
        condition("Available", "AvailableReason", "Rollout has minimum availability"),
        condition("Completed", "RolloutCompleted", "RolloutCompleted"),
        condition(
          "Progressing",
          "NewReplicaSetAvailable",
          `ReplicaSet "web-${hash}" has successfully progressed.`,
        ),
        condition("Healthy", "RolloutHealthy", "Rollout is healthy"),
      ],
    });
  });

  test("has a missing count written back", () => {
    expect(new World(canary({}, { replicas: undefined })).settle().rollout.spec.replicas).toBe(1);
  });

  test("is left alone while it is being deleted", () => {
    expect(new World(canary(), { deletionTimestamp: timestamp(0) }).pass()).toBe(0);
  });
});

describe("ReplicaSets", () => {
  test("an old template gets its old set back, under a new number", () => {
    const world = World.healthy(canary(), { annotations: { team: "a" } })
      .release("v2")
      .settle()
      .release("v1")
      .settle();
    expect(world.set("v1").metadata.annotations).toEqual({
      team: "a",
      [REVISION]: "3",
      "rollout.argoproj.io/revision-history": "1",
      "rollout.argoproj.io/desired-replicas": "4",
      "slipway/stable-revision": "3",
    });
    expect([world.rollout.metadata.annotations[REVISION], world.status.duration.completionStatus]).toEqual([
      "3",
      "RolledBack",
    ]);
  });

  test("the oldest go beyond the history limit", () => {
    const world = World.healthy(canary({}, { revisionHistoryLimit: 1 }));
    for (const version of ["v2", "v3", "v4"]) world.release(version).settle();
    expect(world.sizes()).toEqual({ v3: 0, v4: 4 });
  });

  test.each([
    [1, "Paused"],
    [2, "Healthy"],
  ])("with a rollback window of %d, going back two revisions ends %s", (revisions, phase) => {
    const world = World.healthy(canary({ steps: [hold] }, { rollbackWindow: { revisions } }));
    for (const version of ["v2", "v3"]) world.release(version).settle().resume().settle();
    expect(world.release("v1").settle().status.phase).toBe(phase);
  });

  test("an ownerless one is adopted, and one that stops matching is kept", () => {
    const world = World.healthy(canary());
    const { name } = world.set("v1").metadata;
    world.patch("ReplicaSet", name, { metadata: { ownerReferences: null } }).settle();
    expect([world.set("v1").metadata.ownerReferences.length, world.all("ReplicaSet").length]).toEqual([1, 1]);
    world.patch("ReplicaSet", name, { metadata: { labels: { app: "other" } } }).pass();
    expect(world.get("ReplicaSet", name).metadata.ownerReferences).toHaveLength(1);
  });

  test("a name that another owner holds raises the collision count", () => {
    const { metadata, spec } = World.healthy(canary()).set("v1");
    const world = new World(canary());
    world.add("ReplicaSet", {
      metadata: { name: metadata.name, ownerReferences: [{ uid: "other", controller: true }] },
      spec: { ...spec, replicas: 0 },
    });
    expect(world.settle().status).toMatchObject({ phase: "Healthy", collisionCount: 1 });
  });

  test.each([
    ["orphan", undefined],
    ["example.com/backup", undefined],
    ["foregroundDeletion", 1],
  ])(
    "a set that is being deleted under the finalizer %s leaves the collision count at %s",
    (finalizer, count) => {
      const world = World.healthy(canary());
      const metadata = { deletionTimestamp: timestamp(world.now), finalizers: [finalizer] };
      world.patch("ReplicaSet", world.set("v1").metadata.name, { metadata }).pass();
      expect(world.status.collisionCount).toBe(count);
    },
  );

  test.each([
    [
      {
        reason: "invalid",
        causes: [{ field: "spec.template.spec.dnsPolicy", message: "Unsupported value" }],
      },
      "InvalidSpec",
      "spec.template.spec.dnsPolicy",
    ],
    [{ reason: "denied", causes: [], message: "exceeded quota" }, "ReplicaSetCreateError", "exceeded quota"],
  ])("the API server's rejection is reported: %j", (rejection, reason, text) => {
    const world = new World(canary());
    world.pass(Infinity, [{ kind: "ReplicaSet", ...rejection }]);
    expect(world.status).toMatchObject({ conditions: [{ reason }], message: expect.stringContaining(text) });
  });

  test("a failure to make pods is passed on while it lasts", () => {
    const world = World.healthy(canary());
    const failure = { type: "ReplicaFailure", status: "True", reason: "FailedCreate", message: "quota" };
    world.patch("ReplicaSet", world.set("v1").metadata.name, { status: { conditions: [failure] } }).pass();
    expect(world.condition("ReplicaFailure")).toMatchObject(failure);
    world.patch("ReplicaSet", world.set("v1").metadata.name, { status: { conditions: null } }).pass();
    expect(world.condition("ReplicaFailure")).toBeUndefined();
  });
});

describe("taking over", () => {
  /** The same state, as a controller with other hashes would have left it, and with the API server's defaults. */
  function foreign(world) {
    let text = JSON.stringify(["Rollout", "ReplicaSet", "Pod", "Service"].flatMap((kind) => world.all(kind)));
    for (const set of world.all("ReplicaSet"))
      text = text.replaceAll(set.metadata.labels[POD_HASH_LABEL], `old${set.metadata.uid}`);
    const taken = Object.assign(new World(world.rollout.spec), { now: world.now });
    for (const object of JSON.parse(text.replaceAll(world.status.currentStepHash, "oldsteps"))) {
      if (object.kind === "ReplicaSet")
        Object.assign(object.spec.template.spec, { dnsPolicy: "ClusterFirst", securityContext: {} });
      taken.add(object.kind, object);
    }
    return taken;
  }
  const settings = {
    steps: [{ setWeight: 25 }, hold],
    canaryMetadata: { labels: { role: "new" } },
    stableService: "stable",
  };

  test.each([
    ["a healthy Rollout", () => World.healthy(canary(settings))],
    ["one in mid-update", () => World.healthy(canary(settings)).release("v2").settle()],
    [
      "an aborted one",
      () => World.healthy(canary(settings)).release("v2").settle().editStatus({ abort: true }).settle(),
    ],
  ])("of %s changes only the step hash", (_name, make) => {
    const world = foreign(make()).wait(60).settle();
    expect(world.writes.map(({ patch }) => patch)).toEqual([
      { status: { currentStepHash: expect.any(String) } },
    ]);
  });
});

describe("the progress deadline", () => {
  const stuck = (spec = {}) =>
    World.healthy(canary({}, { progressDeadlineSeconds: 60, ...spec }))
      .release("v2")
      .settle({ ready: false });
  const after = (world, seconds) => world.wait(seconds).settle({ ready: false });

  test("degrades an update that makes no progress, until it does", () => {
    const world = stuck();
    expect(after(world, 60).status.phase).toBe("Progressing");
    expect(after(world, 1).status.message).toBe(
      `ProgressDeadlineExceeded: ReplicaSet "web-${world.hash("v2")}" has timed out progressing.`,
    );
    expect(world.settle().status.phase).toBe("Healthy");
  });

  test("aborts it if asked to", () => {
    const world = after(stuck({ progressDeadlineAbort: true }), 61);
    expect([world.status.message, world.settle().sizes()]).toEqual([
      expect.stringMatching(/^RolloutAborted: .*timed out/),
      { v1: 4, v2: 0 },
    ]);
  });

  test("starts again with each pod that arrives, and after a pause", () => {
    const world = after(stuck(), 50);
    after(after(world.setReady(world.podsOf(world.set("v2")).slice(0, 1)), 0), 50);
    after(after(world.edit({ paused: true }), 0), 600);
    expect(after(after(world.edit({ paused: false }), 0), 50).status.phase).toBe("Progressing");
  });

  test("never aborts a promoted revision", () => {
    const world = World.healthy(canary({}, { progressDeadlineAbort: true }));
    after(after(world.setReady(world.all("Pod"), false), 0), 601);
    expect([world.condition("Progressing").reason, world.status.abort]).toEqual([
      "ProgressDeadlineExceeded",
      undefined,
    ]);
  });
});

describe("ephemeral metadata", () => {
  test("a Rollout is Healthy only once its pods have the stable metadata", () => {
    const roles = {
      canaryMetadata: { labels: { role: "new" } },
      stableMetadata: { labels: { role: "old" } },
    };
    const world = World.healthy(canary({ ...roles, steps: [hold] }))
      .release("v2")
      .settle();
    const rolesWhenHealthy = new Set();
    world.onWrite = () => () => {
      if (world.status.phase === "Healthy" || world.condition("Healthy").status === "True")
        for (const { metadata } of world.podsOf(world.set("v2"))) rolesWhenHealthy.add(metadata.labels.role);
    };
    world.resume().settle();
    expect([...rolesWhenHealthy]).toEqual(["old"]);
  });

  test("follows each revision's role, on live pods too, and spares other keys", () => {
    const roles = {
      canaryMetadata: { labels: { role: "new", trial: "yes" } },
      stableMetadata: { labels: { role: "old" }, annotations: { a: "b" } },
    };
    const world = World.healthy(canary({ ...roles, steps: [{ setWeight: 25 }, hold] }))
      .release("v2")
      .settle();
    const [{ metadata }] = world.podsOf(world.set("v2"));
    const hash = { [POD_HASH_LABEL]: world.hash("v2") };
    expect(metadata.labels).toEqual({ ...labels, ...hash, role: "new", trial: "yes" });

    world
      .patch("Pod", metadata.name, { metadata: { labels: { mine: "too" } } })
      .resume()
      .settle();
    expect(world.get("Pod", metadata.name).metadata).toMatchObject({ annotations: { a: "b" } });
    expect(world.get("Pod", metadata.name).metadata.labels).toEqual({
      ...labels,
      ...hash,
      role: "old",
      mine: "too",
    });
    expect(world.set("v2").metadata.annotations["rollout.argoproj.io/ephemeral-metadata"]).toBe(
      '{"labels":{"role":"old"},"annotations":{"a":"b"}}',
    );
    expect(world.set("v1").spec.template.metadata).toEqual({
      labels: { ...labels, [POD_HASH_LABEL]: world.hash("v1") },
    });
  });
});

describe("anti-affinity", () => {
  const term = (hash) => ({
    labelSelector: { matchExpressions: [{ key: POD_HASH_LABEL, operator: "In", values: [hash] }] },
    namespaces: ["ns"],
    topologyKey: "kubernetes.io/hostname",
  });

  test.each([
    ["requiredDuringSchedulingIgnoredDuringExecution", {}, term],
    [
      "preferredDuringSchedulingIgnoredDuringExecution",
      { weight: 7 },
      (hash) => ({ weight: 7, podAffinityTerm: term(hash) }),
    ],
  ])("%s names whichever revision is stable", (key, rule, expected) => {
    const world = World.healthy(canary({ antiAffinity: { [key]: rule } }));
    const termsOf = (version) => world.set(version).spec.template.spec.affinity?.podAntiAffinity;
    expect(termsOf("v1")).toBeUndefined();
    world.release("v2").settle();
    expect(termsOf("v2")).toEqual({ [key]: [expected(world.hash("v1"))] });
    world.release("v3").settle().release("v2").settle();
    expect(termsOf("v2")).toEqual({ [key]: [expected(world.hash("v3"))] });
  });
});

describe("workloadRef", () => {
  function referring() {
    const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "old" };
    const world = new World(canary({}, { selector: undefined, template: undefined, workloadRef }));
    world.add("Deployment", {
      metadata: { name: "old" },
      spec: { replicas: 4, selector: { matchLabels: labels }, template: podTemplate("v1") },
    });
    return world;
  }
  const deploymentSize = (world) => world.get("Deployment", "old").spec.replicas;

  test("follows the Deployment's template without storing it", () => {
    const world = referring()
      .settle()
      .patch("Deployment", "old", { spec: { template: podTemplate("v2") } })
      .settle();
    expect([world.sizes(), world.rollout.spec.template, deploymentSize(world)]).toEqual([
      { v1: 0, v2: 4 },
      undefined,
      4,
    ]);
    expect([
      world.status.workloadObservedGeneration,
      world.rollout.metadata.annotations["rollout.argoproj.io/workload-generation"],
    ]).toEqual(["2", "2"]);
  });
});

describe("a plan must be confirmed live", () => {
  const nextPlan = (world) => plan(world.observe(), world.now);

  test("when it passes a gate or cancels a run, and not when it only scales or aborts", () => {
    const gated = () =>
      World.healthy(canary({ steps: [{ analysis: { templates: [{ templateName: "check" }] } }] }))
        .release("v2")
        .settle();
    expect(nextPlan(gated().finishRuns("Successful")).irreversible).toBe(true);
    expect(nextPlan(gated().editStatus({ abort: true })).irreversible).toBe(true);
    expect(nextPlan(gated().finishRuns("Failed")).irreversible).toBeFalsy();
    expect(nextPlan(gated().edit({ replicas: 9 })).irreversible).toBe(false);
  });

  test("before it starts a run, whose template may have just been edited", () => {
    const steps = [{ pause: {} }, { analysis: { templates: [{ templateName: "check" }] } }];
    const world = World.healthy(canary({ steps })).release("v2").settle().resume();
    const startsRun = ({ effects }) => effects.some(({ action }) => action.kind === AnalysisRun);
    world.pass();
    expect([startsRun(nextPlan(world)), nextPlan(world).irreversible]).toEqual([true, true]);
  });

  test("before it deletes a run, which an etcd restore may have made current again", () => {
    const world = World.healthy(canary());
    world.add("AnalysisRun", {
      metadata: {
        name: "stray",
        labels: { [POD_HASH_LABEL]: "gone" },
        ownerReferences: [controllerReference(world.rollout)],
      },
      spec: { metrics: [] },
      status: { phase: "Running" },
    });
    expect(nextPlan(world)).toMatchObject({ effects: [{ action: { verb: "delete" } }], irreversible: true });
  });

  test("before it switches the active Service", () => {
    const world = World.healthy(blueGreen({ autoPromotionEnabled: false }))
      .release("v2")
      .settle();
    expect(nextPlan(world).irreversible).toBe(false);
    expect(nextPlan(world.resume()).irreversible).toBe(true);
  });
});
