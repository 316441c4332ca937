// An ALB Rollout moves between Slipway and the real Argo Rollouts, while both run.
import { beforeAll, expect, test } from "@jest/globals";
import { Ingress, INSTANCE_ID_LABEL, Rollout } from "@slipway/resources";
import { ARGO_RECORD, OUR_RECORD } from "../../packages/routers/src/alb/annotations.ts";
import { ALB_ACTION, albCanary, albIngress, albWeightOf, expectAlbWeight } from "../support/gitops.ts";
import { App, eventually, ownSandbox, rolloutManifest } from "../support/index.ts";
import { ARGO_ROLLOUTS_CRDS, runArgoRollouts } from "./support/argo-rollouts.ts";
import { describeWithPeers } from "./support/peers.ts";

type Controller = "Slipway" | "Argo";

const strategy = albCanary(
  { setWeight: 30 },
  { pause: {} },
  { setWeight: 60 },
  { pause: { duration: 5 } },
  { pause: {} },
);
const labelsFor = (controller: Controller) => ({
  [INSTANCE_ID_LABEL]: controller === "Slipway" ? "slipway" : null,
});

describeWithPeers("an ALB Rollout", ["PEER_ARGO_ROLLOUTS", "PEER_ARGO_ROLLOUTS_SOURCE"], () => {
  const sandbox = ownSandbox(ARGO_ROLLOUTS_CRDS);
  runArgoRollouts(sandbox);
  beforeAll(() =>
    eventually(() => {
      for (const service of ["analysis", "traffic"])
        expect(sandbox.log(service)).toContain("Argo Rollouts is installed");
    }),
  );

  async function deployUnder(controller: Controller) {
    const app = await App.prepare(sandbox, strategy);
    await app.ns.create(Ingress, albIngress());
    const metadata = controller === "Slipway" ? { labels: labelsFor(controller) } : {};
    await app.ns.create(Rollout, rolloutManifest(strategy, { replicas: 2 }, metadata));
    await app.expectStatus({ phase: "Healthy" });
    await expectListedBy(app, controller);
    return app;
  }

  function expectListedBy({ ns }: App, controller: Controller) {
    return eventually(async () => {
      const { annotations = {} } = (await ns.get(Ingress, "site")).metadata;
      expect(Object.keys(annotations).toSorted()).toEqual([
        ALB_ACTION,
        controller === "Slipway" ? OUR_RECORD : ARGO_RECORD,
      ]);
    });
  }

  async function moveTo(app: App, controller: Controller) {
    await app.ns.patch(Rollout, "web", { metadata: { labels: labelsFor(controller) } });
    await expectListedBy(app, controller);
  }

  async function startUpdate(app: App) {
    await app.release("v2");
    await app.expectStatus({ phase: "Paused", currentStepIndex: 1 });
    await expectAlbWeight(app.ns, 30);
  }

  /** The timed pause gives the other controller time to interfere. */
  async function expectUndisturbedSteps(app: App) {
    const recorded = await app.record(Ingress);
    await app.editStatus({ pauseConditions: null });
    await app.expectStatus({ phase: "Paused", currentStepIndex: 4 });
    expect((await recorded()).map((ingress) => albWeightOf(ingress))).toEqual([30, 60]);
  }

  const moves: [Controller, Controller][] = [
    ["Argo", "Slipway"],
    ["Slipway", "Argo"],
  ];

  test.concurrent.each(moves)("moves from %s to %s between updates", async (from, to) => {
    const app = await deployUnder(from);
    await moveTo(app, to);
    await startUpdate(app);
    await expectUndisturbedSteps(app);
  });

  test.concurrent.each(moves)("moves from %s to %s during an update", async (from, to) => {
    const app = await deployUnder(from);
    await startUpdate(app);
    await moveTo(app, to);
    await expectAlbWeight(app.ns, 30);
    await expectUndisturbedSteps(app);
  });

  test.concurrent("is taken out of Argo's record, where an earlier Slipway listed it", async () => {
    const app = await deployUnder("Slipway");
    await startUpdate(app);
    const annotations = { [OUR_RECORD]: null, [ARGO_RECORD]: JSON.stringify({ web: [ALB_ACTION] }) };
    await app.ns.patch(Ingress, "site", { metadata: { annotations } });
    await expectListedBy(app, "Slipway");
    await expectAlbWeight(app.ns, 30);
    await expectUndisturbedSteps(app);
  });
});
