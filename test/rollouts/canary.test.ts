import { expect, test } from "@jest/globals";
import {
  AnalysisRun,
  AnalysisTemplate,
  Deployment,
  Pod,
  POD_HASH_LABEL,
  ReplicaSet,
  Rollout,
  Service,
  timestamp,
} from "@slipway/resources";
import {
  autoscaledReplicas,
  deployScalable,
  handOver,
  perPodRequests,
  routed,
} from "../support/autoscaling.ts";
import {
  App,
  describeWithSandbox,
  eventually,
  gate,
  podTemplate,
  rolloutManifest,
  shared,
} from "../support/index.ts";
import { expectCause } from "../support/why.ts";

const hold = { pause: {} };
const services = { stableService: "stable", canaryService: "canary" };

async function gatedOnPrometheus(address) {
  const args = [{ name: "hash", valueFrom: { podTemplateHashValue: "Latest" } }];
  const analysis = { templates: [{ templateName: "errors" }], args };
  const strategy = { canary: { ...services, steps: [{ setWeight: 25 }, { analysis }] } };
  const app = await App.prepare(shared, strategy);
  const requests = (filter) =>
    `sum(rate(http_requests_total{namespace="${app.ns.name}", rollouts_pod_template_hash="{{args.hash}}"${filter}}[10s]))`;
  const metric = {
    name: "errors",
    interval: "1s",
    count: 60,
    inconclusiveLimit: 60,
    consecutiveSuccessLimit: 2,
    consecutiveErrorLimit: 0,
    successCondition: "len(result) > 0 && result[0] < 0.05",
    failureCondition: "len(result) > 0 && result[0] >= 0.05",
    provider: { prometheus: { address, query: `${requests(', code="500"')} / ${requests("")}` } },
  };
  // Not an edit of `gate`: a run could start from the copy that is still cached.
  await app.ns.create(AnalysisTemplate, {
    metadata: { name: "errors" },
    spec: { args: [{ name: "hash" }], metrics: [metric] },
  });
  await app.ns.create(Rollout, rolloutManifest(strategy));
  await app.expectStatus({ phase: "Healthy" });
  return app;
}

