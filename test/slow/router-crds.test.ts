import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { Rollout } from "@slipway/resources";
import { parse } from "yaml";
import { TrafficSplit } from "../../packages/routers/src/smi.ts";
import { App, describeWithCorpus, inCorpus, rolloutManifest } from "../support/index.ts";
import { pooledSandbox } from "../support/pool.ts";

describeWithCorpus("a cluster without a router's CRD", () => {
  const sandbox = pooledSandbox("gateway", "analysis", "traffic");

  test("names it in the Rollout's status, and recovers when even an older version is installed", async () => {
    const strategy = {
      canary: { stableService: "stable", canaryService: "canary", trafficRouting: { smi: {} } },
    };
    const app = await App.prepare(sandbox, strategy);
    await app.ns.create(Rollout, rolloutManifest(strategy, { replicas: 1 }));
    await app.expectStatus({
      message: expect.stringContaining("does not serve trafficsplits.split.smi-spec.io"),
    });

    const crd = parse(readFileSync(inCorpus("routers", "smi", "trafficsplits.yaml"), "utf8"));
    const older = crd.spec.versions.find(({ name }) => name === "v1alpha2");
    crd.spec.versions = [{ ...older, served: true, storage: true }];
    await sandbox.kubectl(["create", "--filename", "-"], JSON.stringify(crd));
    await app.expectStatus({ phase: "Healthy" });
    await app.ns.expectToReach(TrafficSplit, "web", {
      apiVersion: "split.smi-spec.io/v1alpha2",
      spec: { backends: [{ weight: 0 }, { weight: 100 }] },
    });
  });
});
