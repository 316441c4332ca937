// One story: Slipway runs alone, Kargo is installed beside it, and Kargo is uninstalled.
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import {
  AnalysisTemplate,
  ConfigMap,
  Freight,
  KARGO,
  Lease,
  Namespace,
  Project,
  ProjectConfig,
  Promotion,
  Secret,
  Stage,
  Warehouse,
} from "@slipway/resources";
import { startGitServer } from "@slipway/sandbox/servers/git";
import { abortRunning, followRemedy, IDLE, redeploy } from "../support/hand-back.ts";
import { createProject, eventually, ownSandbox, slipway, succeeded, without } from "../support/index.ts";
import { kargoWouldPromote, kargoWouldRecord } from "../support/kargo-order.ts";
import {
  autoPromoteTo,
  blockingServer,
  createStage,
  promotionsTo,
  reconciled,
  running,
} from "../support/stages.ts";
import { KARGO_CRDS, KargoBesideSlipway } from "./support/kargo.ts";
import { describeWithPeers, peerPath, startPeer } from "./support/peers.ts";

const PEERS = ["PEER_KARGO", "PEER_KARGO_SOURCE", "PEER_ARGO_ROLLOUTS"];
const OURS = { shard: "slipway" };
const DIRECT = { direct: true };
const SHARED = "kargo-shared-resources";

const historyOf = ({ status }) => status.freightHistory.map(({ items }) => items["Warehouse/app"].name);
const asking = ({ url }) => running({ uses: "http", config: { url, timeout: "120s" } });
const migrate = (ns, ...args) => succeeded(ns.slipway("migrate", ...args));
const expectVerified = (ns, freight, stage) =>
  ns.expectToReach(Freight, freight, { status: { verifiedIn: { [stage]: {} } } });

/** A verification that passes or fails as the server answers. */
async function judgedBy(ns, { url }) {
  const web = { url, jsonPath: "{$.ok}", timeoutSeconds: 120 };
  const metrics = [{ name: "ok", successCondition: "result == true", provider: { web } }];
  await ns.create(AnalysisTemplate, { metadata: { name: "smoke" }, spec: { metrics } });
  return { verification: { analysisTemplates: [{ name: "smoke" }] } };
}

