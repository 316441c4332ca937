import { expect, test } from "@jest/globals";
import {
  AnalysisRun,
  Application,
  Deployment,
  Freight,
  INSTANCE_ID_LABEL,
  Rollout,
  Stage,
  timestamp,
} from "@slipway/resources";
import { createApplication, finishSync, REFRESH } from "../support/argo-cd.ts";
import { createProject, describeWithSandbox, eventually, type Namespace, shared } from "../support/index.ts";
import {
  createFreight,
  createPromotion,
  createStage,
  expectReady,
  blockingServer,
  promote,
  reconciled,
  running,
  verifiedBy,
} from "../support/stages.ts";

const verifiedIn = async (ns: Namespace, freight: string) =>
  Object.keys((await ns.get(Freight, freight))?.status?.verifiedIn ?? {});

const expectIssue = (ns: Namespace, issue: string) =>
  ns.expectToReach(Stage, "test", { status: { health: { issues: [expect.stringContaining(issue)] } } });

/** A Project whose Stage `test` has asked Argo CD for a sync. */
async function syncing() {
  const ns = await createProject(shared);
  await createStage(ns, "test", { direct: true }, running(await createApplication(ns)));
  const freight = await createFreight(ns, "2");
  await createPromotion(ns, "p", "test", freight);
  return { ns, freight };
}

describeWithSandbox("Freight is not verified", () => {
  test.concurrent("by a run that somebody terminated", async () => {
    const [ns, judge] = await Promise.all([createProject(shared), blockingServer()]);
    await createStage(ns, "test", { direct: true }, await verifiedBy(ns, judge.url));
    const freight = await createFreight(ns, "1");
    await promote(ns, "p", "test", freight);
    await judge.asked();
    const [run] = await ns.list(AnalysisRun);
    await ns.patch(AnalysisRun, run!.metadata.name, { spec: { terminate: true } });
    await expectReady(ns, "test", "VerificationInconclusive");
    expect(await verifiedIn(ns, freight)).toEqual([]);
  });
});

describeWithSandbox("with the test playing Argo CD, Freight is not verified", () => {
  test.concurrent("until its Application is Synced, and later drift changes nothing", async () => {
    const { ns, freight } = await syncing();
    const resources = [{ kind: "StatefulSet", namespace: "shop", name: "db", status: "OutOfSync" }];
    const drifted = { sync: { status: "OutOfSync", revision: "a" }, resources };
    await finishSync(ns, (at) => ({ reconciledAt: at }));
    await ns.expectToReach(Application, "web", { metadata: { annotations: { [REFRESH]: "normal" } } });
    await expectIssue(ns, "has not been assessed");

    await ns.patch(Application, "web", { status: { ...drifted, reconciledAt: timestamp(Date.now()) } });
    await expectIssue(ns, "is OutOfSync");
    expect((await ns.slipway("why", "stage/test")).stdout).toContain("StatefulSet shop/db");
    expect(await verifiedIn(ns, freight)).toEqual([]);

    await ns.patch(Application, "web", { status: { sync: { status: "Synced" }, resources: [] } });
    await expectReady(ns, "test", "Verified");
    await ns.patch(Application, "web", { status: drifted });
    await ns.expectToReach(Stage, "test", {
      status: { health: { status: "Healthy", output: [{ applicationStatuses: [{ sync: drifted.sync }] }] } },
    });
    expect(await verifiedIn(ns, freight)).toEqual(["test"]);
  });

  test.concurrent("until the Rollout has taken up the change to its Deployment", async () => {
    const { ns, freight } = await syncing();
    const selector = { matchLabels: { app: "web" } };
    const template = (image: string) => ({
      metadata: { labels: selector.matchLabels },
      spec: { containers: [{ name: "web", image }] },
    });
    await ns.create(Deployment, {
      metadata: { name: "web" },
      spec: { replicas: 0, selector, template: template("web:1") },
    });
    const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
    const strategy = { canary: { steps: [{ setWeight: 50 }, { pause: {} }] } };
    await ns.create(Rollout, {
      metadata: { name: "web" },
      spec: { replicas: 2, selector, workloadRef, strategy },
    });
    await ns.expectToReach(Rollout, "web", { status: { phase: "Healthy" } });

    // With an instance id that nobody has, the Rollout is as it would be with `analysis` down.
    const leaveTo = (id: string | null) =>
      ns.patch(Rollout, "web", { metadata: { labels: { [INSTANCE_ID_LABEL]: id } } });
    await leaveTo("nobody");
    await eventually(async () => expect((await ns.slipway("why", "rollout/web")).stdout).toContain("nobody"));
    await ns.patch(Deployment, "web", { spec: { template: template("web:2") } });
    const resources = [
      { group: "argoproj.io", kind: "Rollout", namespace: ns.name, name: "web", status: "Synced" },
    ];
    await finishSync(ns, () => ({ resources }));
    await expectIssue(ns, "has not seen generation 2 of Deployment web");

    await leaveTo(null);
    await ns.expectToReach(Rollout, "web", { status: { phase: "Paused" } });
    await reconciled(ns, "test");
    await expectIssue(ns, "is Paused");
    expect(await verifiedIn(ns, freight)).toEqual([]);

    await ns.slipway("promote", "web");
    await expectReady(ns, "test", "Verified");
  });
});
