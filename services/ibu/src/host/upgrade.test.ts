import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { writeFiles } from "@slipway/sandbox/host";
import { generate } from "selfsigned";
import { staterootFor } from "./host.ts";
import { openHost } from "./open.ts";
import { describeWithOstree, newHostFixture } from "./testing/fixture.ts";

const read = (...path) => readFileSync(join(...path), "utf8");
const TARGET = "rhcos_2.0.0";
const SAVED = { metadata: { name: "upgrade" }, spec: { stage: "Upgrade" }, status: { conditions: [] } };

async function until(condition) {
  while (!condition()) await sleep(50);
}

function expectUpgradeFailed(saved, message) {
  expect(saved).toMatchObject({
    spec: { stage: "Upgrade" },
    status: {
      validNextStages: ["Idle"],
      conditions: [
        { type: "UpgradeCompleted", status: "False", reason: "Failed", message: "Upgrade failed" },
        { type: "UpgradeInProgress", status: "False", reason: "Failed", message },
      ],
    },
  });
}

describeWithOstree("an ostree host", () => {
  test.concurrent(
    "upgrades to a version with several dashes, keeps its identity, and finalizes",
    async () => {
      const version = "2.0.0-0.nightly-2025-03-09-101500";
      const target = "rhcos_2.0.0_0.nightly_2025_03_09_101500";
      const kernelArguments = ["console=tty0", "console=ttyS0", "ibu=1.0.0"];
      const { host, scratch, ...fixture } = await newHostFixture({}, { kernelArguments });
      const [old] = await host.deployments();
      await scratch.ostree("admin", "os-init", `--sysroot=${scratch.sysroot}`, "bystander");
      await writeFiles(old.path, { "etc/machine-id": "this node", "etc/ssh/host_key": "key" });

      const image = await fixture.alteredSeed(
        { version, files: { "usr/etc/old.conf": "", "usr/etc/ssh/new": "new" } },
        async (files) => {
          const { id } = JSON.parse(read(files, "rpm-ostree.json")).deployments[0];
          const commit = id.slice("seed-".length, -".0".length);
          const deployments = [
            { id: `my-edge-os-${"0".repeat(64)}.0` },
            { id: `my-edge-os-${commit}.1`, booted: true },
          ];
          await writeFiles(files, {
            "rpm-ostree.json": JSON.stringify({ deployments }),
            [`ostree-${commit}.1.origin`]: "[origin]\nrefspec=edge:stable\n",
            "mco-currentconfig.json": JSON.stringify({
              spec: { kernelArguments: ['dyndbg="file a.c +p"', "x=$y"] },
            }),
            "etc.deletions": "\uFEFF/etc/old.conf\r\n\r\n",
          });
        },
      );
      await fixture.prep(version, image);
      expect((await host.deployments()).map(({ stateroot }) => stateroot)).toEqual(["demo", target]);

      // Written after Prep, as a running cluster would.
      await writeFiles(host.varPath("demo", "/var"), { "lib/etcd/db": "at the pivot" });
      await host.recordPivot();
      const before = await host.boot();
      expect(await host.upgrade()).toEqual({ from: "demo", to: target, pivotBootId: before.id });
      await host.makeDefault(target);
      expect(await host.boot()).toEqual(before);
      const booted = await fixture.rebootInto(target);

      expect(booted).toMatchObject({ stateroot: staterootFor(version), failedUnits: [] });
      expect(await host.boot()).toEqual({ stateroot: target, id: expect.not.stringContaining(before.id) });
      expect(
        read(scratch.config.cmdlineFile)
          .replace(/ ?ostree=\S+/, "")
          .trim(),
      ).toBe(`console=tty0 console=ttyS0 dyndbg="file a.c +p" x=$y ibu=${version}`);
      expect(read(`${(await host.deployments())[0].path}.origin`)).toContain("refspec=edge:stable");
      expect(read(booted.var, "lib/etcd/db")).toBe("at the pivot");
      expect(read(booted.etc, "machine-id")).toBe("this node");
      expect(readdirSync(join(booted.etc, "ssh"))).toEqual(["host_key", "new"]);
      expect(existsSync(join(booted.etc, "old.conf"))).toBe(false);

      writeFileSync(join(booted.var, "lib/etcd/db"), "since the pivot");
      await scratch.standInForReboot();
      expect(read(booted.var, "lib/etcd/db")).toBe("since the pivot");

      expect(scratch.runningUnits).toBe(1);
      await host.stopAutoRollback();
      await until(() => scratch.runningUnits === 0);
      expect(scratch.rebootRequested()).toBe(false);

      await host.cleanUp();
      expect(fixture.stateroots()).toEqual(["bystander", target]);
      expect(await host.upgrade()).toBeUndefined();
      expect(await scratch.standInForReboot()).toMatchObject({ stateroot: target, failedUnits: [] });
      expect(scratch.runningUnits).toBe(0);
    },
  );

  test.concurrent.each([
    [
      "the very same commit",
      async ({ host, scratch }) => ({ repo: scratch.repo, commit: (await host.deployments())[0].commit }),
    ],
    ["another commit of the same tree", () => ({ version: "1.0.0", subject: "again" })],
  ])("keeps what it runs on when the seed holds %s", async (_name, os) => {
    const fixture = await newHostFixture();
    const { host, scratch } = fixture;
    const before = await fixture.state();
    const [{ commit }] = await host.deployments();
    const flags = [
      "--var",
      await fixture.folder({ "lib/app/data": "v" }),
      "--etc",
      await fixture.folder({ "app.conf": "e" }),
    ];
    const image = await fixture.seed(await os(fixture), "--seed-version", "1.0.1", ...flags);
    const expectSound = async () => {
      await scratch.ostree("fsck", `--repo=${scratch.repo}`);
      expect(await scratch.ostree("cat", `--repo=${scratch.repo}`, commit, "/usr/lib/os-release")).toContain(
        "1.0.0",
      );
    };

    await fixture.prep("1.0.1", image);
    expect((await host.deployments()).map(({ stateroot }) => stateroot)).toEqual(["demo", "rhcos_1.0.1"]);
    await expectSound();
    await host.cleanUp();
    await expectSound();
    expect(await fixture.state()).toEqual(before);

    await fixture.prep("1.0.1", image);
    const booted = await fixture.rebootInto("rhcos_1.0.1");
    expect([read(booted.var, "lib/app/data"), read(booted.etc, "app.conf")]).toEqual(["v", "e"]);
    expect(statSync(booted.etc).mode & 0o777).toBe(0o755);
    await expectSound();
    expect((await fixture.rebootInto(await host.rollbackStateroot())).stateroot).toBe("demo");
    await expectSound();
    await host.cleanUp();
    await expectSound();
    expect(fixture.stateroots()).toEqual(["demo"]);
    expect((await scratch.standInForReboot()).stateroot).toBe("demo");
  });

  test.concurrent("rolls back by itself when the init monitor is not stopped", async () => {
    const { host, scratch, ...fixture } = await newHostFixture();
    const autoRollback = { initMonitor: true, initMonitorTimeoutSeconds: 1, postRebootConfig: true };
    await fixture.prep("2.0.0", await fixture.sharedSeed(), { autoRollback });
    await host.save("demo", SAVED);
    expect((await fixture.rebootInto(TARGET)).stateroot).toBe(TARGET);

    await until(() => scratch.rebootRequested());
    expect((await scratch.standInForReboot()).stateroot).toBe("demo");
    expectUpgradeFailed(await host.readSaved(), "Rollback due to LCA Init Monitor timeout, after 1s");
    await host.removeSaved();
    expect(await host.readSaved()).toBeUndefined();
  });

  const brokenFirstBoot = { hooks: { firstBoot: ["echo", '{"result":"fail","message":"no network"}'] } };

  test.concurrent("rolls back by itself when the first boot fails", async () => {
    const { host, scratch, ...fixture } = await newHostFixture(brokenFirstBoot);
    await fixture.prep("2.0.0", await fixture.sharedSeed());
    await host.save("demo", SAVED);
    expect((await fixture.rebootInto(TARGET)).failedUnits).toEqual(["lca-first-boot.service"]);

    expect(scratch.rebootRequested()).toBe(true);
    expect((await scratch.standInForReboot()).stateroot).toBe("demo");
    expectUpgradeFailed(await host.readSaved(), "Rollback due to postpivot failure: no network");
  });

  test.concurrent("stays when both triggers are off, and says until when it can go back", async () => {
    const { host, scratch, ...fixture } = await newHostFixture(brokenFirstBoot);
    const autoRollback = { initMonitor: false, initMonitorTimeoutSeconds: 1, postRebootConfig: false };
    await fixture.prep("2.0.0", await fixture.sharedSeed(), { autoRollback });
    expect((await fixture.rebootInto(TARGET)).failedUnits).toEqual(["lca-first-boot.service"]);
    await until(() => scratch.runningUnits === 0);
    expect(scratch.rebootRequested()).toBe(false);
    expect(await host.rollbackExpiry()).toBeUndefined();

    const pki = host.varPath("demo", "/var/lib/kubelet/pki");
    for (const [role, expiry] of [
      ["client", "2099-06-01T12:00:00Z"],
      ["server", "2099-03-01T12:00:00Z"],
    ]) {
      const pair = await generate([{ name: "commonName", value: role }], {
        keyType: "ec",
        notAfterDate: new Date(expiry),
      });
      await writeFiles(pki, { [`${role}.pem`]: pair.private + pair.cert });
      symlinkSync(`/var/lib/kubelet/pki/${role}.pem`, join(pki, `kubelet-${role}-current.pem`));
    }
    expect(await host.rollbackExpiry()).toEqual(new Date("2099-03-01T11:30:00Z"));
  });

  test.concurrent(
    "gives the default back to the booted stateroot when it aborts just before the reboot",
    async () => {
      const { host, scratch, ...fixture } = await newHostFixture();
      const sysroot = `--sysroot=${scratch.sysroot}`;
      await fixture.prep("2.0.0", await fixture.sharedSeed());
      await scratch.ostree("admin", "os-init", sysroot, "bystander");
      await scratch.ostree(
        "admin",
        "deploy",
        sysroot,
        "--os=bystander",
        "--retain",
        (await host.deployments())[0].commit,
      );
      await host.makeDefault(TARGET);

      await host.cleanUp();
      expect(fixture.stateroots()).toEqual(["bystander", "demo"]);
      expect((await scratch.standInForReboot()).stateroot).toBe("demo");
    },
  );

  test.concurrent("reorders, and deploys nothing, where ostree has set-default", async () => {
    const { host, scratch, config, folder } = await newHostFixture();
    const sysroot = `--sysroot=${scratch.sysroot}`;
    await scratch.ostree("admin", "os-init", sysroot, TARGET);
    await scratch.ostree(
      "admin",
      "deploy",
      sysroot,
      `--os=${TARGET}`,
      "--not-as-default",
      (await host.deployments())[0].commit,
    );
    const standIn = `#!/bin/sh
      case "$*" in
        *"admin --help") echo "  set-default  Make a deployment the default" ;;
        *"admin set-default"*) echo "$*" > "$0.asked" ;;
        *) exec "$@" ;;
      esac`;
    const newerOstree = join(await folder({ "bin/newer": standIn }), "bin/newer");

    await openHost({ ...config, exec: [newerOstree, ...config.exec] }).makeDefault(TARGET);
    expect(read(`${newerOstree}.asked`)).toContain(`ostree admin set-default ${sysroot} 1\n`);
    expect(await host.deployments()).toHaveLength(2);
  });
});