describeWithPeers("moving between Kargo and Slipway", PEERS, () => {
  const sandbox = ownSandbox([...KARGO_CRDS, ...without("ibu", "traffic")]);
  const kargo = new KargoBesideSlipway(sandbox);
  const cli = (...args) => slipway(args, { env: sandbox.env });
  const expectGone = (kind, ref) =>
    eventually(async () => expect(await sandbox.client.get(kind, ref)).toBeUndefined());
  const redeployed = {};
  let git;

  /** A Project whose Warehouse follows a repository. `release` commits there, and returns the new Freight's name. */
  async function openShop(warehouse = {}) {
    const ns = await createProject(sandbox);
    const repository = await git.createRepository(ns.name);
    let count = 0;
    async function release() {
      const id = await repository.commit({ version: String(++count) });
      const annotations = { [KARGO.refresh]: id };
      const spec = { ...warehouse, subscriptions: [{ git: { repoURL: repository.url, branch: "main" } }] };
      await (count === 1
        ? ns.create(Warehouse, { metadata: { name: "app" }, spec })
        : ns.patch(Warehouse, "app", { metadata: { annotations } }));
      return eventually(
        async () => (await ns.list(Freight)).find(({ commits }) => commits[0].id === id)!.metadata.name,
      );
    }
    return { ns, release };
  }

  beforeAll(async () => {
    git = await startGitServer({ anonymous: true });
    await Promise.all(
      ["prod", "test"].map(async (stage) => {
        const { ns, release } = await openShop();
        const freight = [await release(), await release()];
        await createStage(ns, stage, DIRECT, { ...OURS, ...IDLE });
        await redeploy(ns, stage, ...freight);
        redeployed[stage] = { ns, release, freight };
      }),
    );
    // Without this setting Helm would delete the CRDs too.
    await kargo.install("crds.keep=false");
  });
  afterAll(async () => {
    await git.close();
    await kargo.stop();
  });

  describe("side by side", () => {
    test.concurrent(
      "Freight crosses a mixed pipeline both ways, and each part goes in and back",
      async () => {
        const [{ ns, release }, judge] = await Promise.all([openShop(), blockingServer()]);
        const stages = ["dev", "test", "prod"];
        await createStage(ns, "dev", DIRECT, await judgedBy(ns, judge));
        await createStage(ns, "test", { stages: ["dev"] }, OURS);
        await createStage(ns, "prod", { stages: ["test"] });
        await autoPromoteTo(ns, ...stages);
        const shipped = [];
        /** Moves these while the first Stage is being verified. */
        async function ship(...moves) {
          shipped.unshift(await release());
          await judge.asked();
          for (const move of moves) await migrate(ns, ...move.split(" "));
          await judge.answer(true);
          await expectVerified(ns, shipped[0], "prod");
        }

        await ship("stage/dev", "stage/test --back", "stage/prod", "warehouse/app");
        await ship("stage/dev --back", "stage/prod --back", "warehouse/app --back");
        await ship();
        expect(await ns.list(Freight)).toHaveLength(3);
        for (const stage of stages) {
          expect(historyOf(await reconciled(ns, stage))).toEqual(shipped);
          expect(await promotionsTo(ns, stage)).toHaveLength(3);
        }
        expect(judge.paths).toHaveLength(3);
      },
    );

    async function abortedInSlipway() {
      const [{ ns, release }, server] = await Promise.all([openShop(), blockingServer()]);
      await createStage(ns, "prod", DIRECT, { ...OURS, ...asking(server) });
      await autoPromoteTo(ns, "prod");
      const freight = await release();
      await server.asked();
      await abortRunning(ns, "prod");
      await server.answer(true);
      return { ns, release, server, freight };
    }

    test.concurrent("Kargo does not repeat an aborted Promotion, and promotes newer Freight", async () => {
      const { ns, release, server, freight } = await abortedInSlipway();
      await migrate(ns, "stage/prod", "--back");
      const stage = await reconciled(ns, "prod");
      expect(stage.status.autoPromotionHolds).toBeUndefined();
      expect(kargoWouldPromote(stage, await ns.list(Promotion), freight)).toBe(false);

      const newer = await release();
      await server.answer(true);
      await expectVerified(ns, newer, "prod");
      expect((await ns.list(Promotion)).map(({ spec }) => spec.freight)).toEqual([freight, newer]);
    });

    test.concurrent("it does repeat it if only the shard is changed, as the stand-in says", async () => {
      const { ns, server, freight } = await abortedInSlipway();
      const promotions = await ns.list(Promotion);
      const stage = await ns.patch(Stage, "prod", { spec: { shard: null } });
      expect(kargoWouldPromote(stage, promotions, freight)).toBe(true);
      await server.answer(true);
      await expectVerified(ns, freight, "prod");
    });

    test.concurrent.each(["test", "prod"])("Kargo carries on in %s after `redeploy-2`", async (name) => {
      const { ns, release, freight } = redeployed[name];
      if (name === "prod") await followRemedy(ns, name);
      await migrate(ns, `stage/${name}`, "--back");
      const [stage, before] = [await reconciled(ns, name), await ns.list(Promotion)];
      await autoPromoteTo(ns, name);
      const newest = await release();
      await expectVerified(ns, newest, name);
      expect(kargoWouldRecord(stage, before, newest)).toEqual([newest]);
      expect(historyOf(await reconciled(ns, name))).toEqual([newest, ...freight.toReversed()]);
      expect(await ns.list(Promotion)).toHaveLength(before.length + 1);
    });

    test.concurrent(
      "an automatic rollback holds auto-promotion, for Slipway and then for Kargo",
      async () => {
        const [{ ns, release }, judge] = await Promise.all([openShop(), blockingServer()]);
        await createStage(ns, "prod", DIRECT, { ...OURS, ...(await judgedBy(ns, judge)) });
        await autoPromoteTo(ns, "prod");
        const policy = { stageSelector: { name: "prod" }, autoPromotionEnabled: true, autoRollback: {} };
        await ns.patch(ProjectConfig, ns.name, { spec: { promotionPolicies: [policy] } });
        const good = await release();
        await judge.answer(true);
        await expectVerified(ns, good, "prod");
        const bad = await release();
        await judge.answer(false);
        await judge.answer(true);
        const held = { status: { autoPromotionHolds: { "Warehouse/app": { freightName: good } } } };
        await ns.expectToReach(Stage, "prod", held);

        await migrate(ns, "stage/prod", "--back");
        expect(await reconciled(ns, "prod")).toMatchObject(held);
        expect((await ns.list(Promotion)).map(({ spec }) => spec.freight)).toEqual([good, bad, good]);
      },
    );

    test.concurrent("a queued Promotion goes in and back with its Stage, and runs once", async () => {
      const [{ ns, release }, judge] = await Promise.all([openShop(), blockingServer()]);
      await createStage(ns, "prod", DIRECT, await judgedBy(ns, judge));
      await autoPromoteTo(ns, "prod");
      const first = await release();
      await judge.asked();
      const second = await release();
      await eventually(async () => expect(await ns.list(Promotion)).toHaveLength(2));
      await migrate(ns, "stage/prod");
      await reconciled(ns, "prod");
      await migrate(ns, "stage/prod", "--back");
      for (const freight of [first, second]) {
        await judge.answer(true);
        await expectVerified(ns, freight, "prod");
      }
      expect(await ns.list(Promotion)).toHaveLength(2);
    });
  });

  describe("leaving", () => {
    test("after `eject`, Kargo deletes a Project whose Freight and Stage Slipway held", async () => {
      const { ns, release } = await openShop(OURS);
      for (const name of ["returned", "forgotten"]) await createStage(ns, name, DIRECT, OURS);
      await autoPromoteTo(ns, "returned", "forgotten");
      await ns.expectToReach(Freight, await release(), {
        metadata: { finalizers: [KARGO.finalizer] },
        status: { verifiedIn: { returned: {}, forgotten: {} } },
      });
      for (const subject of ["stage/returned", "warehouse/app"]) await migrate(ns, subject, "--back");

      await sandbox.stop("stages");
      expect(await succeeded(cli("eject"))).toContain("stage/forgotten: is given to Slipway");
      await ns.delete(Project, ns.name);
      await expectGone(Namespace, { name: ns.name });
      await sandbox.start("stages");
    });

    test("`retire` around Kargo's uninstall keeps what is shared, and leaves nothing stuck", async () => {
      const { ns, release } = await openShop();
      const metadata = {
        namespace: SHARED,
        name: "login",
        labels: { [KARGO.credentialType]: "generic" },
        annotations: { [KARGO.replicateTo]: "*" },
      };
      const legacy = { namespace: "kargo-cluster-secrets", name: "hook" };
      await sandbox.client.create(Secret, { metadata, stringData: { password: "first" } });
      await sandbox.client.create(ConfigMap, { metadata, data: { region: "eu" } });
      await sandbox.client.create(Secret, { metadata: legacy, stringData: { token: "t" } });
      const synced = { ...legacy, namespace: "kargo-system-resources" };
      await eventually(async () => expect(await sandbox.client.get(Secret, synced)).toBeDefined());
      await ns.expectToReach(Secret, "login", {});
      await createStage(ns, "prod");
      await autoPromoteTo(ns, "prod");
      await expectVerified(ns, await release(), "prod");

      await createStage(ns, "far", DIRECT, { shard: "east" });
      expect(await cli("retire", "kargo")).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('stage/far: is with the controller "east"'),
      });
      await migrate(ns, "stage/far");
      expect(await succeeded(cli("retire", "kargo"))).toContain("Uninstall it now");
      // Its pods would end with their Deployments, too soon to take any finalizer off.
      await kargo.stop("kargo-controller", "kargo-management-controller");
      await kargo.helm(["uninstall", "kargo"]);
      await kargo.stop();
      expect(await succeeded(cli("retire", "kargo"))).toContain("Kargo is gone");

      for (const [kind, ref] of [
        [Secret, metadata],
        [ConfigMap, metadata],
        [Secret, legacy],
        [Secret, synced],
      ])
        expect((await sandbox.client.get(kind, ref)).metadata.deletionTimestamp).toBeUndefined();
      await sandbox.client.patch(Secret, metadata, { stringData: { password: "second" } });
      await ns.expectToReach(Secret, "login", { data: { password: btoa("second") } });
      await expectVerified(ns, await release(), "prod");

      const doomed = ["kargo", legacy.namespace, ns.name];
      for (const name of doomed)
        await sandbox.client.delete(name === ns.name ? Project : Namespace, { name });
      for (const name of doomed) await expectGone(Namespace, { name });
    });

    test("`retire argo-rollouts` deletes its Lease, but not while the controller runs", async () => {
      const lease = { namespace: "argo-rollouts", name: "argo-rollouts-controller-lock" };
      await sandbox.client.create(Namespace, { metadata: { name: lease.namespace } });
      const env = { ...sandbox.env, POD_NAMESPACE: lease.namespace };
      const controller = startPeer(peerPath("PEER_ARGO_ROLLOUTS"), [], env);
      try {
        await eventually(async () => expect(await sandbox.client.get(Lease, lease)).toBeDefined());
        expect((await cli("retire", "argo-rollouts")).stderr).toContain("is still held by");
      } finally {
        await controller.stop();
      }
      await eventually(() => succeeded(cli("retire", "argo-rollouts")));
      await expectGone(Lease, lease);
    });
  });
});
