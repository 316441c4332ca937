import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { writeFiles } from "@slipway/sandbox/host";
import { eventually } from "../support/index.ts";
import { releasedBundle } from "../support/release.ts";
import { describeWithOstree, upgradeFixture } from "../support/upgrade.ts";

const TARGET = "rhcos_2.0.0";
const DATA = { "var/lib/etcd/db": "the cluster", "var/lib/longhorn/volume": "the only copy" };

describeWithOstree("an upgrade that the last release began", () => {
  const { newNode } = upgradeFixture();
  let released;
  beforeAll(async () => {
    released = await releasedBundle();
  });

  /** A node on which the release has completed Prep. `replace` swaps in today's Slipway for the next start. */
  async function preparedNode() {
    const bundle = join(mkdtempSync(join(process.env.TEST_SCRATCH, "bundle-")), "slipway.js");
    symlinkSync(released, bundle);
    const bench = await newNode(undefined, bundle);
    const inSysroot = (...path) => join(bench.host.sysroot, "ostree", ...path);
    await writeFiles(inSysroot("deploy/demo"), DATA);
    await bench.prep();
    const [deployment] = readdirSync(inSysroot("deploy", TARGET, "deploy"));
    const units = readdirSync(inSysroot("deploy", TARGET, "deploy", deployment, "etc/systemd/system"));
    expect(units).not.toContain("lca-carry-over.service");
    return {
      bench,
      inSysroot,
      kept: () => (existsSync(inSysroot("slipway-kept")) ? readdirSync(inSysroot("slipway-kept")) : []),
      read: (...path) => readFileSync(inSysroot(...path), "utf8"),
      replace: () => {
        rmSync(bundle);
        symlinkSync(process.env.TEST_CLI, bundle);
      },
    };
  }

  async function pivotedNode() {
    const node = await preparedNode();
    await node.bench.patch({ spec: { stage: "Upgrade" } });
    await eventually(() => expect(node.bench.host.rebootRequested()).toBe(true));
    node.replace();
    expect(await node.bench.reboot()).toBe(TARGET);
    await node.bench.until("UpgradeCompleted", "Completed");
    return node;
  }

  test("after its Prep is finished with all of /var", async () => {
    const { bench, replace, read, kept } = await preparedNode();
    replace();
    await bench.node.startService();
    expect(await bench.rebootFor("Upgrade")).toBe(TARGET);
    await bench.until("UpgradeCompleted", "Completed");
    await bench.expectIdleOn(TARGET);
    for (const [file, content] of Object.entries(DATA)) expect(read("deploy", TARGET, file)).toBe(content);
    expect(kept()).toEqual([]);
  });

  test("after its Prep is aborted", async () => {
    const { bench, replace, kept } = await preparedNode();
    replace();
    await bench.node.startService();
    await bench.expectIdleOn("demo");
    expect(kept()).toEqual([]);
  });

  test("after its pivot is finalized, and what it left behind is kept", async () => {
    const { bench, read, kept } = await pivotedNode();
    await bench.expectIdleOn(TARGET);
    expect(read("deploy", TARGET, "var/lib/etcd/db")).toBe("the cluster");
    expect(kept()).toEqual([expect.stringMatching(/^demo-/)]);
    expect(read("slipway-kept", kept()[0], "var/lib/longhorn/volume")).toBe("the only copy");
    await eventually(async () =>
      expect((await bench.get()).metadata.annotations["slipway/kept-data"]).toContain("not all of its data"),
    );
  });

  test("after its pivot is rolled back, and what was written since is kept", async () => {
    const { bench, inSysroot, read, kept } = await pivotedNode();
    await writeFiles(inSysroot("deploy", TARGET), { "var/opt/orders": "since the pivot" });
    expect(await bench.rebootFor("Rollback")).toBe("demo");
    await bench.until("RollbackCompleted", "Completed");
    await bench.expectIdleOn("demo");
    expect(read("deploy/demo/var/lib/longhorn/volume")).toBe("the only copy");
    expect(read("slipway-kept", kept()[0], "var/opt/orders")).toBe("since the pivot");
  });
});
