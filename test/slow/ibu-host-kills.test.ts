import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { defaultBootEntry, writeFiles } from "@slipway/sandbox/host";
import { jobEnvironment } from "../../services/ibu/src/host/settings.ts";
import { describeWithOstree, newHostFixture } from "../../services/ibu/src/host/testing/fixture.ts";

const TARGET = "rhcos_2.0.0";

/** Runs a host command, and kills its caller if that was the last one allowed. */
const KILLER = `#!/bin/sh
"$@"; status=$?
left=$(($(cat "$0.left") - 1)); echo $left > "$0.left"
[ $left -gt 0 ] || kill -9 $PPID
exit $status
`;

describeWithOstree("killed after each host command", () => {
  test("an upgrade and its rollback always leave a bootable default, and still finish", async () => {
    const { host, scratch, ...fixture } = await newHostFixture();
    const killer = join(await fixture.folder({ "bin/killer": KILLER }), "bin/killer");
    const doomed = jobEnvironment({ ...fixture.config, exec: [killer, ...fixture.config.exec] });
    const image = await fixture.seed({ version: "2.0.0" });
    await writeFiles(host.varPath("demo", "/var"), { "lib/etcd/db": "the cluster" });

    const kills = { setup: 0, pivot: 0, rollback: 0, cleanup: 0 };
    const interrupt = async (name, commands, args) => {
      writeFileSync(`${killer}.left`, String(commands));
      const error = await fixture.slipway(["ibu", ...args], doomed).then(
        () => undefined,
        (thrown) => thrown,
      );
      if (error === undefined) return false;
      expect(error).toMatchObject({ name: "ProgramError", exitCode: undefined });
      kills[name]++;

      const { kernel, initrd, options } = defaultBootEntry(scratch.sysroot);
      const deployment = /ostree=(\S+)/.exec(options)[1];
      const needed = [
        `boot/${kernel}`,
        `boot/${initrd}`,
        `${deployment}/usr/lib/os-release`,
        `${deployment}/etc/motd`,
      ];
      expect(needed.filter((file) => !existsSync(join(scratch.sysroot, file)))).toEqual([]);
      // The new version may be the default only once it can roll itself back.
      expect(
        existsSync(join(scratch.sysroot, deployment, "etc/systemd/system/lca-init-monitor.service")),
      ).toBe(deployment.includes(TARGET));
      await fixture.slipway(["ibu", ...args]);
      return true;
    };

    for (let commands = 1, killedInSetup = true; killedInSetup; commands++) {
      await fixture.begin("2.0.0", image);
      killedInSetup = await interrupt("setup", commands, ["setup-stateroot"]);
      await interrupt("pivot", commands, ["call", "makeDefault", TARGET]);
      const booted = await scratch.standInForReboot();
      expect(booted).toMatchObject({ stateroot: TARGET, failedUnits: [] });
      expect(readFileSync(join(booted.var, "lib/etcd/db"), "utf8")).toBe("the cluster");

      await interrupt("rollback", commands, ["call", "rollBackAutomatically", "a test"]);
      expect((await scratch.standInForReboot()).stateroot).toBe("demo");
      await interrupt("cleanup", commands, ["call", "cleanUp"]);
      expect(fixture.stateroots()).toEqual(["demo"]);
      expect(await host.upgrade()).toBeUndefined();
      const kept = await host.keptData();
      expect(
        kept.map(({ path }) => ["etc/motd", "var/lib/etcd/db"].every((file) => existsSync(join(path, file)))),
      ).toEqual([true]);
      await host.releaseKeptData(kept[0].name);
    }
    await scratch.ostree("fsck", `--repo=${scratch.repo}`);
    expect(Math.min(...Object.values(kills))).toBeGreaterThanOrEqual(2);
  }, 900_000);

  test("a carry-over and a finalize still end with all of the data, and only one copy of it", async () => {
    const { host, scratch, config, ...fixture } = await newHostFixture();
    const killer = join(await fixture.folder({ "bin/killer": KILLER }), "bin/killer");
    const doomed = { ...config, exec: [killer, ...config.exec] };
    const layer = "lib/containerd/io.containerd.snapshotter.v1.overlayfs/snapshots/1/fs/file";
    const data = { "lib/etcd/db": "the cluster", "opt/app/data": "a volume", [layer]: "a layer" };
    await writeFiles(host.varPath("demo", "/var"), data);
    const autoRollback = { initMonitor: false, initMonitorTimeoutSeconds: 0, postRebootConfig: false };

    const kills = { carryOver: 0, finalize: 0 };
    for (let commands = 1, wasKilled = true; wasKilled; commands++) {
      const [version, target] = [`${commands + 1}.0.0`, `rhcos_${commands + 1}.0.0`];
      await fixture.prep(version, await fixture.seed({ version }), { autoRollback });
      await writeFiles((await host.deployments())[0].path, { "etc/late": version });
      const unitConfig = host.varPath(target, "/var/lib/slipway-boot/host.json");
      const sound = readFileSync(unitConfig);
      writeFileSync(unitConfig, JSON.stringify(doomed));
      writeFileSync(`${killer}.left`, String(commands));
      wasKilled = (await fixture.rebootInto(target)).failedUnits.includes("lca-carry-over.service");
      kills.carryOver += Number(wasKilled);
      writeFileSync(unitConfig, sound);
      const booted = await scratch.standInForReboot();
      expect(booted).toMatchObject({ stateroot: target, failedUnits: [] });

      writeFileSync(`${killer}.left`, String(commands));
      await fixture.slipway(["ibu", "call", "cleanUp"], jobEnvironment(doomed)).catch(() => kills.finalize++);
      await host.cleanUp();
      expect([fixture.stateroots(), await host.keptData()]).toEqual([[target], []]);
      for (const [file, content] of Object.entries(data))
        expect(readFileSync(join(booted.var, file), "utf8")).toBe(content);
      expect(readFileSync(join(booted.etc, "late"), "utf8")).toBe(version);
    }
    expect(Math.min(...Object.values(kills))).toBeGreaterThanOrEqual(4);
  }, 900_000);
});
