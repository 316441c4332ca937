import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import {
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { run } from "@slipway/programs";
import { writeFiles } from "@slipway/sandbox/host";
import { startRegistry } from "@slipway/sandbox/servers/registry";
import { Machine } from "../host/machine.ts";
import { openHost } from "../host/open.ts";
import { describeWithOstree, newHostFixture, registry } from "../host/testing/fixture.ts";
import { FORMAT_LABEL, INFO_LABEL } from "../seed/format.ts";
import { ImageStore } from "./image-store.ts";

const OS = { version: "2.0.0" };
const canMount = spawnSync("unshare", ["--map-root-user", "--mount", "true"]).status === 0;
const testWithMounts = canMount || process.env.CI ? test.concurrent : test.skip;

/** The Job fails with the cause, and cleanup leaves no trace. */
async function expectSetupFailure(fixture, image, cause, launcher = []) {
  const before = await fixture.state();
  await fixture.begin("2.0.0", image);
  await expect(fixture.job("stateroot", {}, launcher)).rejects.toThrow(cause);
  expect(await fixture.host.jobFailure("stateroot")).toMatch(cause);
  expect((await fixture.host.deployments())[0].stateroot).toBe("demo");
  await fixture.host.cleanUp();
  expect(await fixture.state()).toEqual(before);
}

describeWithOstree("Prep", () => {
  test.concurrent("rejects a host whose /var would be mounted over in the new stateroot", async () => {
    const fixture = await newHostFixture();
    const [{ path }] = await fixture.host.deployments();
    const begin = async (fstab) => {
      await writeFiles(path, { "etc/fstab": fstab });
      return fixture.begin("1.0.0", "127.0.0.1:1/unused");
    };
    await expect(begin("LABEL=data\t/var xfs defaults 0 0\n")).rejects.toThrow("is a mount of its own");
    const harmless = "# LABEL=old /var xfs\nLABEL=images /var/lib/containers xfs defaults 0 0\n";
    await expect(begin(harmless)).rejects.toThrow("must be higher than");
  });

  test.concurrent("rejects before it changes anything", async () => {
    const { scratch, config, ...fixture } = await newHostFixture();
    const before = await fixture.state();
    const seeds = registry.repository("refused");
    await seeds.pushImage("good", { labels: { [FORMAT_LABEL]: "4" } });
    await seeds.pushImage("old", { labels: { [FORMAT_LABEL]: "3" } });
    await seeds.pushImage("openshift", {
      labels: { [FORMAT_LABEL]: "4", [INFO_LABEL]: '{"recert_image_pull_spec":"r"}' },
    });
    const plain = join(await fixture.folder({ cmdline: "root=/dev/sda1 rw\n" }), "cmdline");

    const cases: [settings: object, request: object, message: string | RegExp][] = [
      [{ cmdlineFile: plain }, {}, "the host was not booted by ostree"],
      [{}, { isOpenShift: true }, "needs hooks that are not configured: currentVersion, validate,"],
      [{ bootCounter: true }, {}, "it is not booted by a GRUB whose grub.cfg is in /boot; set bootCounter"],
      [{ exec: ["/usr/bin/env", "PATH=/nonexistent"] }, {}, "the host needs skopeo"],
      [
        {},
        { version: "1.0.0" },
        "failed to validate IBU spec: seed OCP version (1.0.0) must be higher than current OCP version (1.0.0)",
      ],
      [{}, { hasBackups: true }, "failed to validate IBU spec: oadpContent needs a backup hook"],
      [
        {},
        { image: `${seeds.name}:absent` },
        /^failed to validate seed image info: skopeo failed: .*manifest unknown/,
      ],
      [{}, { image: "oci:///etc" }, "is not an image in a registry"],
      [
        {},
        { image: `${seeds.name}:old` },
        "failed to validate seed image info: seed image format version is 3",
      ],
      [{}, { image: `${seeds.name}:openshift` }, "the seed image is OpenShift's, which needs hooks"],
      [{ hooks: { validate: ["echo", '{"result":"fail","message":"not today"}'] } }, {}, "not today"],
      [
        { hooks: { currentVersion: ["echo", '{"result":"ok","value":"3.0.0"}'] } },
        {},
        "current OCP version (3.0.0)",
      ],
    ];
    for (const [settings, request, message] of cases) {
      const attempt = openHost({ ...config, ...settings }).beginPrep({
        version: "2.0.0",
        image: `${seeds.name}:good`,
        ...request,
      });
      await expect(attempt).rejects.toThrow(message);
      await expect(attempt).rejects.toHaveProperty("name", "TerminalError");
      expect(await fixture.state()).toEqual(before);
    }

    await scratch.ostree("admin", "os-init", `--sysroot=${scratch.sysroot}`, "rhcos_2.0.0");
    await expect(fixture.begin("2.0.0", `${seeds.name}:good`)).rejects.toThrow(
      "stateroot rhcos_2.0.0 already exists",
    );
    await fixture.host.cleanUp();
    expect(fixture.stateroots()).toEqual(["demo", "rhcos_2.0.0"]);
  });

  test.concurrent("uses a pull secret, removes it, and names a registry that has gone", async () => {
    const fixture = await newHostFixture();
    const own = await startRegistry({ login: { username: "node", password: "s3cret" } });
    const image = `${own.host}/seed:2`;
    const pullSecret = JSON.stringify({ auths: { [own.host]: { auth: btoa("node:s3cret") } } });
    const secretFile = fixture.host.varPath("demo", "/var/lib/lca/workspace/pull-secret.json");
    try {
      await own.repository("seed").pushImage("2", { labels: { [FORMAT_LABEL]: "4" } });
      await expect(fixture.begin("2.0.0", image)).rejects.toThrow(/unauthorized/);
      await fixture.begin("2.0.0", image, { pullSecret });
      expect(statSync(secretFile).mode & 0o777).toBe(0o600);
    } finally {
      await own.close();
    }
    await expect(fixture.job("stateroot")).rejects.toThrow("connection refused");
    expect(await fixture.host.jobFailure("stateroot")).toContain("connection refused");
    expect(existsSync(secretFile)).toBe(false);
  });

  test.concurrent(
    "pulls the image that it checked, though the tag has moved, and fails on its version",
    async () => {
      const fixture = await newHostFixture();
      const image = await fixture.seed({ version: "2.0.1" });
      await fixture.begin("2.0.0", image);
      await registry.repository(/\/(.*):/.exec(image)[1]).pushImage("latest");
      await expect(fixture.job("stateroot")).rejects.toThrow(
        "version specified in seed image (2.0.1) differs from version in spec (2.0.0)",
      );
      expect(fixture.stateroots()).toEqual(["demo"]);
    },
  );

  test.concurrent.each([
    [
      "a cut-off archive",
      (files) => truncateSync(join(files, "var.tgz"), 60),
      /tar failed: .*unexpected end of file/s,
    ],
    [
      "an object that does not match its checksum",
      async (files, work) => {
        await run("tar", ["-xf", join(files, "ostree.tgz"), "-C", work]);
        const objects = readdirSync(work, { recursive: true }).filter((name) => name.endsWith(".filez"));
        writeFileSync(join(work, objects[0]), readFileSync(join(work, objects[1])));
        await run("tar", ["-czf", join(files, "ostree.tgz"), "-C", work, "."]);
      },
      /ostree failed: .*Corrupted/,
    ],
    [
      "an entry that leaves its directory",
      async (files, work) => {
        await writeFiles(work, { planted: "" });
        await run("tar", [
          "-czPf",
          join(files, "var.tgz"),
          "--transform=s,^,var/../../demo/var/lib/,",
          "-C",
          work,
          "planted",
        ]);
      },
      'var.tgz is refused: entry "var/../../demo/var/lib/planted" leaves its directory',
    ],
    [
      "a deletion through a link",
      async (files, work) => {
        await writeFiles(work, { "etc/way-out": { linkTo: "../usr" } });
        await run("tar", ["-czf", join(files, "etc.tgz"), "-C", work, "etc"]);
        await writeFiles(files, { "etc.deletions": "/etc/way-out/lib\n" });
      },
      'etc.deletions is refused: "/etc/way-out/lib" goes through the link "etc/way-out"',
    ],
  ])("fails on %s", async (_name, change, cause) => {
    const fixture = await newHostFixture();
    const work = await fixture.folder();
    await expectSetupFailure(fixture, await fixture.alteredSeed(OS, (files) => change(files, work)), cause);
  });

  test.concurrent("writes its own files inside the stateroot, wherever the seed's links point", async () => {
    const fixture = await newHostFixture();
    const [outside, seedVar] = [await fixture.folder(), await fixture.folder()];
    symlinkSync(outside, join(seedVar, "lib"));
    await fixture.prep("2.0.0", await fixture.seed(OS, "--var", seedVar));
    expect(readdirSync(outside)).toEqual([]);
  });

  testWithMounts("fails on a full disk (needs user namespaces)", async () => {
    const fixture = await newHostFixture();
    const image = await fixture.seed({ ...OS, files: { "usr/share/noise": randomBytes(1 << 20) } });
    const onSmallDisk =
      'cp "$0/order.json" "$0.json" && mount -t tmpfs -o size=2m small "$0" && mv "$0.json" "$0/order.json"';
    const thenKeepCause =
      '"$@"; status=$?; cp "$0/stateroot.failure" "$0.txt"; umount "$0"; mv "$0.txt" "$0/stateroot.failure"; exit $status';
    const workspace = fixture.host.varPath("demo", "/var/lib/lca/workspace");
    const launcher = [
      "unshare",
      "--map-root-user",
      "--mount",
      "sh",
      "-c",
      `${onSmallDisk} && ${thenKeepCause}`,
      workspace,
    ];
    await expectSetupFailure(
      fixture,
      image,
      /not enough disk space to pull the seed image: 5 MiB needed, 1 MiB free/,
      launcher,
    );
  });

  testWithMounts(
    "precaches with progress, and cleans a disk that is above the threshold (needs user namespaces)",
    async () => {
      const { host, scratch, ...fixture } = await newHostFixture();
      const store = new ImageStore(new Machine(fixture.config));
      const work = await fixture.folder({ "app/file": "content" });
      await run("tar", ["-cf", "app.tar", "--owner=0", "--group=0", "app"], { cwd: work });
      const [app, missing] = [`${registry.host}/app:2`, `${registry.host}/app:absent`];
      await run(join(scratch.dir, "bin/skopeo"), ["copy", `tarball:${work}/app.tar`, `docker://${app}`]);
      writeFileSync(join(work, "images"), `# images\r\n${app}\r\n${missing}\r\n${app}\r\n`);
      const image = await fixture.seed(OS, "--precache", join(work, "images"));

      await fixture.prep("2.0.0", image);
      expect(await host.imagesToPrecache()).toEqual([app, missing]);
      await expect(fixture.job("precache")).rejects.toThrow(`failed to precache ${missing}`);
      expect(await host.jobFailure("precache")).toContain("manifest unknown");
      expect(await host.precacheProgress()).toEqual({
        total: 2,
        pulled: 1,
        failed: 1,
        failed_pulls: [missing],
      });
      await fixture.job("precache", { PRECACHE_BEST_EFFORT: "true" });
      expect(await host.jobFailure("precache")).toBeUndefined();

      await fixture.begin("2.0.0", image, { diskThresholdPercent: 100 });
      expect(await store.has(app)).toBe(true);
      await fixture.begin("2.0.0", image, { diskThresholdPercent: 0 });
      expect(await store.images()).toEqual([]);
    },
  );
});
