import { expect, test } from "@jest/globals";
import { AnalysisRun, INSTANCE_ID_LABEL, Lease, ReplicaSet, Rollout } from "@slipway/resources";
import { App, describeWithSandbox, eventually, gate, rolloutManifest } from "../support/index.ts";
import { pooledSandbox } from "../support/pool.ts";
import { restartWith } from "../support/service-processes.ts";
import { grantStatus } from "../support/replaced-tool.ts";

const steps = [{ setWeight: 25 }, { analysis: gate }, { setWeight: 50 }, { pause: { duration: 1 } }];
const strategy = { canary: { stableService: "stable", canaryService: "canary", steps } };

describeWithSandbox("in an outage", () => {
  const sandbox = pooledSandbox("gateway", "analysis", "traffic");
  const expectFresh = (fresh) =>
    eventually(async () =>
      expect(await sandbox.metrics("analysis")).toContain(
        `slipway_cache_fresh{kind="Rollout"} ${Number(fresh)}`,
      ),
    );

  /** An app whose v2 is at its gate. */
  async function onTrial() {
    const app = await App.deploy(sandbox, strategy);
    await app.release("v2");
    await app.expectStatus({ canary: { currentStepAnalysisRunStatus: { status: "Running" } } });
    return app;
  }

  async function expectOutcome(app, survivor) {
    await app.expectStatus({
      phase: survivor === "v2" ? "Healthy" : "Degraded",
      stableRS: await eventually(() => app.hash(survivor)),
    });
    await app.expectSizes({ v1: 0, v2: 0, [survivor]: 4 });
    await app.expectSelectors({ stable: survivor, canary: survivor });
    expect(await app.ns.list(AnalysisRun)).toHaveLength(1);
  }

  test.each(["analysis", "gateway", "nats", "traffic"])(
    "killing %s in mid-rollout changes no outcome",
    async (name) => {
      const [good, bad, starting] = await Promise.all([onTrial(), onTrial(), App.deploy(sandbox, strategy)]);
      await starting.release("v2");
      await sandbox.kill(name);
      [good.health, bad.health, starting.health] = ["good", "bad", "good"];
      await sandbox.start(name);
      await Promise.all([expectOutcome(good, "v2"), expectOutcome(bad, "v1"), expectOutcome(starting, "v2")]);
    },
  );

  test("with the gateway and NATS both dead, what is unsafe is undone and nothing advances", async () => {
    const [good, bad, badLater, aborted] = await Promise.all([onTrial(), onTrial(), onTrial(), onTrial()]);
    await sandbox.kill("gateway", "nats");
    bad.health = "bad";
    await expectOutcome(bad, "v1");

    await expectFresh(false);
    await sandbox.start("analysis");
    [good.health, badLater.health] = ["good", "bad"];
    await aborted.editStatus({ abort: true });
    await Promise.all([expectOutcome(badLater, "v1"), expectOutcome(aborted, "v1")]);

    await good.expectStatus({ canary: { currentStepAnalysisRunStatus: { status: "Successful" } } });
    await good.edit({ replicas: 8 });
    await good.expectSizes({ v1: 6, v2: 2 });
    await good.expectStatus({ currentStepIndex: 1, availableReplicas: 8 });

    await good.edit({ replicas: 4 });
    await sandbox.start("nats", "gateway");
    await expectOutcome(good, "v2");
  });

  test("beside Argo Rollouts, only Rollouts with Slipway's instance id are handled", async () => {
    const expectUnlabelled = (handled) =>
      eventually(async () =>
        expect(await sandbox.metrics("analysis")).toContain(`slipway_handles_unlabelled ${Number(handled)}`),
      );
    const app = await App.prepare(sandbox, {});
    await grantStatus(app.ns, "argo-rollouts", Rollout);
    await app.ns.create(Lease, { metadata: { name: "argo-rollouts-controller-lock" }, spec: {} });
    await expectUnlabelled(false);

    await app.ns.create(Rollout, rolloutManifest({ canary: {} }));
    await app.ns.create(
      Rollout,
      rolloutManifest({ canary: {} }, {}, { name: "ours", labels: { [INSTANCE_ID_LABEL]: "slipway" } }),
    );
    await app.ns.expectToReach(Rollout, "ours", { status: { phase: "Healthy" } });
    expect([await app.status(), (await app.ns.list(ReplicaSet)).length]).toEqual([undefined, 1]);

    await app.ns.delete(Lease, "argo-rollouts-controller-lock");
    await app.expectStatus({ phase: "Healthy" });
  });

  test("unless the operator lists loopback, a web metric cannot read the service's own metrics", async () => {
    await restartWith(sandbox, "analysis", { SLIPWAY_ALLOW_LOOPBACK: undefined });
    const ns = await sandbox.namespace();
    const url = `http://127.0.0.1:${sandbox.process("analysis").ports.metrics}/metrics`;
    const metric = { name: "own", consecutiveErrorLimit: 0, provider: { web: { url } } };
    await ns.create(AnalysisRun, { metadata: { name: "own" }, spec: { metrics: [metric] } });
    const { status } = await ns.expectToReach(AnalysisRun, "own", { status: { phase: "Error" } });
    expect(status.message).toContain("the address is loopback");
  });
});
