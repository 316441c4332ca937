// Rollouts go back and forth between Slipway and the real Argo Rollouts.
import { beforeAll, expect, test } from "@jest/globals";
import {
  AnalysisRun,
  Experiment,
  INSTANCE_ID_LABEL,
  Pod,
  PodDisruptionBudget,
  Rollout,
  timestamp,
} from "@slipway/resources";
import { VirtualService } from "../../packages/routers/src/istio/kinds.ts";
import { HASHED_STEPS } from "../../services/analysis/src/pod-template/testing/hashed-steps.ts";
import { App, eventually, gate, ownSandbox, rolloutManifest, succeeded, without } from "../support/index.ts";
import { shadowOf } from "../support/service-processes.ts";
import { ARGO_ROLLOUTS_CRDS, runArgoRollouts } from "./support/argo-rollouts.ts";
import { describeWithPeers, peerPath } from "./support/peers.ts";

const heldBy = (id: string) => ({ labels: { [INSTANCE_ID_LABEL]: id } });
const experiment = {
  duration: "40s",
  templates: [
    { name: "baseline", specRef: "stable" },
    { name: "canary", specRef: "canary", metadata: { labels: { app: "preview" } } },
  ],
};
const routed = (steps) => ({
  canary: {
    steps,
    stableService: "stable",
    canaryService: "canary",
    trafficRouting: { istio: { virtualService: { name: "web" } }, managedRoutes: [{ name: "qa" }] },
  },
});
const route = [
  { destination: { host: "stable" }, weight: 100 },
  { destination: { host: "canary" }, weight: 0 },
];
const virtualService = { metadata: { name: "web" }, spec: { hosts: ["web"], http: [{ route }] } };
const uids = async (app, kind) => (await app.ns.list(kind)).map(({ metadata }) => metadata.uid).toSorted();

describeWithPeers("beside Argo Rollouts", ["PEER_ARGO_ROLLOUTS", "PEER_ARGO_ROLLOUTS_SOURCE"], () => {
  const sandbox = ownSandbox([...ARGO_ROLLOUTS_CRDS, ...without("stages", "ibu")]);
  beforeAll(() =>
    sandbox.kubectl(["create", "-f", peerPath("PEER_ARGO_ROLLOUTS_SOURCE", "test/e2e/crds/istio.yaml")]),
  );
  const argo = runArgoRollouts(sandbox);
  const shadow = shadowOf(sandbox, 2);

  test.concurrent.each([
    ["handed back", heldBy("slipway"), ["--back"]],
    ["taken over", {}, []],
  ])("an Experiment goes on when its Rollout is %s", async (_name, metadata, flags) => {
    const app = await App.deploy(
      sandbox,
      { canary: { steps: [{ experiment }, { pause: {} }] } },
      {},
      metadata,
    );
    await app.release("v2");
    const { canary } = await app.expectStatus({ canary: { currentExperiment: expect.any(String) } });
    const running = await app.ns.expectToReach(Experiment, canary.currentExperiment, {
      status: { phase: "Running" },
    });
    const pods = await uids(app, Pod);

    await succeeded(app.ns.slipway("migrate", "rollout/web", ...flags));
    await app.expectStatus({ currentStepIndex: 1, phase: "Paused" }, 120_000);
    expect(await app.ns.list(Experiment)).toMatchObject([
      {
        metadata: { uid: running.metadata.uid },
        status: { phase: "Successful", availableAt: running.status.availableAt },
      },
    ]);
    expect(await uids(app, Pod)).toEqual(pods);
  });

  test.concurrent("an AnalysisRun goes on when its Rollout is handed back", async () => {
    const steps = [{ analysis: gate }, { pause: {} }];
    const app = await App.deploy(sandbox, { canary: { steps } }, {}, heldBy("slipway"));
    await app.release("v2");
    await app.expectStatus({ canary: { currentStepAnalysisRunStatus: { status: "Running" } } });
    const runs = await uids(app, AnalysisRun);

    await succeeded(app.ns.slipway("migrate", "rollout/web", "--back"));
    app.health = "good";
    await app.expectStatus({ currentStepIndex: 1, phase: "Paused" });
    expect(await uids(app, AnalysisRun)).toEqual(runs);
  });

  test.concurrent.each(HASHED_STEPS)("it gives %j the step hash on record", async (steps, hash) => {
    const app = await App.prepare(sandbox, routed(steps));
    await app.ns.create(VirtualService, virtualService);
    await app.ns.create(Rollout, rolloutManifest(routed(steps), { replicas: 0 }));
    expect((await app.expectStatus({ currentStepHash: expect.any(String) })).currentStepHash).toBe(hash);
  });

  test.concurrent("shadow mode sees no difference while a budget blocks a restart", async () => {
    const app = await App.deploy(sandbox, { canary: { maxUnavailable: 4 } });
    const spec = { maxUnavailable: 0, selector: { matchLabels: { app: "web" } } };
    await app.ns.create(PodDisruptionBudget, { metadata: { name: "web" }, spec });
    await app.edit({ restartAt: timestamp(Date.now() + 1000) });
    await eventually(() => expect(argo.log()).toMatch(/disruption budget/));

    // A difference that began later is reported later, so this one shows that the restart's would have been.
    await app.ns.create(Rollout, rolloutManifest({ canary: {} }, {}, { name: "later", ...heldBy("nobody") }));
    const differences = await eventually(async () => {
      const report = await shadow.report(app.ns.name);
      expect(report.differences).toContainEqual(expect.objectContaining({ name: "later" }));
      return report.differences;
    });
    expect(differences.filter(({ name, message }) => name === "web" && message.includes("evict"))).toEqual(
      [],
    );
  });
});
