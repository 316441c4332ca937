// Kubernetes' own autoscaler, eviction API and garbage collector, under Argo Rollouts' CRDs where the corpus has them.
import { expect, test } from "@jest/globals";
import {
  AnalysisRun,
  Deployment,
  isPodActive,
  isPodReady,
  Pod,
  Rollout,
  timestamp,
} from "@slipway/resources";
import {
  autoscale,
  autoscaledReplicas,
  deployScalable,
  handOver,
  perPodRequests,
  routed,
  scalableTemplate,
} from "../support/autoscaling.ts";
import { inCorpus } from "../support/corpus.ts";
import { App, describeWithSandbox, eventually, gate, ownSandbox, without } from "../support/index.ts";
import { expectCause } from "../support/why.ts";

const paused = (step) => ({ steps: [step, { pause: {} }] });
const cpu = (averageUtilization) => ({
  type: "Resource",
  resource: { name: "cpu", target: { type: "Utilization", averageUtilization } },
});
const STEADY = [1000, 950, 1000];
const SLOW = { "slipway/sim-ready-after": "1s" };

/** The fewest ready pods that there were at once, from the versions of the pods that were recorded. */
function fewestReady(versions: Pod[], atStart: number) {
  const ready = new Set();
  const counts = versions.map((pod) => {
    ready[isPodReady(pod) && isPodActive(pod) ? "add" : "delete"](pod.metadata.uid);
    return ready.size;
  });
  return Math.min(...counts.slice(atStart - 1));
}

