import { expect, test } from "@jest/globals";
import {
  AnalysisRun,
  AnalysisTemplate,
  ConfigMap,
  DEFAULT_NAMESPACE,
  Job,
  KubeEvent,
} from "@slipway/resources";
import { eventually, slipway, succeeded } from "../support/index.ts";
import { describeWithOstree, upgradeFixture } from "../support/upgrade.ts";

const namespace = DEFAULT_NAMESPACE;

describeWithOstree("a node on a real ostree sysroot", () => {
  const { sandbox, newNode } = upgradeFixture();
  const ibu = (...args) => slipway(["ibu", ...args], { env: sandbox.env });

  test("is upgraded, verified and finalized from the CLI", async () => {
    const bench = await newNode();
    const { client } = sandbox;
    const { version, image } = await bench.seed("2.0.0");
    const prometheus = { address: sandbox.env.PROMETHEUS_URL, query: "vector(1)" };
    await client.create(AnalysisTemplate, {
      metadata: { namespace, name: "smoke" },
      spec: { metrics: [{ name: "up", successCondition: "result[0] == 1", provider: { prometheus } }] },
    });
    const extra = (name, more) =>
      JSON.stringify({
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name, ...more },
        data: { new: "yes" },
      });
    const merged = extra("merged", { annotations: { "lca.openshift.io/apply-type": "merge" } });
    for (const name of ["replaced", "merged"])
      await client.create(ConfigMap, { metadata: { namespace: "default", name }, data: { old: "yes" } });
    await client.create(ConfigMap, {
      metadata: { namespace, name: "extras" },
      data: { all: [extra("created"), extra("replaced"), merged].join("\n---\n") },
    });
    await bench.patch({
      metadata: { annotations: { "slipway/verify": "smoke" } },
      spec: { extraManifests: [{ namespace, name: "extras" }] },
    });

    expect(await succeeded(ibu("preflight"))).toContain("This host can be upgraded");
    expect(await ibu("stage", "Upgrade")).toMatchObject({
      code: 1,
      stderr: "error: Upgrade cannot come next; Prep can\n",
    });
    expect(
      await succeeded(ibu("stage", "prep", "--image", image, "--seed-version", version, "--wait")),
    ).toContain("Prep stage completed successfully");
    expect(bench.stateroots()).toEqual(["demo", "rhcos_2.0.0"]);
    expect(await client.get(ConfigMap, { namespace: "default", name: "created" })).toBeUndefined();

    const upgrading = ibu("stage", "Upgrade", "--wait");
    await eventually(async () =>
      expect(await client.list(KubeEvent, { namespace: "default" })).toContainEqual(
        expect.objectContaining({
          message: "System will now reboot for upgrade",
          source: { component: "ImageBasedUpgrade" },
        }),
      ),
    );
    expect(await bench.reboot()).toBe("rhcos_2.0.0");
    expect(await succeeded(upgrading)).toContain("Upgrade completed");
    expect((await upgrading).stderr).toMatch(/^(the node is rebooting\n)*$/);
    expect(await client.list(AnalysisRun, { namespace })).toMatchObject([
      { status: { phase: "Successful" } },
    ]);
    const dataOf = async (name) => (await client.get(ConfigMap, { namespace: "default", name })).data;
    expect(await Promise.all(["created", "replaced", "merged"].map(dataOf))).toEqual([
      { new: "yes" },
      { new: "yes" },
      { new: "yes", old: "yes" },
    ]);
    const done = (name, phases = []) => ({
      name,
      completedAt: expect.any(String),
      phases: phases.map((each) => done(each)),
    });
    expect(JSON.parse(await succeeded(ibu("status", "-o", "json")))).toMatchObject({
      bootedStateroot: "rhcos_2.0.0",
      runningVersion: "2.0.0",
      lastOutcome: { result: "Completed", fromVersion: "1.0.0", toVersion: "2.0.0" },
      validNextStages: ["Idle", "Rollback"],
      history: [done("Prep", ["Stateroot", "Precache"]), done("Upgrade", ["PrePivot", "PostPivot"])],
    });
    await eventually(() => expect(bench.host.runningUnits).toBe(0));

    await bench.expectIdleOn("rhcos_2.0.0");
    expect([await client.list(Job, { namespace }), await client.list(AnalysisRun, { namespace })]).toEqual([
      [],
      [],
    ]);
  });
});
