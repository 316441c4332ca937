import { expect, test } from "@jest/globals";
import { Rollout } from "@slipway/resources";
import { Crd } from "../../packages/cli/src/migration/crds.ts";
import { TrafficSplit } from "../../packages/routers/src/smi.ts";
import { ContainousTraefikService, TraefikService } from "../../packages/routers/src/traefik/kinds.ts";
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
  test.concurrent(
    "waits for its TraefikService, sets two weights, repairs them, and gives them back",
    async () => {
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

      await app.ns.delete(Rollout, "web");
      await expectSpec(specAt(100, 0));
    },
  );

  test.concurrent("reads Traefik 2's group, once its CRD is installed", async () => {
    const { group, version, kind, plural } = ContainousTraefikService;
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    await shared.client.create(Crd, {
      metadata: { name: `${plural}.${group}` },
      spec: {
        group,
        scope: "Namespaced",
        names: { kind, plural },
        versions: [{ name: version, served: true, storage: true, schema }],
      },
    });
    const strategy = routedBy({ traefik: { weightedTraefikServiceName: "web" } });
    const app = await App.prepare(shared, strategy);
    const specAt = (stable, canary) => ({
      weighted: {
        services: [
          { name: "stable", weight: stable },
          { name: "canary", weight: canary },
        ],
      },
    });
    await eventually(() =>
      app.ns.create(ContainousTraefikService, { metadata: { name: "web" }, spec: specAt(1, 1) }),
    );
    await app.ns.create(Rollout, rolloutManifest(strategy, { replicas: 1 }));
    await app.expectStatus({ phase: "Healthy" });
    await app.release("v2");
    await app.ns.expectToReach(ContainousTraefikService, "web", { spec: specAt(0, 100) });
  });
});

describeWithCorpus("the SMI router", () => {
  test.concurrent(
    "owns a TrafficSplit whose idle backend has weight 0, restores it, and gives it back",
    async () => {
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

      await app.ns.patch(Rollout, "web", { spec: { strategy: { canary: { trafficRouting: null } } } });
      await expectWeights(0, 100);
    },
  );
});