describeWithSandbox("a canary", () => {
  test.concurrent("is promoted or rolled back by what Prometheus measures", async () => {
    const app = await gatedOnPrometheus(shared.env.PROMETHEUS_URL);
    await app.release("v2");
    await app.expectStatus({ phase: "Healthy" });
    await app.expectSizes({ v1: 0, v2: 4 });
    await app.expectSelectors({ stable: "v2", canary: "v2" });

    await app.release("v3", { "slipway/sim-error-rate": "0.5" });
    await app.expectStatus({
      phase: "Degraded",
      message: expect.stringContaining('Metric "errors" assessed Failed'),
      stableRS: await app.hash("v2"),
    });
    await app.expectSizes({ v1: 0, v2: 4, v3: 0 });
    await app.expectSelectors({ stable: "v2", canary: "v2" });
    await eventually(async () => {
      const reasons = (await app.ns.events("web")).map(({ reason }) => reason);
      expect(reasons).toEqual(
        expect.arrayContaining([
          "SwitchService",
          "AnalysisRunSuccessful",
          "RolloutCompleted",
          "AnalysisRunFailed",
          "RolloutAborted",
        ]),
      );
    });
  });

  test.concurrent("is rolled back, never passed, when Prometheus cannot be reached", async () => {
    const app = await gatedOnPrometheus("http://127.0.0.1:1");
    await app.release("v2");
    await app.expectStatus({ phase: "Degraded", message: expect.stringContaining("assessed Error") });
    await app.expectSizes({ v1: 4, v2: 0 });
    expect(await app.ns.list(AnalysisRun)).toMatchObject([
      { status: { phase: "Error", metricResults: [{ measurements: [{ phase: "Error" }] }] } },
    ]);
  });

  test.concurrent("obeys the patches that kubectl plugins and Argo CD send", async () => {
    const app = await App.deploy(shared, {
      canary: {
        ...services,
        steps: [{ setWeight: 25 }, hold, { analysis: gate }, { setWeight: 50 }, hold, hold],
      },
    });
    await app.release("v2");
    await app.expectStatus({ phase: "Paused", currentStepIndex: 1 });
    await app.expectSelectors({ stable: "v1", canary: "v2" });

    await app.editStatus({ abort: true });
    await app.expectSizes({ v1: 4, v2: 0 });
    await app.editStatus({ abort: null });
    await app.expectStatus({ phase: "Paused", currentStepIndex: 1 });

    await app.editStatus({ pauseConditions: null });
    const { canary } = await app.expectStatus({
      currentStepIndex: 2,
      canary: { currentStepAnalysisRunStatus: { status: "Running" } },
    });
    await app.editStatus({ pauseConditions: null, currentStepIndex: 3 });
    await app.ns.expectToReach(AnalysisRun, canary.currentStepAnalysisRunStatus.name, {
      spec: { terminate: true },
    });
    await app.expectStatus({ phase: "Paused", currentStepIndex: 4 });

    await app.editStatus({ promoteFull: true });
    await app.expectStatus({ phase: "Healthy", stableRS: await app.hash("v2") });
  });

  test.concurrent(
    "finishes although another client keeps writing its ReplicaSets and its scale",
    async () => {
      const roles = {
        canaryMetadata: { labels: { role: "canary" } },
        stableMetadata: { labels: { role: "stable" } },
      };
      const app = await App.deploy(
        shared,
        { canary: { ...roles, steps: [{ setWeight: 10 }, { pause: { duration: "5s" } }] } },
        { replicas: 10 },
      );
      const stopRecording = await app.record(Rollout);
      await app.release("v2");

      let round = 0;
      await eventually(async () => {
        round++;
        await app.ns.patch(Rollout, "web", { spec: { replicas: 10 + (round % 3) } }, "scale");
        const sets = await app.ns.list(ReplicaSet);
        for (const { metadata } of sets)
          await app.ns.patch(ReplicaSet, metadata.name, {
            metadata: { annotations: { theirs: String(round) } },
          });
        expect([round >= 60, round % 3]).toEqual([true, 2]);
      }, 150_000);

      await app.expectStatus({ phase: "Healthy", updatedReplicas: 12 });
      await eventually(async () => {
        const pods = await app.ns.list(Pod);
        expect(
          pods.map(({ metadata, spec }) => `${spec.containers[0].image} ${metadata.labels.role}`),
        ).toEqual(Array(12).fill("web:v2 stable"));
      });
      expect(Object.values(await app.sets()).map(({ metadata }) => metadata.annotations.theirs)).toEqual([
        String(round),
        String(round),
      ]);
      expect((await stopRecording()).map(({ status }) => status.phase)).not.toContain("Degraded");
    },
  );

  test.concurrent("follows its scale while paused by hand", async () => {
    const app = await App.deploy(shared, { canary: { steps: [{ setWeight: 20 }, hold] } }, { replicas: 5 });
    await app.release("v2");
    await app.expectStatus({ currentStepIndex: 1 });
    await app.edit({ paused: true });
    await app.ns.kubectl(["scale", "rollout/web", "--replicas=10"]);
    await app.expectSizes({ v1: 8, v2: 2 });
    await app.expectStatus({ phase: "Paused", currentStepIndex: 1, HPAReplicas: 10 });
    const scale = JSON.parse(
      await app.ns.kubectl(["get", "rollout/web", "--subresource=scale", "-o", "json"]),
    );
    expect(scale.status).toEqual({ replicas: 10, selector: "app=web" });

    await app.edit({ paused: false, template: podTemplate("v1") });
    await app.expectStatus({ phase: "Healthy" });
    await app.edit({ paused: true, replicas: 12 });
    await app.expectSizes({ v1: 12, v2: 0 });
  });

  test.concurrent(
    "stays at 10 replicas under a real autoscaler, with an extra pod behind a router",
    async () => {
      const app = await deployScalable(shared, routed({ steps: [{ setWeight: 10 }, hold] }));
      await app.release("v2");
      await app.expectStatus({ phase: "Paused", replicas: 11 });
      expect(await autoscaledReplicas(app, perPodRequests, { stable: 0.9, canary: 0.1 }, [1000])).toEqual([
        10,
      ]);
    },
  );

  test.concurrent(
    "takes a Deployment's place at its size, and gives that back when it is deleted",
    async () => {
      const app = await handOver(shared);
      await app.expectStatus({ phase: "Healthy", availableReplicas: 8 });
      await app.ns.expectToReach(Deployment, "old", { spec: { replicas: 0 } });
      await app.ns.delete(Rollout, "web");
      await app.ns.expectToReach(Deployment, "old", { spec: { replicas: 8 } });
    },
  );

  test.concurrent("restarts in mid-update, and waits for a disruption budget", async () => {
    const app = await App.deploy(
      shared,
      { canary: { maxSurge: 1, maxUnavailable: 0, steps: [{ setWeight: 33 }, hold] } },
      { replicas: 2 },
    );
    await app.release("v2");
    await app.expectStatus({ phase: "Paused", availableReplicas: 3 });
    await app.ns.kubectl(["create", "poddisruptionbudget", "all", "--selector=app=web", "--min-available=3"]);
    const stopRecording = await app.record(Rollout);

    const restartAt = timestamp(Date.now() + 1000);
    await app.edit({ restartAt });
    await expectCause(app.ns, "Rollout/web", "Rollout", /PodDisruptionBudget all allows no eviction/);
    await app.ns.kubectl(["delete", "poddisruptionbudget", "all"]);
    await app.editStatus({ pauseConditions: null });

    await app.expectStatus({ phase: "Healthy", restartedAt: restartAt });
    expect((await app.ns.events("web")).filter(({ reason }) => reason === "RestartBlocked")).toMatchObject([
      { type: "Warning", message: expect.stringContaining("PodDisruptionBudget all") },
    ]);
    await eventually(async () =>
      expect((await app.ns.list(Pod)).map(({ metadata }) => metadata.creationTimestamp >= restartAt)).toEqual(
        [true, true],
      ),
    );
    expect(
      Math.min(...(await stopRecording()).map(({ status }) => status.availableReplicas ?? 0)),
    ).toBeGreaterThanOrEqual(1);
  });

  test.concurrent("whose pods never become ready is aborted at its deadline", async () => {
    const app = await App.deploy(shared, { canary: {} });
    await app.edit({
      progressDeadlineSeconds: 3,
      progressDeadlineAbort: true,
      template: podTemplate("v2", { "slipway/sim-ready": "false" }),
    });
    await app.expectStatus({ abort: true, message: expect.stringContaining("has timed out progressing") });
    await app.expectSizes({ v1: 4, v2: 0 });
  });

  test.concurrent("has a reset Service repaired, and gives its Services back", async () => {
    const app = await App.deploy(shared, { canary: services });
    await app.ns.patch(Service, "stable", { spec: { selector: { [POD_HASH_LABEL]: null } } });
    await app.expectSelectors({ stable: "v1" });

    const expectReleased = (name) =>
      eventually(async () => {
        const { metadata, spec } = await app.ns.get(Service, name);
        expect([metadata.annotations, spec.selector]).toEqual([undefined, { app: "web" }]);
      });
    await app.edit({ strategy: { canary: { canaryService: null } } });
    await expectReleased("canary");
    await app.ns.delete(Rollout, "web");
    await expectReleased("stable");
  });

  test.concurrent("causes no write once settled, however often it is woken", async () => {
    const app = await App.deploy(shared, { canary: { ...services, steps: [{ analysis: gate }] } });
    app.health = "good";
    await app.release("v2");
    await app.expectStatus({ phase: "Healthy", stableRS: await eventually(() => app.hash("v2")) });
    await app.expectSelectors({ stable: "v2", canary: "v2" });

    const passes = async () =>
      Number(
        new RegExp(`^rollout_reconcile_count{.*namespace="${app.ns.name}".*} (\\d+)`, "m").exec(
          await shared.metrics("analysis"),
        )[1],
      );
    const wake = async (round) => {
      const before = await passes();
      await app.ns.patch(Service, "stable", { metadata: { labels: { round: String(round) } } });
      await eventually(async () => expect(await passes()).toBeGreaterThan(before));
    };
    await wake(0);
    const writes = app.ns.writes();
    for (let round = 1; round <= 5; round++) await wake(round);
    expect(writes.length).toBeGreaterThan(0);
    expect(app.ns.writes()).toEqual(writes);
  });
});

