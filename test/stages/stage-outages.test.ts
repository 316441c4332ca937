import { expect, test } from "@jest/globals";
import { RunQueryServiceService } from "@slipway/api/analysis-run-queries";
import { StageServiceService } from "@slipway/api/stages";
import { AnalysisRun, Freight, Stage } from "@slipway/resources";
import { connect } from "../support/grpc.ts";
import { describeWithSandbox, eventually } from "../support/index.ts";
import { pooledSandbox } from "../support/pool.ts";
import { createProject } from "../support/project.ts";
import {
  autoPromoteTo,
  createFreight,
  createStage,
  expectReady,
  blockingServer,
  promote,
  promotionsTo,
  reconciled,
  verifiedBy,
} from "../support/stages.ts";

describeWithSandbox("Stages through outages", () => {
  const sandbox = pooledSandbox("gateway", "analysis", "stages");

  test("a restart changes no history and makes no second run, and a stale bus holds everything", async () => {
    const [ns, judge] = await Promise.all([createProject(sandbox), blockingServer()]);
    const api = connect(sandbox).client(StageServiceService);
    const verified = await verifiedBy(ns, judge.url);
    await Promise.all([
      autoPromoteTo(ns, "prod"),
      createStage(ns, "test"),
      createStage(ns, "qa", { direct: true }, verified),
      createStage(ns, "prod", { stages: ["qa"] }),
    ]);
    const [a, b, c] = [
      await createFreight(ns, "a"),
      await createFreight(ns, "b"),
      await createFreight(ns, "c"),
    ];

    async function expectHistory(name: string, ...freight: string[]) {
      const freightHistory = freight.map((each) => ({ items: { "Warehouse/app": { name: each } } }));
      await ns.expectToReach(Stage, "test", { status: { lastPromotion: { name }, freightHistory } });
      const inTest = (await ns.list(Freight)).filter(({ status }) => status?.currentlyIn?.test);
      expect(inTest).toMatchObject([{ metadata: { name: freight[0] } }]);
    }
    await promote(ns, "zz-manual", "test", a);
    await expectHistory("zz-manual", a);
    await promote(ns, "aa-manual", "test", b);
    await expectHistory("aa-manual", b, a);
    const { promotion } = await api.promote({ project: ns.name, stage: "test", freight: c, warehouse: "" });
    await expectHistory(promotion!.name, c, b, a);

    await promote(ns, "verify", "qa", a);
    await judge.asked();
    await sandbox.kill("stages");
    const [run] = await ns.list(AnalysisRun);
    const queries = connect(sandbox).client(RunQueryServiceService);
    expect(await queries.getAnalysisRun({ namespace: ns.name, name: run!.metadata.name })).toMatchObject({
      run: { name: run!.metadata.name },
      stagesError: expect.stringContaining("did not answer"),
    });

    // As if the process had died between asking for the run and recording it.
    const [held] = (await ns.get(Stage, "qa"))!.status!.freightHistory!;
    const verificationHistory = [{ id: held!.verificationHistory![0]!.id, phase: "Pending" }];
    await ns.patch(Stage, "qa", { status: { freightHistory: [{ ...held, verificationHistory }] } }, "status");
    await sandbox.start("stages");
    await reconciled(ns, "test");
    await expectHistory(promotion!.name, c, b, a);
    const adopted = { verificationHistory: [{ analysisRun: { name: run!.metadata.name } }] };
    await ns.expectToReach(Stage, "qa", { status: { freightHistory: [adopted] } });

    await sandbox.kill("nats");
    await eventually(async () =>
      expect((await api.getPipeline({ project: ns.name })).pipeline?.stale).toBe(true),
    );
    await judge.answer(true);
    await ns.expectToReach(AnalysisRun, run!.metadata.name, { status: { phase: "Successful" } });
    expect((await ns.get(Freight, a))?.status?.verifiedIn?.qa).toBeUndefined();
    await sandbox.start("nats");

    await expectReady(ns, "prod", "Verified");
    expect(await promotionsTo(ns, "prod")).toHaveLength(1);
    expect(await ns.list(AnalysisRun)).toHaveLength(1);
  }, 240_000);
});
