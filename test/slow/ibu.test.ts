import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import {
  AnalysisTemplate,
  ClusterNode,
  ConfigMap,
  DEFAULT_NAMESPACE,
  Deployment,
  ImageBasedUpgrade,
  LCA,
  Pod,
} from "@slipway/resources";
import { defaultBootEntry, writeFiles } from "@slipway/sandbox/host";
import { eventually, slipway, succeeded } from "../support/index.ts";
import { describeWithOstree, upgradeFixture } from "../support/upgrade.ts";
import { createController, grantStatus } from "../support/replaced-tool.ts";

const namespace = DEFAULT_NAMESPACE;
const TARGET = "rhcos_2.0.0";

/** Host settings that put a shell script, run in the host's folder, around each of its commands. */
const around = (script) => async (host) => {
  await writeFiles(host.dir, { "bin/around": `#!/bin/sh\nhere='${host.dir}'\n${script}\n` });
  return { exec: [join(host.dir, "bin/around"), ...host.config.exec] };
};

describeWithOstree("node upgrades", () => {
  const { sandbox, newNode } = upgradeFixture();

  const ibu = (...args) => succeeded(slipway(["ibu", ...args], { env: sandbox.env }));
  const annotation = async (bench, key) => (await bench.get()).metadata.annotations[key];
  const lastUpgrade = async (bench) => JSON.parse(await annotation(bench, "slipway/last-upgrade"));

  async function expectRolledBack(bench, message) {
    expect(await bench.reboot()).toBe("demo");
    await eventually(async () => expect((await bench.get()).status.validNextStages).toEqual(["Idle"]));
    expect(await bench.until("UpgradeInProgress", "Failed")).toMatch(message);
    await bench.expectIdleOn("demo");
    const outcome = await lastUpgrade(bench);
    expect(outcome).toMatchObject({ result: "RolledBackAutomatically", from: "1.0.0", to: "2.0.0" });
    expect(outcome.cause).toMatch(message);
  }

  test("an abort waits for the Job that is building the stateroot, and Prep can be run again", async () => {
    const bench = await newNode(
      around(
        `case "$*" in *"admin deploy"*) touch "$here/held"; until [ -e "$here/go" ]; do sleep 0.1; done;; esac; exec "$@"`,
      ),
    );
    const seedImageRef = await bench.seed("2.0.0");
    await bench.patch({ spec: { stage: "Prep", seedImageRef } });
    await eventually(() => expect(existsSync(join(bench.host.dir, "held"))).toBe(true));
    await bench.patch({ spec: { stage: "Idle" } });
    await eventually(async () =>
      expect(await sandbox.client.list(Pod, { namespace })).toMatchObject([
        { metadata: { deletionTimestamp: expect.any(String) } },
      ]),
    );
    expect(await bench.until("Idle", "Aborting")).toContain("waiting for Prep's Jobs to stop");
    expect(bench.stateroots()).toEqual(["demo", TARGET]);

    writeFileSync(join(bench.host.dir, "go"), "");
    await bench.expectIdleOn("demo");
    await bench.prep({ seedImageRef });
    await bench.expectIdleOn("demo");
  });

  test.each(["the same commit", "another commit of the same tree"])(
    "a new version with %s is aborted, then rolled back by hand, with no harm to the booted one",
    async (which) => {
      const bench = await newNode();
      const { host } = bench;
      const [booted] = readdirSync(join(host.sysroot, "ostree/deploy/demo/deploy"))[0].split(".");
      const isSame = which === "the same commit";
      const os = isSame
        ? { repo: host.repo, commit: booted }
        : await host.commitOs({ version: "1.0.0", subject: "again" });
      const seedImageRef = await bench.seed("1.0.1", os, "--seed-version", "1.0.1");
      const expectIntact = async () => {
        await host.ostree("fsck", `--repo=${host.repo}`);
        expect(await host.ostree("ls", `--repo=${host.repo}`, booted, "/usr/lib/os-release")).toContain(
          "os-release",
        );
      };

      await bench.prep({ seedImageRef });
      expect([await bench.deploymentsOf("demo"), await bench.deploymentsOf("rhcos_1.0.1")]).toEqual([1, 1]);
      expect(defaultBootEntry(host.sysroot).options).toContain("/demo/");
      await expectIntact();
      await bench.expectIdleOn("demo");
      await expectIntact();

      await bench.prep({ seedImageRef });
      expect(await bench.rebootFor("Upgrade")).toBe("rhcos_1.0.1");
      await bench.until("UpgradeCompleted", "Completed");
      await expectIntact();
      expect(await bench.rebootFor("Rollback")).toBe("demo");
      await bench.until("RollbackCompleted", "Completed");
      await bench.expectIdleOn("demo");
      expect(await lastUpgrade(bench)).toMatchObject({ result: "RolledBackOnRequest", to: "1.0.1" });
      await expectIntact();
    },
  );

  test("the init monitor rolls back an upgrade that does not complete in time", async () => {
    const bench = await newNode();
    await bench.prep({ autoRollbackOnFailure: { initMonitorTimeoutSeconds: 1 } });
    await bench.patch({ spec: { stage: "Upgrade" } });
    await eventually(() => expect(bench.host.rebootRequested()).toBe(true));
    bench.node.killService();
    expect((await bench.host.standInForReboot()).stateroot).toBe(TARGET);
    await expectRolledBack(bench, "Rollback due to LCA Init Monitor timeout, after 1s");
  });

  test("a first boot that fails is rolled back", async () => {
    const bench = await newNode(async () => ({
      hooks: { firstBoot: ["echo", '{"result":"fail","message":"no network"}'] },
    }));
    await bench.prep();
    expect(await bench.rebootFor("Upgrade")).toBe(TARGET);
    await expectRolledBack(bench, "Rollback due to postpivot failure: no network");
  });

  test("a manifest that cannot be applied is warned of in Prep, and rolled back after the pivot", async () => {
    const bench = await newNode();
    const data = { widget: "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n" };
    await sandbox.client.create(ConfigMap, { metadata: { namespace, name: "widgets" }, data });
    expect(await bench.prep({ extraManifests: [{ namespace, name: "widgets" }] })).toContain(
      "validation warning",
    );
    expect(await bench.rebootFor("Upgrade")).toBe(TARGET);
    await expectRolledBack(
      bench,
      /^Rollback due to failure applying config manifests: Widget w: the cluster serves no Widget/,
    );
    expect(await annotation(bench, LCA.manifestWarning)).toBeUndefined();
  });

  test("a failed verification is rolled back, and its data is kept until it is released", async () => {
    const bench = await newNode();
    const prometheus = { address: sandbox.env.PROMETHEUS_URL, query: "vector(0)" };
    await sandbox.client.create(AnalysisTemplate, {
      metadata: { namespace, name: "smoke" },
      spec: { metrics: [{ name: "up", successCondition: "result[0] == 1", provider: { prometheus } }] },
    });
    await bench.prep({}, { "slipway/verify": "smoke" });
    expect(await bench.rebootFor("Upgrade")).toBe(TARGET);
    await expectRolledBack(
      bench,
      /^Rollback due to verification failure: AnalysisRun upgrade-\w+ ended Failed/,
    );

    const { runningVersion, keptData } = JSON.parse(await ibu("status", "-o", "json"));
    const [{ name, path }] = keptData;
    expect([runningVersion, existsSync(join(path, "var"))]).toEqual(["1.0.0", true]);
    expect(await annotation(bench, "slipway/kept-data")).toContain(`slipway ibu release ${name}`);
    expect((await slipway(["why", "ibu", "upgrade"], { env: sandbox.env })).stdout).toContain(path);
    await ibu("release", name);
    expect(existsSync(path)).toBe(false);
    await eventually(async () => expect(await annotation(bench, "slipway/kept-data")).toBeUndefined());
  });

  test("a service that is killed after each of its host commands leaves a bootable host, and finishes", async () => {
    const pidFile = join(sandbox.dir, "state/pids/ibu.json");
    const bench = await newNode(
      around(`"$@"; code=$?
seen="$here/seen-$(echo "$*" | cksum | cut -d' ' -f1)"
if [ -e "$here/armed" ] && [ ! -e "$seen" ] && grep -qE "\\"pid\\": ?$PPID[^0-9]" '${pidFile}'; then touch "$seen"; kill -9 $PPID; fi
exit $code`),
    );
    const { host, node } = bench;
    writeFileSync(join(host.dir, "armed"), "");
    const reviving = (check) =>
      eventually(async () => {
        expect(existsSync(join(host.sysroot, "boot", defaultBootEntry(host.sysroot).kernel))).toBe(true);
        if (sandbox.process("ibu").pid === undefined) await node.startService().catch(() => {});
        await check();
      }, 120_000);
    const holds = (type) => async () =>
      expect((await bench.get()).status.conditions).toContainEqual(
        expect.objectContaining({ type, status: "True" }),
      );

    await bench.patch({ spec: { stage: "Prep", seedImageRef: await bench.seed("2.0.0") } });
    await reviving(holds("PrepCompleted"));
    await bench.patch({ spec: { stage: "Upgrade" } });
    await reviving(() =>
      expect([host.rebootRequested(), sandbox.process("ibu").pid]).toEqual([true, expect.any(Number)]),
    );
    node.killService();
    expect((await host.standInForReboot()).stateroot).toBe(TARGET);
    await reviving(holds("UpgradeCompleted"));
    await bench.patch({ spec: { stage: "Idle" } });
    await reviving(holds("Idle"));
    expect(bench.stateroots()).toEqual([TARGET]);
    expect(readdirSync(host.dir).filter((name) => name.startsWith("seen-")).length).toBeGreaterThanOrEqual(4);
  });

  test("what cannot be upgraded fails Prep with the cause, and an abort leaves the host as it was", async () => {
    const bench = await newNode();
    const { host } = bench;
    const { image } = await bench.seed("2.0.0");
    const snapshot = async () => [
      await host.ostree("admin", "status", `--sysroot=${host.sysroot}`),
      readdirSync(join(host.repo, "objects"), { recursive: true })
        .filter((name) => name.includes("."))
        .sort((a, b) => a.localeCompare(b)),
    ];
    const before = await snapshot();
    const expectFailure = async (version, cause) => {
      await bench.patch({ spec: { stage: "Prep", seedImageRef: { version, image } } });
      expect(await bench.until("PrepInProgress", "Failed")).toContain(cause);
      await bench.expectIdleOn("demo");
      expect(await snapshot()).toEqual(before);
    };

    await expectFailure(
      "2.0.1",
      "version specified in seed image (2.0.0) differs from version in spec (2.0.1)",
    );

    await sandbox.client.create(ClusterNode, { metadata: { name: "second" } });
    await expectFailure("2.0.0", "only a cluster of one node").finally(() =>
      sandbox.client.delete(ClusterNode, { name: "second" }),
    );

    const cmdline = readFileSync(host.config.cmdlineFile);
    writeFileSync(host.config.cmdlineFile, "root=/dev/sda1 rw\n");
    await expectFailure("2.0.0", "ostree");
    writeFileSync(host.config.cmdlineFile, cmdline);

    const crd = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "clusterversions.config.openshift.io" },
      spec: {
        group: "config.openshift.io",
        scope: "Cluster",
        names: { kind: "ClusterVersion", plural: "clusterversions" },
        versions: [
          { name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } },
        ],
      },
    };
    await sandbox.kubectl(["create", "-f", "-"], JSON.stringify(crd));
    await eventually(() => sandbox.client.call({ method: "GET", path: "/apis/config.openshift.io/v1" }));
    await expectFailure("2.0.0", "OpenShift").finally(() =>
      sandbox.kubectl(["delete", "crd", crd.metadata.name]),
    );
  });

  test("beside lifecycle-agent it does nothing", async () => {
    const bench = await newNode();
    const [ns, name] = [await sandbox.namespace(), "lifecycle-agent-controller-manager"];
    bench.node.killService();
    await grantStatus(ns, name, ImageBasedUpgrade);
    await createController(ns, name);
    try {
      await bench.delete();
      await bench.node.startService();
      const stdout = await eventually(() => succeeded(slipway(["ibu", "status"], { env: sandbox.env })));
      expect([stdout, await bench.get()]).toEqual([
        expect.stringContaining("lifecycle-agent is installed"),
        undefined,
      ]);
    } finally {
      await ns.delete(Deployment, name);
    }
  });

  // The last two leave the sandbox without the CRD's rules, and without a bus.
  test("without the CRD's rules, a refused Rollback does not block an abort", async () => {
    const removal = [
      { op: "remove", path: "/spec/versions/0/schema/openAPIV3Schema/x-kubernetes-validations" },
    ];
    await sandbox.kubectl([
      "patch",
      "crd",
      "imagebasedupgrades.lca.openshift.io",
      "--type=json",
      "-p",
      JSON.stringify(removal),
    ]);
    const bench = await newNode();
    await bench.prep();
    await bench.patch({ spec: { stage: "Rollback" } });
    expect(await bench.until("RollbackInProgress", "InvalidTransition")).toBe(
      "Upgrade not started or already finalized",
    );
    expect((await bench.get()).status.validNextStages).toEqual(["Idle", "Upgrade"]);
    expect([bench.stateroots(), bench.host.rebootRequested()]).toEqual([["demo", TARGET], false]);
    await bench.expectIdleOn("demo");
  });

  test("with the bus down, and the object deleted twice on the way, a version with dashes is reached", async () => {
    await sandbox.kill("nats");
    const bench = await newNode();
    const version = "2.0.0-0.nightly-2025-03-09-101500";
    const stateroot = "rhcos_2.0.0_0.nightly_2025_03_09_101500";
    const seedImageRef = await bench.seed(version, undefined, "--os", "my-edge-os");
    await bench.patch({ spec: { stage: "Prep", seedImageRef } });
    await bench.until("PrepInProgress", "InProgress");
    await bench.delete();
    await bench.until("PrepCompleted", "Completed");

    await bench.patch({ spec: { stage: "Upgrade" } });
    await eventually(() => expect(bench.host.rebootRequested()).toBe(true));
    await bench.delete();
    await bench.until("UpgradeInProgress", "InProgress");
    expect(await bench.reboot()).toBe(stateroot);
    expect(readFileSync(bench.host.config.cmdlineFile, "utf8").split(/\s/)).toContain(`ibu=${version}`);
    await bench.until("UpgradeCompleted", "Completed");
    await bench.expectIdleOn(stateroot);

    // Asked for the version that it now runs, the node looks as if it had pivoted.
    await bench.patch({ spec: { stage: "Prep" } });
    await bench.until("PrepCompleted", "Failed");
    await bench.expectIdleOn(stateroot);
  });
});