describeWithSandbox("autoscalers, restarts and hand-overs", () => {
  const crds = process.env.SLIPWAY_CORPUS ? ["--crds", inCorpus("argo-rollouts", "crds")] : [];
  const sandbox = ownSandbox([...without("stages", "ibu"), ...crds]);
  const expectDeployment = (app, replicas) => app.ns.expectToReach(Deployment, "old", { spec: { replicas } });

  test.concurrent.each([
    ["a router at 10%", routed(paused({ setWeight: 10 })), { stable: 0.9, canary: 0.1 }],
    ["a router at 50%", routed(paused({ setWeight: 50 })), { stable: 0.5, canary: 0.5 }],
    [
      "dynamicStableScale",
      routed({ ...paused({ setWeight: 15 }), dynamicStableScale: true }),
      { stable: 0.85, canary: 0.15 },
    ],
    ["no router", { canary: { stableService: "stable", ...paused({ setWeight: 5 }) } }, { stable: 1 }],
  ])("10 replicas stay 10 with %s", async (_name, strategy, shares) => {
    const app = await deployScalable(sandbox, strategy);
    await app.edit({ template: scalableTemplate("v2") });
    await app.expectStatus({ phase: "Paused" });
    expect(await autoscaledReplicas(app, perPodRequests, shares, STEADY)).toEqual([10]);
    expect(await autoscaledReplicas(app, cpu(100), shares, STEADY)).toEqual([10]);
  });

  const blueGreen = { activeService: "active", previewService: "preview", scaleDownDelaySeconds: 600 };
  test.concurrent.each([
    [
      "setCanaryScale",
      routed(paused({ setCanaryScale: { replicas: 5 } })),
      "Paused",
      { stable: 1, canary: 0 },
    ],
    [
      "an old set behind a router",
      routed({ scaleDownDelaySeconds: 600 }),
      "Healthy",
      { stable: 1, canary: 0 },
    ],
    [
      "a preview",
      { blueGreen: { ...blueGreen, autoPromotionEnabled: false } },
      "Paused",
      { active: 1, preview: 0 },
    ],
    ["an old blue-green set", { blueGreen }, "Healthy", { active: 1, preview: 0 }],
  ])("the idle pods of %s are not taken for load", async (_name, strategy, phase, shares) => {
    const idling = { "slipway/sim-idle-millicores": "50" };
    const app = await deployScalable(sandbox, strategy, idling);
    await app.edit({ template: scalableTemplate("v2", idling) });
    await app.expectStatus({ phase });
    expect(await autoscaledReplicas(app, cpu(150), shares, STEADY)).toEqual([10]);
    expect(await autoscaledReplicas(app, perPodRequests, shares, STEADY)).toEqual([10]);
  });

  test.concurrent("more load scales both sets of a paused canary", async () => {
    const app = await deployScalable(sandbox, routed(paused({ setWeight: 10 })));
    await app.release("v2");
    await app.expectStatus({ phase: "Paused" });
    expect(await autoscaledReplicas(app, perPodRequests, { stable: 1, canary: 0 }, [1500, 1450])).toEqual([
      10, 15,
    ]);
    await app.expectSizes({ v1: 15, v2: 2 });
  });

  test.concurrent(
    "a gate that loses its pods to a scale to zero is run again when they are back",
    async () => {
      const app = await deployScalable(sandbox, routed({ steps: [{ setWeight: 10 }, { analysis: gate }] }));
      await app.release("v2");
      await app.expectStatus({ canary: { currentStepAnalysisRunStatus: { status: "Running" } } });
      await app.ns.kubectl(["scale", "rollout/web", "--replicas=0"]);
      await app.expectSizes({ v1: 0, v2: 0 });
      await eventually(async () =>
        expect(await app.ns.list(AnalysisRun)).toMatchObject([{ spec: { terminate: true } }]),
      );
      app.health = "good";
      await expectCause(app.ns, "Rollout/web", "Rollout", /scaled to zero/);
      await app.ns.kubectl(["scale", "rollout/web", "--replicas=2"]);
      await app.expectStatus({ phase: "Healthy", stableRS: await app.hash("v2") });
      expect(await app.ns.list(AnalysisRun)).toHaveLength(2);
    },
  );

  test.concurrent("one replica is restarted without a gap, also under a budget that needs it", async () => {
    const template = scalableTemplate("v1", SLOW);
    const app = await App.deploy(sandbox, { canary: { maxUnavailable: 0 } }, { replicas: 1, template });
    for (const name of ["a", "b"])
      await app.ns.kubectl([
        "create",
        "poddisruptionbudget",
        name,
        "--selector=app=web",
        "--min-available=1",
      ]);
    const stopRecording = await app.record(Pod);
    const restartAt = timestamp(Date.now() + 1000);
    await app.edit({ restartAt });
    await expectCause(app.ns, "Rollout/web", "Rollout", /PodDisruptionBudgets a and b select the same pod/);
    await app.ns.kubectl(["delete", "poddisruptionbudget", "b"]);
    await app.expectStatus({ phase: "Healthy", restartedAt: restartAt, replicas: 1 });
    expect(fewestReady(await stopRecording(), 1)).toBe(1);
  });

  test.concurrent(
    "8 pods stay 8 through a hand-over, with an autoscaler left on the Deployment",
    async () => {
      let stopRecording;
      const app = await handOver(sandbox, SLOW, async (each) => {
        await autoscale(each, cpu(100), { apiVersion: "apps/v1", kind: "Deployment", name: "old" }, 8);
        stopRecording = await each.record(Pod);
      });
      await app.expectStatus({ phase: "Healthy", availableReplicas: 8 });
      await expectDeployment(app, 0);
      expect(fewestReady(await stopRecording(), 8)).toBe(8);
      await app.ns.kubectl(["scale", "deployment/old", "--replicas=8"]);
      await expectDeployment(app, 0);
    },
  );

  test.concurrent.each(["foreground", "orphan"])(
    "a deletion with --cascade=%s gives the replicas back",
    async (how) => {
      const app = await handOver(sandbox);
      await expectDeployment(app, 0);
      await app.ns.kubectl(["delete", "rollout/web", `--cascade=${how}`]);
      await app.ns.expectToReach(Deployment, "old", {
        spec: { replicas: 8 },
        status: { availableReplicas: 8 },
      });
    },
  );

  test("a deletion waits for nothing while Slipway is down, and is made up for afterwards", async () => {
    const app = await handOver(sandbox);
    await expectDeployment(app, 0);
    await sandbox.stop("analysis");
    await app.ns.kubectl(["delete", "rollout/web"]);
    expect(await app.ns.get(Rollout, "web")).toBeUndefined();
    await sandbox.start("analysis");
    await expectDeployment(app, 8);
  });

  test("a killed node leaves discovery and the deletion of namespaces working", async () => {
    const app = new App(await sandbox.namespace());
    await autoscale(app, cpu(100));
    await eventually(async () => expect(await sandbox.kubectl(["api-resources"])).toContain("PodMetrics"));
    await sandbox.kill("node");
    await eventually(async () =>
      expect(await sandbox.kubectl(["api-resources"])).not.toContain("PodMetrics"),
    );
    await sandbox.kubectl(["delete", "namespace", app.ns.name]);
  });
});
