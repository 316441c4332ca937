import { expect, test } from "@jest/globals";
import { Rollout } from "@slipway/resources";
import { TrafficSplit } from "../../packages/routers/src/smi.ts";
import { TraefikService } from "../../packages/routers/src/traefik.ts";
import { App, describeWithCorpus, eventually, rolloutManifest, shared } from "../support/index.ts";

const routedBy = (trafficRouting) => ({
  canary: {
    stableService: "stable",
    canaryService: "canary",
    trafficRouting,
    steps: [{ setWeight: 100 }, { pause: {} }],
  },
});

describeWithCorpus("the Traefik router", () => {
  test.concurrent("waits for its TraefikService, sets only two weights, and repairs them", async () => {
    const strategy = routedBy({ traefik: { weightedTraefikServiceName: "web" } });
    const app = await App.prepare(shared, strategy);
    await app.ns.create(Rollout, rolloutManifest(strategy, { replicas: 1 }));
    await app.expectStatus({ message: expect.stringContaining('"web": TraefikService not found') });

    const specAt = (stable?, canary?) => ({
      weighted: {
        sticky: { cookie: { name: "side" } },
        services: [
          { name: "stable", port: 80, passHostHeader: false, weight: stable },
          { name: "canary", port: "http", weight: canary },
          { name: "legacy", port: 80, weight: 5 },
        ],
      },
    });
    const expectSpec = (spec) =>
      eventually(async () => expect((await app.ns.get(TraefikService, "web"))!.spec).toEqual(spec));
    await app.ns.create(TraefikService, { metadata: { name: "web" }, spec: specAt() });
    await app.expectStatus({ phase: "Healthy" });
    await expectSpec(specAt(100, 0));

    await app.release("v2");
    await app.expectStatus({ phase: "Paused" });
    await expectSpec(specAt(0, 100));
    await app.ns.patch(TraefikService, "web", { spec: specAt(100, 0) });
    await expectSpec(specAt(0, 100));
  });
});

describeWithCorpus("the SMI router", () => {
  test.concurrent("owns a TrafficSplit whose idle backend has weight 0, and restores it", async () => {
    const app = await App.deploy(shared, routedBy({ smi: { rootService: "root" } }), { replicas: 1 });
    const expectWeights = (canary, stable) =>
      app.ns.expectToReach(TrafficSplit, "web", {
        metadata: { ownerReferences: [{ kind: "Rollout", name: "web", controller: true }] },
        spec: {
          service: "root",
          backends: [
            { service: "canary", weight: canary },
            { service: "stable", weight: stable },
          ],
        },
      });
    await expectWeights(0, 100);
    await app.release("v2");
    await app.expectStatus({ phase: "Paused" });
    await expectWeights(100, 0);

    await app.ns.delete(TrafficSplit, "web");
    await expectWeights(100, 0);
    await eventually(async () =>
      expect((await app.ns.events("web")).map(({ reason }) => reason)).toContain("TrafficSplitCreated"),
    );
  });
});
