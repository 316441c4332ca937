// A Rollout's gates and its stable pods, through what users and other controllers do to it.
import { expect, test } from "@jest/globals";
import {
  AnalysisRun,
  Deployment,
  Ingress,
  Pod,
  POD_HASH_LABEL,
  ReplicaSet,
  Rollout,
} from "@slipway/resources";
import {
  App,
  describeWithSandbox,
  eventually,
  gate,
  podTemplate,
  rolloutManifest,
  shared,
} from "../support/index.ts";

const services = { stableService: "stable", canaryService: "canary" };
const steps = [{ setWeight: 50 }, { analysis: gate }];
const measuring = { currentStepIndex: 1, canary: { currentStepAnalysisRunStatus: { status: "Running" } } };

describeWithSandbox("a Rollout", () => {
  test.concurrent(
    "fast-tracks only what has been stable, and passes nothing on a terminated run",
    async () => {
      const app = await App.deploy(
        shared,
        { canary: { steps } },
        { replicas: 2, rollbackWindow: { revisions: 3 } },
      );
      for (const [version, health, phase] of [
        ["v2", "bad", "Degraded"],
        ["v3", "good", "Healthy"],
      ]) {
        app.health = "unknown";
        await app.release(version);
        await app.expectStatus(measuring);
        // The window goes by creation times, which are in whole seconds.
        const created = Date.parse((await app.sets())[version].metadata.creationTimestamp);
        await eventually(() => expect(Date.now()).toBeGreaterThan(created + 1000));
        app.health = health;
        await app.expectStatus({ phase });
      }

      app.health = "unknown";
      await app.release("v2");
      const { canary } = await app.expectStatus({ ...measuring, stableRS: await app.hash("v3") });
      await app.ns.patch(AnalysisRun, canary.currentStepAnalysisRunStatus.name, {
        spec: { terminate: true },
      });
      await app.expectStatus({ message: "InconclusiveAnalysisRun", stableRS: await app.hash("v3") });
    },
  );

  test.concurrent(
    "keeps its stable revision through a new selector, a lost status and a deleted set",
    async () => {
      const app = await App.prepare(shared, {});
      const deploy = (name, version) => {
        const labels = { app: name };
        const template = { ...podTemplate(version), metadata: { labels } };
        return app.ns.create(Deployment, {
          metadata: { name },
          spec: { replicas: 0, selector: { matchLabels: labels }, template },
        });
      };
      await deploy("one", "v1");
      await deploy("two", "v2");
      const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "one" };
      await app.ns.create(
        Rollout,
        rolloutManifest({ canary: { steps } }, { selector: undefined, template: undefined, workloadRef }),
      );
      const { stableRS } = await app.expectStatus({ phase: "Healthy" });

      await app.edit({ workloadRef: { name: "two" } });
      await app.expectStatus({ ...measuring, stableRS });
      await app.editStatus(null);
      await app.expectStatus({ ...measuring, stableRS });

      const hold = (finalizers) =>
        app.ns.kubectl([
          "patch",
          `replicaset/web-${stableRS}`,
          "--type=merge",
          `--patch=${JSON.stringify({ metadata: { finalizers } })}`,
        ]);
      await hold(["example.com/hold"]);
      await app.ns.kubectl(["delete", "replicaset", `web-${stableRS}`, "--cascade=orphan", "--wait=false"]);
      await app.expectStatus({
        stableRS,
        message: expect.stringContaining("is gone, and its pods still run"),
      });
      await app.edit({ workloadRef: { name: "one" } });
      await app.expectStatus({ message: expect.stringContaining("is being deleted") });
      await eventually(async () => {
        const { metadata } = await app.ns.get(ReplicaSet, `web-${stableRS}`);
        expect(metadata.finalizers).not.toContain("orphan");
      });
      await hold(null);
      await app.expectStatus({ phase: "Healthy", stableRS, replicas: 4 });
    },
  );

  test.concurrent("is not promoted until its background analysis has measured well", async () => {
    const app = await App.deploy(shared, { canary: { analysis: gate } }, { replicas: 1 });
    await app.release("v2");
    await app.expectStatus({ message: "waiting for the background analysis to measure" });
    app.health = "good";
    await app.expectStatus({ phase: "Healthy", stableRS: await app.hash("v2") });
  });

  test.concurrent("is aborted at its deadline although a pod flaps", async () => {
    const app = await App.deploy(shared, { canary: { steps } });
    await app.edit({
      progressDeadlineSeconds: 6,
      progressDeadlineAbort: true,
      template: podTemplate("v2", { "slipway/sim-ready": "false" }),
    });
    const pod = await eventually(async () => {
      const pods = await app.ns.list(Pod, `${POD_HASH_LABEL}=${await app.hash("v2")}`);
      expect(pods).toHaveLength(2);
      return pods[0];
    });
    let ready = false;
    await eventually(async () => {
      const { abort, message } = await app.status();
      // Each flap waits until the set has counted the last.
      if (!abort && ((await app.sets()).v2.status.readyReplicas ?? 0) === Number(ready)) {
        ready = !ready;
        await app.ns.patch(Pod, pod.metadata.name, {
          metadata: { annotations: { "slipway/sim-ready": String(ready) } },
        });
      }
      expect(message).toMatch(/^RolloutAborted: .*timed out/);
    });
  });

  test.concurrent.each([
    ["a bad step", { strategy: { canary: { steps: [{ setWeight: 120 }] } } }],
    ["a pod template that only the API server faults", { template: { spec: { dnsPolicy: "Sometimes" } } }],
    ["a misspelt Service", { strategy: { canary: { canaryService: "canry" } } }],
    [
      "a misspelt Ingress",
      { strategy: { canary: { trafficRouting: { nginx: { stableIngress: "sight" } } } } },
    ],
  ])("with %s follows its scale and can be aborted", async (_name, fault) => {
    const trafficRouting = { nginx: { stableIngress: "site" } };
    const strategy = { canary: { ...services, steps, trafficRouting, abortScaleDownDelaySeconds: 1 } };
    const app = await App.prepare(shared, strategy);
    const backend = { service: { name: "stable", port: { number: 80 } } };
    await app.ns.create(Ingress, {
      metadata: { name: "site" },
      spec: { rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }] },
    });
    await app.ns.create(Rollout, rolloutManifest(strategy, { replicas: 2 }));
    await app.expectStatus({ phase: "Healthy" });
    await app.release("v2");
    await app.expectStatus(measuring);

    await app.edit(fault);
    await app.expectStatus({ message: expect.stringMatching(/^InvalidSpec/) });
    await app.ns.kubectl(["scale", "rollout/web", "--replicas=4"]);
    await app.expectSizes({ v1: 4, v2: 2 });
    await app.expectStatus({ replicas: 6, HPAReplicas: 4 });

    app.health = "bad";
    await app.expectStatus({ abort: true, message: expect.stringMatching(/^InvalidSpec/) });
    await eventually(async () => expect((await app.status()).canary?.weights?.canary.weight ?? 0).toBe(0));
    await app.expectSelectors({ stable: "v1" });
    // Under a bad strategy the pods stay for the default delay of 30 s.
    await eventually(async () => {
      const { metadata, spec } = (await app.sets()).v2;
      expect(spec.replicas === 0 || "scale-down-deadline" in metadata.annotations).toBe(true);
    });
  });
});
