import { afterAll, expect, test } from "@jest/globals";
import {
  AnalysisRun,
  AnalysisTemplate,
  INSTANCE_ID_LABEL,
  KARGO,
  Pod,
  Rollout,
  Secret,
  Stage,
  Warehouse,
} from "@slipway/resources";
import { launchExtraReplica } from "../support/service-processes.ts";
import {
  App,
  createProject,
  describeWithSandbox,
  eventually,
  gate,
  rolloutManifest,
  shared,
  succeeded,
} from "../support/index.ts";
import { createFreight, createPromotion, createStage, blockingServer, running } from "../support/stages.ts";

const THEIRS = { labels: { [INSTANCE_ID_LABEL]: "theirs" } };
const holderOf = ({ metadata }) => metadata.labels?.[INSTANCE_ID_LABEL];

describeWithSandbox("slipway migrate", () => {
  let other;
  afterAll(() => other?.child.kill() && other.finished);

  test.concurrent(
    "moves a Rollout in and back in mid-analysis, with its step, its run and every pod",
    async () => {
      other = launchExtraReplica(shared, "analysis", {
        SLIPWAY_KUBECONFIG: shared.env.KUBECONFIG,
        SLIPWAY_NAMESPACE: (await shared.namespace()).name,
        SLIPWAY_INSTANCE_ID: "second",
        SLIPWAY_UNLABELLED: "never",
      });
      const strategy = { canary: { steps: [{ setWeight: 50 }, { analysis: gate }, { pause: {} }] } };
      const app = await App.deploy(shared, strategy, {}, { labels: { [INSTANCE_ID_LABEL]: "second" } });
      const { ns } = app;
      await app.release("v2");
      await app.expectStatus({ canary: { currentStepAnalysisRunStatus: { status: "Running" } } });
      await app.expectSizes({ v1: 2, v2: 2 });
      // A set does not count its pods that are terminating.
      await eventually(async () => expect(await ns.list(Pod)).toHaveLength(4));
      const standing = async () => ({
        pods: (await ns.list(Pod)).map(({ metadata }) => metadata.uid),
        runs: (await ns.list(AnalysisRun)).map(({ metadata }) => metadata.uid),
        step: (await app.status()).currentStepIndex,
      });
      const before = await standing();
      async function expectMeasuredBy(id, user) {
        const writes = () =>
          shared
            .audit()
            .filter(
              ({ objectRef }) => objectRef?.namespace === ns.name && objectRef.resource === "analysisruns",
            );
        const from = writes().length;
        await eventually(() =>
          expect(
            writes()
              .slice(from)
              .slice(-2)
              .map((each) => each.user.username),
          ).toEqual([user, user]),
        );
        expect([await ns.get(Rollout, "web"), ...(await ns.list(AnalysisRun))].map(holderOf)).toEqual([
          id,
          id,
        ]);
        expect(await standing()).toEqual(before);
      }

      expect(await succeeded(ns.slipway("migrate", "ro/web", "--dry-run"))).toMatch(
        /^rollout\/web: .*\(dry run\)\nanalysisrun\/web-/,
      );
      await expectMeasuredBy("second", "admin");
      expect(await succeeded(ns.slipway("migrate", "ro/web"))).toContain(
        `in git, or the next sync may undo it:\n  metadata:\n    labels:\n      ${INSTANCE_ID_LABEL}: slipway`,
      );
      await expectMeasuredBy("slipway", "system:serviceaccount:slipway-system:slipway-analysis");
      expect(await succeeded(ns.slipway("migrate", "ro/web"))).toContain("already");
      for (let times = 0; times < 2; times++) await succeeded(ns.slipway("migrate", "ro/web", "--back"));
      await expectMeasuredBy("second", "admin");

      app.health = "good";
      await app.expectStatus({ phase: "Paused", currentStepIndex: 2 });
      expect(await standing()).toEqual({ ...before, step: 2 });
    },
  );

  test.concurrent(
    "does not move a Rollout whose nested template needs a provider or a Secret that is not there",
    async () => {
      const [ns, elsewhere] = await Promise.all([shared.namespace(), shared.namespace()]);
      await elsewhere.create(Secret, { metadata: { name: ns.name } });
      const metrics = [
        { name: "a", provider: { wavefront: {} } },
        { name: "b", successCondition: "true", provider: { newRelic: { profile: ns.name, query: "q" } } },
      ];
      await ns.create(AnalysisTemplate, { metadata: { name: "inner" }, spec: { metrics } });
      await ns.create(AnalysisTemplate, {
        metadata: { name: "gate" },
        spec: { templates: [{ templateName: "inner" }] },
      });
      await ns.create(Rollout, rolloutManifest({ canary: { steps: [{ analysis: gate }] } }, {}, THEIRS));
      const { code, stdout } = await ns.slipway("migrate", "rollout", "web");
      expect([code, holderOf(await ns.get(Rollout, "web"))]).toEqual([1, "theirs"]);
      expect(stdout).toContain("wavefront is not supported");
      expect(stdout).toContain(`is not in namespace "slipway-system"; copy it from ${elsewhere.name}`);
    },
  );

  test.concurrent("does not move a Rollout whose controller is behind", async () => {
    const app = await App.deploy(shared, { canary: {} }, { replicas: 1 });
    await app.ns.patch(Rollout, "web", { metadata: THEIRS, spec: { replicas: 2 } });
    expect(await app.ns.slipway("migrate", "ro/web")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not yet seen"),
    });
  });

  test.concurrent("does not move a Warehouse whose credential only Kargo would find", async () => {
    const [ns, global] = await Promise.all([createProject(shared), shared.namespace()]);
    const repoURL = `127.0.0.1:1/${ns.name}`;
    const secret = {
      metadata: { name: "login", labels: { [KARGO.credentialType]: "image" } },
      stringData: { repoURL, username: "a", password: "hunter2" },
    };
    await global.create(Secret, secret);
    await ns.create(Warehouse, {
      metadata: { name: "app" },
      spec: { shard: "theirs", subscriptions: [{ image: { repoURL } }] },
    });
    const refused = await ns.slipway("migrate", "warehouse/app");
    expect(refused).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`the Secret ${global.name}/login; copy it to ${ns.name}`),
    });
    expect(refused.stdout).not.toContain("hunter2");
    await ns.create(Secret, secret);
    await succeeded(ns.slipway("migrate", "warehouse/app"));
    expect((await ns.get(Warehouse, "app")).spec.shard).toBe("slipway");
  });

  test.concurrent("moves a Stage with its queue, but not while it is being promoted to", async () => {
    const [ns, server] = await Promise.all([createProject(shared), blockingServer()]);
    await ns.create(Warehouse, {
      metadata: { name: "app" },
      spec: { shard: "theirs", subscriptions: [{ image: { repoURL: "127.0.0.1:1/a" } }] },
    });
    await createStage(
      ns,
      "prod",
      { direct: true },
      { shard: "theirs", ...running({ uses: "http", config: { url: server.url, timeout: "60s" } }) },
    );
    await createPromotion(ns, "deploy", "prod", await createFreight(ns, "1"));
    expect(await succeeded(ns.slipway("migrate", "stage/prod"))).toContain("spec:\n    shard: slipway");
    await server.asked();
    expect(await ns.slipway("migrate", "stage/prod", "--back")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("the Promotion deploy is under way"),
    });
    await server.answer(true);
    await ns.expectToReach(Stage, "prod", { status: { lastPromotion: { name: "deploy" } } });
    await succeeded(ns.slipway("migrate", "stage/prod", "--back"));
    expect((await ns.get(Stage, "prod")).spec.shard).toBe("theirs");
  });
});
