import { expect, test } from "@jest/globals";
import {
  AnalysisRun,
  Application,
  Freight,
  KARGO,
  ProjectConfig,
  Promotion,
  Stage,
  timestamp,
} from "@slipway/resources";
import { createApplication } from "../support/argo-cd.ts";
import { describeWithSandbox, eventually, shared } from "../support/index.ts";
import { createProject, freightDraft } from "../support/project.ts";
import {
  autoPromoteTo,
  createFreight,
  createPromotion,
  createStage,
  expectReady,
  from,
  blockingServer,
  IMAGE,
  promote,
  promotionsTo,
  reconciled,
  running,
  verifiedBy,
} from "../support/stages.ts";

describeWithSandbox("Stages", () => {
  test.concurrent("a soak that ends promotes, counting only the Stages that are listed", async () => {
    const ns = await createProject(shared);
    const soaked = { stages: ["qa1", "qa2"], requiredSoakTime: "5s" };
    await Promise.all([
      autoPromoteTo(ns, "dev", "all", "one"),
      createStage(ns, "dev"),
      createStage(ns, "qa1", { stages: ["dev"] }),
      createStage(ns, "qa2", { stages: ["dev"] }),
      createStage(ns, "all", { ...soaked, availabilityStrategy: "All" }),
      createStage(ns, "one", soaked),
    ]);
    const freight = await createFreight(ns, "1");
    await ns.expectToReach(Freight, freight, { status: { verifiedIn: { dev: {} } } });
    await ns.patch(
      Freight,
      freight,
      { status: { verifiedIn: { dev: { longestSoak: "1h0m0s" } } } },
      "status",
    );

    await promote(ns, "first", "qa1", freight);
    await ns.expectToReach(Freight, freight, { status: { verifiedIn: { one: {} } } });
    expect(await promotionsTo(ns, "all")).toEqual([]);
    await promote(ns, "second", "qa2", freight);
    const { status } = await ns.expectToReach(Freight, freight, { status: { verifiedIn: { all: {} } } });

    for (const [stage, upstream] of Object.entries({ one: "qa1", all: "qa2" })) {
      await reconciled(ns, stage);
      const promotions = await promotionsTo(ns, stage);
      expect(promotions).toHaveLength(1);
      const waited =
        Date.parse(promotions[0]!.metadata.creationTimestamp) -
        Date.parse(status!.currentlyIn![upstream]!.since!);
      expect(waited).toBeGreaterThanOrEqual(5000);
    }
  });

  test.concurrent("aborting a queued Promotion loses no Freight of another origin", async () => {
    const [ns, gate] = await Promise.all([createProject(shared), blockingServer()]);
    const repoURL = "https://git.test/shop";
    const config = {
      commit: `\${{ commitFrom("${repoURL}")?.ID ?? "none" }}`,
      tag: `\${{ imageFrom("${IMAGE}")?.Tag ?? "none" }}`,
    };
    await createStage(
      ns,
      "test",
      {},
      {
        requestedFreight: ["code", "image"].map((warehouse) => from({ direct: true }, warehouse)),
        ...running(
          { uses: "http", if: '${{ ctx.promotion == "p1" }}', config: { url: gate.url, timeout: "5m" } },
          { uses: "compose-output", as: "seen", config },
        ),
      },
    );
    const code = await ns.create(Freight, freightDraft("code", { commits: [{ repoURL, id: "abc" }] }));
    const [v1, v2, v3] = await Promise.all(["v1", "v2", "v3"].map((tag) => createFreight(ns, tag, "image")));
    await promote(ns, "p0", "test", code.metadata.name);

    await createPromotion(ns, "p1", "test", v1!);
    await gate.asked();
    await createPromotion(ns, "p2", "test", v2!);
    await ns.expectToReach(Promotion, "p2", { status: { phase: "Pending" } });
    await ns.patch(Promotion, "p2", { metadata: { annotations: { [KARGO.abort]: "terminate" } } });
    const aborted = await ns.expectToReach(Promotion, "p2", { status: { phase: "Aborted" } });
    expect(aborted.status?.stepExecutionMetadata ?? []).toEqual([]);
    await gate.answer(true);
    await ns.expectToReach(Stage, "test", {
      status: { lastPromotion: { name: "p1" }, freightSummary: "2/2 Fulfilled" },
    });

    expect((await promote(ns, "p3", "test", v3!)).status).toMatchObject({
      lastPromotion: { status: { state: { seen: { commit: "abc", tag: "v3" } } } },
      freightSummary: "2/2 Fulfilled",
    });
  });

  test.concurrent(
    "a failed verification stops Freight, and each Promotion gets a verdict of its own",
    async () => {
      const [ns, judge] = await Promise.all([createProject(shared), blockingServer()]);
      const verified = await verifiedBy(ns, judge.url);
      await Promise.all([
        autoPromoteTo(ns, "prod"),
        createStage(ns, "test", { direct: true }, verified),
        createStage(ns, "gate", { stages: ["test"] }, { promotionTemplate: undefined }),
        createStage(ns, "prod", { stages: ["gate"] }),
      ]);
      const [f, g] = [await createFreight(ns, "1.10"), await createFreight(ns, "2")];

      for (const [name, freight] of Object.entries({ first: f, again: f, other: g })) {
        await promote(ns, name, "test", freight);
        await judge.answer(false);
        await expectReady(ns, "test", "VerificationFailed");
      }
      await Promise.all([reconciled(ns, "gate"), reconciled(ns, "prod")]);
      expect((await ns.list(Freight)).map(({ status }) => status?.verifiedIn)).toEqual([
        undefined,
        undefined,
      ]);
      expect(await promotionsTo(ns, "prod")).toEqual([]);

      await promote(ns, "back", "test", f);
      await judge.answer(true);
      expect((await expectReady(ns, "prod", "Verified")).status?.freightSummary).toBe(f);
      expect(judge.paths).toEqual(["/1.10", "/1.10", "/2", "/1.10"]);
      // The names of runs that began in the same second are in no order.
      const runs = (await ns.list(AnalysisRun))
        .toSorted((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion))
        .map(({ metadata }) => metadata.annotations?.[KARGO.promotion]);
      expect(runs).toEqual(["first", "again", "other", "back"]);
      await eventually(async () =>
        expect((await ns.events(g)).map(({ reason }) => reason)).toContain("FreightVerificationFailed"),
      );

      const before = await expectReady(ns, "test", "Verified");
      const after = await reconciled(ns, "test");
      expect(after.status).toEqual({ ...before.status, lastHandledRefresh: expect.any(String) });

      await ns.delete(Stage, "test");
      await eventually(async () => expect(await ns.get(Stage, "test")).toBeUndefined());
      expect(await ns.list(AnalysisRun)).toEqual([]);
      const { currentlyIn = {}, verifiedIn = {} } = (await ns.get(Freight, f))?.status ?? {};
      expect([Object.keys(currentlyIn), Object.keys(verifiedIn)]).toEqual([["prod"], ["gate", "prod"]]);
    },
  );

  test.concurrent("going back by hand holds auto-promotion until the newest is promoted", async () => {
    const ns = await createProject(shared);
    await Promise.all([autoPromoteTo(ns, "test"), createStage(ns, "test")]);
    const discovered = async (tag: string) => {
      const draft = freightDraft("app", { images: [{ repoURL: IMAGE, tag }] });
      return (await ns.create(Freight, { ...draft, discoveredAt: `202${tag}-01-01T00:00:00Z` })).metadata
        .name;
    };
    const old = await discovered("1");
    await ns.expectToReach(Stage, "test", { status: { freightSummary: old } });
    await ns.expectToReach(Stage, "test", { status: { freightSummary: await discovered("2") } });

    await promote(ns, "back", "test", old);
    const newest = await discovered("3");
    expect((await reconciled(ns, "test")).status).toMatchObject({
      freightSummary: old,
      autoPromotionHolds: { "Warehouse/app": { freightName: old, promotionName: "back" } },
    });
    expect(await promotionsTo(ns, "test")).toHaveLength(3);

    await promote(ns, "forward", "test", newest);
    await ns.expectToReach(Stage, "test", { status: { freightSummary: await discovered("4") } });
  });

  test.concurrent(
    "an automatic Promotion that waits does not undo a rollback that got in ahead",
    async () => {
      const [ns, gate] = await Promise.all([createProject(shared), blockingServer()]);
      const wait = running({ uses: "http", config: { url: gate.url, timeout: "5m" } });
      await Promise.all([autoPromoteTo(ns, "test"), createStage(ns, "test", { direct: true }, wait)]);
      const freeze = (why) =>
        ns.patch(Stage, "test", { metadata: { annotations: { "slipway/frozen": why } } });
      const discovered = async (tag: string) => {
        const draft = freightDraft("app", { images: [{ repoURL: IMAGE, tag }] });
        return (await ns.create(Freight, { ...draft, discoveredAt: `202${tag}-01-01T00:00:00Z` })).metadata
          .name;
      };
      const good = await discovered("1");
      await gate.answer(true);
      await expectReady(ns, "test", "Verified");
      await discovered("2");
      await gate.asked();
      const newest = await discovered("3");
      const queued = async () =>
        (await promotionsTo(ns, "test")).filter(({ spec }) => spec.freight === newest);
      await eventually(async () => expect(await queued()).toMatchObject([{ status: { phase: "Pending" } }]));

      await freeze("incident");
      await reconciled(ns, "test");
      await gate.answer(true);
      const metadata = { name: "back", annotations: { [KARGO.rollback]: "true" } };
      await ns.create(Promotion, { metadata, spec: { stage: "test", freight: good } });
      await gate.answer(true);
      await ns.expectToReach(Stage, "test", { status: { lastPromotion: { name: "back" } } });
      await freeze(null);
      await eventually(async () => expect(await queued()).toEqual([]));
      await expectReady(ns, "test", "Verified");
      expect([(await ns.get(Stage, "test")).status.freightSummary, gate.paths.length]).toEqual([good, 3]);
    },
  );

  test.concurrent("a failed verification is rolled back once", async () => {
    const [ns, judge] = await Promise.all([createProject(shared), blockingServer()]);
    const promotionPolicies = [{ stageSelector: { name: "test" }, autoRollback: {} }];
    await ns.create(ProjectConfig, { metadata: { name: ns.name }, spec: { promotionPolicies } });
    await createStage(ns, "test", { direct: true }, await verifiedBy(ns, judge.url));
    const [good, bad] = [await createFreight(ns, "1"), await createFreight(ns, "2")];
    await promote(ns, "good", "test", good);
    await judge.answer(true);
    await promote(ns, "bad", "test", bad);
    await judge.answer(false);
    await judge.answer(true);
    expect((await expectReady(ns, "test", "Verified")).status.freightSummary).toBe(good);
    expect([judge.paths, (await promotionsTo(ns, "test")).length]).toEqual([["/1", "/2", "/1"], 3]);
  });

  test.concurrent("a refused Promotion leaves no trace, and a missing template is named", async () => {
    const ns = await createProject(shared);
    await createStage(
      ns,
      "test",
      { direct: true },
      { verification: { analysisTemplates: [{ name: "absent" }] } },
    );
    await createPromotion(ns, "refused", "test", "no-such-freight");
    await ns.expectToReach(Promotion, "refused", { status: { phase: "Errored" } });
    expect((await reconciled(ns, "test")).status?.lastPromotion).toBeUndefined();

    await promote(ns, "fine", "test", await createFreight(ns, "1"));
    const { status } = await expectReady(ns, "test", "VerificationError");
    expect(status?.conditions?.[0]?.message).toContain("AnalysisTemplate 'absent' not found");
  });
});

