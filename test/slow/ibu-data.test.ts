import {
  appendFileSync,
  chmodSync,
  existsSync,
  linkSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { run } from "@slipway/programs";
import { writeFiles } from "@slipway/sandbox/host";
import { openHost } from "../../services/ibu/src/host/open.ts";
import { describeWithOstree, newHostFixture } from "../../services/ibu/src/host/testing/fixture.ts";

const TARGET = "rhcos_2.0.0";
const ROOT = "root:x:0:0::/root:/bin/sh\n";
const LAYER = "lib/containerd/io.containerd.content.v1.content/blobs/sha256/abc";
const read = (...path) => readFileSync(join(...path), "utf8");

/** A scratch host, with the paths of its booted `/etc` and `/var`. */
async function newNode(settings = {}, files = {}) {
  const fixture = await newHostFixture(settings, { files });
  const [{ path }] = await fixture.host.deployments();
  return { ...fixture, old: { etc: join(path, "etc"), var: fixture.host.varPath("demo", "/var") } };
}

describeWithOstree("the node's data", () => {
  test.concurrent("all of /var comes along as it is, but for what is excluded", async () => {
    const { host, old, ...fixture } = await newNode({ exclude: ["/var/cache/big"] });
    const seedVar = await fixture.folder({ "lib/etcd/seed-wal": "", "www/index": "seed", "www/new": "seed" });
    await fixture.prep("2.0.0", await fixture.seed({ version: "2.0.0" }, "--var", seedVar));
    const files = {
      "lib/longhorn/replicas/head.img": "blocks",
      "lib/microshift/etcd/db": "the cluster",
      "lib/etcd/db": "the cluster",
      "openebs/-a b\n'c": "odd",
      "opt/app/data": "mine",
      "www/index": "mine",
      "cache/small": "kept",
      [LAYER]: "layer",
    };
    await writeFiles(old.var, { ...files, "cache/big/blob": "", "lib/link": { linkTo: "/nowhere" } });
    writeFileSync(Buffer.from(`${old.var}/openebs/caf\xe9`, "latin1"), "not UTF-8");
    linkSync(join(old.var, "opt/app/data"), join(old.var, "opt/app/again"));
    writeFileSync(join(old.var, "opt/sparse"), "");
    truncateSync(join(old.var, "opt/sparse"), 2 ** 32);
    await run("mkfifo", [join(old.var, "lib/pipe")]);
    chmodSync(join(old.var, "opt"), 0o2750);
    await host.writeVarFile(TARGET, "/var/opt/extra-manifests/group1/1.yaml", "{}");

    const booted = await fixture.pivot();
    expect(booted.failedUnits).toEqual([]);
    const inodes = [old, booted].map((each) => statSync(join(each.var, LAYER)).ino);
    const { varEntries } = await host.preflight({ isOpenShift: false });
    const hasReflinks = varEntries.every(({ shared }) => shared);
    expect(inodes[0] === inodes[1]).toBe(!hasReflinks);
    await host.cleanUp();

    expect([fixture.stateroots(), await host.keptData()]).toEqual([[TARGET], []]);
    for (const [file, content] of Object.entries(files)) expect(read(booted.var, file)).toBe(content);
    expect(readFileSync(Buffer.from(`${booted.var}/openebs/caf\xe9`, "latin1"), "utf8")).toBe("not UTF-8");
    expect(readlinkSync(join(booted.var, "lib/link"))).toBe("/nowhere");
    expect(lstatSync(join(booted.var, "lib/pipe")).isFIFO()).toBe(true);
    expect(statSync(join(booted.var, "opt")).mode & 0o7777).toBe(0o2750);
    expect(statSync(join(booted.var, "opt/app/data")).nlink).toBe(2);
    expect(statSync(join(booted.var, "opt/sparse"))).toMatchObject({ size: 2 ** 32, blocks: 0 });
    expect(readdirSync(join(booted.var, "cache"))).toEqual(["small"]);
    expect(readdirSync(join(booted.var, "lib/etcd"))).toEqual(["db"]);
    expect(read(booted.var, "www/new")).toBe("seed");
    expect(read(booted.var, "opt/extra-manifests/group1/1.yaml")).toBe("{}");
  });

  test.concurrent("every change to /etc comes along, until the moment of the reboot", async () => {
    const defaults = { "usr/etc/passwd": ROOT, "usr/etc/ssh/sshd_config": "old", "usr/etc/unwanted": "" };
    const { host, scratch, old, ...fixture } = await newNode({ exclude: ["/etc/stale"] }, defaults);
    const [alice, chrony] = ["alice:x:1000:1000:::\n", "chrony:x:990:990:::\n"];
    await writeFiles(old.etc, {
      passwd: ROOT + alice,
      "containers/policy.json": "{}",
      undone: "",
      stale: "",
    });
    rmSync(join(old.etc, "unwanted"));
    const files = { ...defaults, "usr/etc/passwd": ROOT + chrony, "usr/etc/ssh/sshd_config": "new" };
    await fixture.prep("2.0.0", await fixture.seed({ version: "2.0.0", files }));

    rmSync(join(old.etc, "undone"));
    await writeFiles(old.etc, { fstab: "LABEL=data /var/lib/longhorn ext4\n" });
    await host.preparePivot();
    await host.pivot();
    const [target] = await host.deployments();
    expect(read(target.path, "etc/fstab")).toContain("longhorn");
    await writeFiles(old.etc, { "ssh/host_key": "at shutdown" });
    chmodSync(join(old.etc, "ssh/host_key"), 0o600);
    const { etc } = await scratch.standInForReboot();
    await host.cleanUp();

    expect(readdirSync(etc).filter((name) => name !== "systemd")).toEqual([
      "containers",
      "fstab",
      "motd",
      "passwd",
      "ssh",
    ]);
    expect(read(etc, "passwd")).toBe(ROOT + alice + chrony);
    expect([read(etc, "ssh/sshd_config"), read(etc, "motd")]).toEqual(["new", "Demo OS 2.0.0\n"]);
    expect(statSync(join(etc, "ssh/host_key")).mode & 0o777).toBe(0o600);
    expect(await host.keptData()).toEqual([]);
  });

  test.concurrent("a second upgrade tells the first seed's files from the node's", async () => {
    const { host, old, ...fixture } = await newNode();
    await writeFiles(old.etc, { "machine-id": "this node", local: "mine" });
    const upgrade = async (version) => {
      const files = await fixture.folder({ "app/untouched": version, "app/edited": version });
      await fixture.prep(version, await fixture.seed({ version }, "--etc", files, "--var", files));
      const booted = await fixture.pivot();
      await host.cleanUp();
      return booted;
    };
    const second = await upgrade("2.0.0");
    for (const dir of [second.etc, second.var]) writeFileSync(join(dir, "app/edited"), "mine");
    const third = await upgrade("3.0.0");

    for (const dir of [third.etc, third.var])
      expect([read(dir, "app/untouched"), read(dir, "app/edited")]).toEqual(["3.0.0", "mine"]);
    expect([read(third.etc, "machine-id"), read(third.etc, "local")]).toEqual(["this node", "mine"]);
    expect([fixture.stateroots(), await host.keptData()]).toEqual([["rhcos_3.0.0"], []]);
  });

  test.concurrent.each(["etc", "var"])(
    "finalize keeps an old stateroot whose /%s has changed since",
    async (top) => {
      const { host, old, ...fixture } = await newNode();
      await fixture.prep("2.0.0", await fixture.sharedSeed());
      await fixture.pivot();
      await writeFiles(old[top], { late: "the only copy" });
      await host.cleanUp();

      const [{ path, reason }] = await host.keptData();
      expect([fixture.stateroots(), read(path, top, "late")]).toEqual([[TARGET], "the only copy"]);
      expect(reason).toBe(`it has changed since its data was carried over to ${TARGET}`);
    },
  );

  test.concurrent("what was written before a rollback stays until it is released", async () => {
    const { host, scratch, ...fixture } = await newNode();
    await fixture.prep("2.0.0", await fixture.sharedSeed());
    const booted = await fixture.pivot();
    await writeFiles(booted.var, { "openebs/orders": "30 minutes" });
    await writeFiles(booted.etc, { edited: "30 minutes" });
    await host.rollBackAutomatically("a test");
    await scratch.standInForReboot();
    await host.cleanUp();

    const [{ name, path }] = await host.keptData();
    expect([read(path, "var/openebs/orders"), read(path, "etc/edited")]).toEqual([
      "30 minutes",
      "30 minutes",
    ]);
    await fixture.prep("2.0.0", await fixture.sharedSeed());
    await host.cleanUp();
    for (const other of ["", ".", "..", "../deploy", `${name}/var`])
      expect(await host.releaseKeptData(other)).toBe(false);
    expect(await host.keptData()).toHaveLength(1);
    expect(await host.releaseKeptData(name)).toBe(true);
    expect([await host.keptData(), existsSync(path)]).toEqual([[], false]);
  });

  test.concurrent("a target that somebody booted after Prep is not pivoted to", async () => {
    const { host, ...fixture } = await newNode();
    await fixture.prep("2.0.0", await fixture.sharedSeed());
    await fixture.rebootInto(TARGET);
    await fixture.rebootInto("demo");
    await expect(host.preparePivot()).rejects.toThrow(
      "has been booted since Prep, and its data is out of date",
    );
  });

  test.concurrent(
    "a deployment that waits for the next boot stops the pivot, since it has another /etc",
    async () => {
      const { host, scratch, ...fixture } = await newNode();
      await fixture.prep("2.0.0", await fixture.sharedSeed());
      const { repo, commit } = await scratch.commitOs({ version: "1.0.1" });
      await scratch.ostree("pull-local", `--repo=${scratch.repo}`, repo, commit);
      await scratch.ostree(
        "admin",
        "deploy",
        `--sysroot=${scratch.sysroot}`,
        "--os=demo",
        "--retain",
        commit,
      );

      await expect(host.preparePivot()).rejects.toThrow("ostree has a deployment waiting for the next boot");
      expect((await host.preflight({ isOpenShift: false })).problems).toHaveLength(1);
    },
  );

  test.concurrent("Prep fails if an account that owns files has another id in the new version", async () => {
    const accounts = (chrony, unused) => ({
      "usr/lib/passwd": `chrony:x:${chrony}:1:::\nunused:x:${unused}:1:::\n`,
    });
    const { host, ...fixture } = await newNode({}, accounts(process.getuid(), 64001));
    const prep = async (files) => fixture.prep("2.0.0", await fixture.seed({ version: "2.0.0", files }));
    await expect(prep(accounts(64000, 64001))).rejects.toThrow(
      "gives chrony another id, so it would lose /var",
    );
    await host.cleanUp();
    await prep(accounts(process.getuid(), 64002));
  });

  test.concurrent(
    "what a Podman container writes after the pivot does not reach the old stateroot",
    async () => {
      const { old, ...fixture } = await newNode({ containerStorage: { path: "/var/lib/containers" } });
      const [containers, file] = ["overlay-containers/containers.json", "overlay/top/diff/file"];
      await writeFiles(join(old.var, "lib/containers/storage"), {
        [containers]: '[{"layer":"top"}]',
        [file]: "v1",
      });
      await fixture.prep("2.0.0", await fixture.sharedSeed());
      const booted = await fixture.pivot();
      appendFileSync(join(booted.var, "lib/containers/storage", file), "+v2");
      expect([old, booted].map((each) => read(each.var, "lib/containers/storage", file))).toEqual([
        "v1",
        "v1+v2",
      ]);
    },
  );

  test.concurrent("a policy that the node compiled is rebuilt, with a stand-in for semodule", async () => {
    const policy = "selinux/targeted/policy/policy.33";
    const files = { [`usr/etc/${policy}`]: "shipped" };
    const { scratch, old, ...fixture } = await newNode({}, files);
    await writeFiles(scratch.dir, { "bin/semodule": '#!/bin/sh\necho "$@" > "$0.asked"\n' });
    await fixture.prep("2.0.0", await fixture.seed({ version: "2.0.0", files }));
    await writeFiles(old.etc, { [policy]: "with a boolean set" });
    expect((await fixture.pivot()).failedUnits).toEqual([]);
    expect(read(scratch.dir, "bin/semodule.asked")).toBe("--build\n");
  });

  test.concurrent("a carry-over that fails rolls back, and says why", async () => {
    const { host, scratch, old, ...fixture } = await newNode();
    await fixture.prep("2.0.0", await fixture.sharedSeed());
    await host.save("demo", { metadata: { name: "upgrade" }, spec: { stage: "Upgrade" } });
    await host.preparePivot();
    writeFileSync(Buffer.from(`${old.var}/caf\xe9`, "latin1"), "");
    expect((await fixture.rebootInto(TARGET)).failedUnits).toEqual([
      "lca-carry-over.service",
      "lca-first-boot.service",
    ]);
    expect((await scratch.standInForReboot()).stateroot).toBe("demo");
    expect(JSON.stringify(await host.readSaved())).toMatch(
      /postpivot failure: the name of \/var\/caf. is not UTF-8/,
    );
  });

  test.concurrent("the preflight reports what would be carried, and changes nothing", async () => {
    const { host, old, config, ...fixture } = await newNode(
      { exclude: ["/var/cache"] },
      { "usr/lib/systemd/system/microshift.service": "" },
    );
    await writeFiles(old.var, {
      "lib/longhorn/a": Buffer.alloc(3 << 20, 1),
      "cache/b": Buffer.alloc(1 << 20, 1),
    });
    await writeFiles(old.etc, { motd: "mine", added: "" });
    const before = [await fixture.state(), readdirSync(old.var)];
    const report = await host.preflight({ isOpenShift: false });

    expect(report).toMatchObject({
      problems: [],
      kubernetesUnits: ["microshift.service"],
      etcChanges: [
        { path: "/etc/added", change: "added" },
        { path: "/etc/motd", change: "modified" },
      ],
      excluded: ["/var/cache"],
    });
    const large = report.varEntries.filter(({ bytes }) => bytes >= 1 << 20);
    expect(large.map(({ path, bytes }) => [path, bytes >> 20])).toEqual([["/var/lib/longhorn", 3]]);
    expect(report.neededBytes >> 20).toBe(large[0].shared ? 256 : 259);
    expect([await fixture.state(), readdirSync(old.var)]).toEqual(before);

    const cmdlineFile = join(await fixture.folder({ cmdline: "root=/dev/sda1\n" }), "cmdline");
    const { problems } = await openHost({ ...config, cmdlineFile }).preflight({ isOpenShift: false });
    expect(problems).toEqual([expect.stringContaining("the host was not booted by ostree")]);
  });

  test.concurrent("a host without containers-storage is prepared, and precaches nothing", async () => {
    const { host, ...fixture } = await newNode({ containerStorage: { path: "/nonexistent/containers" } });
    const list = join(await fixture.folder({ images: "127.0.0.1:1/app:2\n" }), "images");
    await fixture.prep("2.0.0", await fixture.seed({ version: "2.0.0" }, "--precache", list), {
      diskThresholdPercent: 0,
    });
    await fixture.job("precache");
    expect(await host.precacheProgress()).toMatchObject({ total: 0, failed: 0 });
  });

  async function newGrubNode(settings = {}) {
    const fixture = await newHostFixture(
      { bootCounter: true, ...settings },
      { kernelArguments: ["BOOT_IMAGE=/vmlinuz"] },
    );
    const grub = join(fixture.scratch.sysroot, "boot/grub");
    await writeFiles(grub, { "grub.cfg": "source $prefix/custom.cfg\n", "custom.cfg": "set timeout=9" });
    return { ...fixture, grub };
  }

  test.concurrent.each([
    ["ends when the first boot succeeds", "true", false],
    ["stays when the first boot fails and cannot roll back", "false", true],
  ])("without the monitor, the boot counter %s", async (_name, succeeds, stays) => {
    const firstBoot = ["sh", "-c", `${succeeds} && echo '{"result":"ok"}'`];
    const { scratch, grub, ...fixture } = await newGrubNode({ hooks: { firstBoot } });
    const autoRollback = { initMonitor: false, initMonitorTimeoutSeconds: 0, postRebootConfig: true };
    await fixture.prep("2.0.0", await fixture.sharedSeed(), { autoRollback });
    await fixture.host.pivot();
    await writeFiles(scratch.dir, { "bin/ostree": "#!/bin/sh\nexit 1\n" });
    await scratch.standInForReboot();
    expect(existsSync(join(grub, "../loader/slipway.cfg"))).toBe(stays);
  });

  test.concurrent(
    "the boot counter goes with the order that it assumes, and explains a fallback",
    async () => {
      const { host, grub, ...fixture } = await newGrubNode();
      await fixture.prep("2.0.0", await fixture.sharedSeed());
      await host.preparePivot();
      const conditions = [
        { type: "UpgradeInProgress", status: "False", reason: "Failed", message: "Uncontrolled rollback" },
      ];
      await host.save("demo", {
        metadata: { name: "upgrade" },
        spec: { stage: "Upgrade" },
        status: { conditions },
      });
      await host.pivot();
      expect((await host.deployments())[0].kernelArguments).toContain("panic=10");
      expect(read(grub, "../loader/slipway.cfg")).toContain("set fallback=1\n");
      expect(JSON.stringify(await host.readSaved())).toContain("Uncontrolled rollback");

      writeFileSync(join(grub, "slipway.env"), read(grub, "slipway.env").replace("=0", "=3"));
      await host.makeDefault("demo");
      expect(existsSync(join(grub, "../loader/slipway.cfg"))).toBe(false);
      expect(JSON.stringify(await host.readSaved())).toContain("the new version did not boot in 3 tries");
      // A second deployment would have an /etc of its own, which misses every later change.
      expect((await host.deployments()).filter(({ stateroot }) => stateroot === "demo")).toHaveLength(1);
      await host.cleanUp();
      expect([readdirSync(grub), read(grub, "custom.cfg")]).toEqual([
        ["custom.cfg", "grub.cfg"],
        "set timeout=9",
      ]);
    },
  );
});