describeWithSandbox("an invalid Rollout", () => {
  const withPodSpec = (podSpec) => ({
    template: { ...podTemplate("v1"), spec: { ...podTemplate("v1").spec, ...podSpec } },
  });

  test.concurrent("gets InvalidSpec naming the field, scales nothing, and holds up no other", async () => {
    const { ns } = await App.prepare(shared, {});
    const faults = [
      ["spec.strategy.canary.steps[0].setWeight", { strategy: { canary: { steps: [{ setWeight: 120 }] } } }],
      ["spec.strategy.canary.stableService", { strategy: { canary: { stableService: "../secrets/x" } } }],
      ["spec.selector", { selector: { matchLabels: { "a=b,c": "d" } } }],
      ["spec.template.spec.containers", withPodSpec({ containers: [] })],
      ["spec.template.spec.overhead", withPodSpec({ overhead: { cpu: "plenty" } })],
      ["spec.template.spec.dnsPolicy", withPodSpec({ dnsPolicy: "Sometimes" })],
    ];
    for (const [index, [, spec]] of faults.entries())
      await ns.create(Rollout, rolloutManifest({ canary: {} }, spec, { name: `bad-${index}` }));
    await ns.create(Rollout, rolloutManifest({ canary: {} }));

    await ns.expectToReach(Rollout, "web", { status: { phase: "Healthy" } });
    for (const [index, [field]] of faults.entries()) {
      const condition = {
        type: "InvalidSpec",
        status: "True",
        message: expect.stringContaining(`is invalid: ${field}`),
      };
      await ns.expectToReach(Rollout, `bad-${index}`, {
        status: { phase: "Degraded", conditions: [condition] },
      });
    }
    expect((await ns.list(ReplicaSet)).map(({ metadata }) => metadata.ownerReferences[0].name)).toEqual([
      "web",
    ]);
  });

  test.concurrent("starts when what it was missing appears", async () => {
    const app = await App.prepare(shared, {});
    await app.ns.create(Rollout, rolloutManifest({ canary: { stableService: "late" } }));
    await app.expectStatus({ message: expect.stringContaining('service "late" not found') });
    await app.ns.kubectl(["create", "service", "clusterip", "late", "--tcp=80"]);
    await app.expectStatus({ message: expect.stringContaining('has unmatch label "app"') });
    await app.ns.patch(Service, "late", { spec: { selector: { app: "web" } } });
    await app.expectStatus({ phase: "Healthy" });
  });
});