describeWithSandbox("Stages and Argo CD, which the test plays", () => {
  test.concurrent("health left over from the release before verifies nothing", async () => {
    const ns = await createProject(shared);
    const update = running(await createApplication(ns));
    await Promise.all([
      autoPromoteTo(ns, "prod"),
      createStage(ns, "test", { direct: true }, update),
      createStage(ns, "prod", { stages: ["test"] }),
    ]);
    const at = (minute: number) => timestamp(Date.UTC(2026, 0, 1, 0, minute));
    const handled = { annotations: { "argocd.argoproj.io/refresh": null } };
    const assess = (status: string, minute: number) =>
      ns.patch(Application, "web", {
        metadata: handled,
        status: { health: { status }, reconciledAt: at(minute) },
      });
    const expectHealth = (status: string, name: string) =>
      ns.expectToReach(Stage, "test", { status: { health: { status }, lastPromotion: { name } } });

    async function sync(name: string, freight: string, minute: number) {
      await createPromotion(ns, name, "test", freight);
      const { operation } = await ns.expectToReach(Application, "web", { operation: {} });
      const times = { startedAt: at(minute), finishedAt: at(minute) };
      const operationState = { operation, phase: "Succeeded", syncResult: { revision: name }, ...times };
      const status = { operationState, sync: { status: "Synced", revision: name } };
      await ns.patch(Application, "web", { metadata: handled, operation: null, status });
      await ns.expectToReach(Promotion, name, { status: { phase: "Succeeded" } });
    }

    const [a, b] = [await createFreight(ns, "a"), await createFreight(ns, "b")];
    await sync("a", a, 1);
    await assess("Healthy", 2);
    await expectReady(ns, "prod", "Verified");

    await sync("b", b, 3);
    await expectHealth("Unknown", "b");
    await ns.expectToReach(Application, "web", {
      metadata: { annotations: { "argocd.argoproj.io/refresh": "normal" } },
    });
    await assess("Progressing", 4);
    await expectHealth("Progressing", "b");
    await assess("Degraded", 5);
    const { metadata } = await expectHealth("Unhealthy", "b");

    await reconciled(ns, "prod");
    expect((await ns.get(Freight, b))?.status).toEqual({ currentlyIn: { test: expect.anything() } });
    expect(await promotionsTo(ns, "prod")).toMatchObject([{ spec: { freight: a } }]);
    expect(JSON.parse(metadata.annotations![KARGO.argocdContext]!)).toEqual([
      { name: "web", namespace: ns.name },
    ]);
  });
});
