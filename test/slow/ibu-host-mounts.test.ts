import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { run } from "@slipway/programs";
import { writeFiles } from "@slipway/sandbox/host";
import { jobEnvironment } from "../../services/ibu/src/host/settings.ts";
import { describeWithOstree, newHostFixture } from "../../services/ibu/src/host/testing/fixture.ts";

const canMount = spawnSync("unshare", ["--mount", "true"]).status === 0;

/** Runs its command in a pod's mount namespace, inside a host's, and prints how the host's mount is left. */
const TWO_VIEWS = `set -e
sysroot=$1 host=$2 pod=$3; shift 3
mount --bind "$sysroot" "$sysroot"; mount -o "remount,bind,$host" "$sysroot"
echo $$ > "$sysroot.pid"
unshare --mount sh -c 'mount -o "remount,bind,$1" "$0" && shift && exec "$@"' "$sysroot" "$pod" "$@"
[ -w "$sysroot" ] && echo rw || echo ro`;

describeWithOstree(
  "the host's mounts",
  () => {
    test.concurrent.each([
      ["ro", "rw"],
      ["rw", "ro"],
      ["ro", "ro"],
    ])("Prep and abort work when the host's sysroot is %s and the pod's is %s", async (ofHost, ofPod) => {
      const { host, scratch, config, ...fixture } = await newHostFixture();
      const enter = `exec nsenter --mount="/proc/$(cat '${scratch.sysroot}.pid')/ns/mnt" -- "$@"`;
      const env = jobEnvironment({ ...config, exec: ["sh", "-c", enter, "sh", ...config.exec] });
      const launcher = ["unshare", "--mount", "sh", "-c", TWO_VIEWS, "sh", scratch.sysroot, ofHost, ofPod];
      const inPod = async (...args) => (await fixture.slipway(["ibu", ...args], env, launcher)).trim();
      const before = await fixture.state();

      await fixture.begin("2.0.0", await fixture.sharedSeed());
      expect(await inPod("setup-stateroot")).toBe(ofHost);
      expect(await inPod("call", "preparePivot")).toBe(ofHost);
      expect(await inPod("call", "pivot")).toBe(ofHost);
      expect((await host.deployments())[0].stateroot).toBe("rhcos_2.0.0");
      expect(await inPod("call", "cleanUp")).toBe(ofHost);
      expect(await fixture.state()).toEqual(before);
    });

    test.concurrent("Prep fails when /var would not fit, unless enough of it is excluded", async () => {
      const { host, scratch, config, ...fixture } = await newHostFixture();
      await writeFiles(host.varPath("demo", "/var"), { "openebs/volume": Buffer.alloc(200 << 20, 1) });
      await fixture.begin("2.0.0", await fixture.sharedSeed());
      const onSmallDisk = `mkdir -p "$0.small" && mount -t tmpfs -o size=700m small "$0.small" &&
        cp -aT "$0" "$0.small" && mount --move "$0.small" "$0" && exec "$@"`;
      const launcher = ["unshare", "--mount", "sh", "-c", onSmallDisk, scratch.sysroot];

      await expect(fixture.job("stateroot", {}, launcher)).rejects.toThrow(
        /not enough disk space to carry \/var over .*: 45\d MiB needed/,
      );
      await fixture.job("stateroot", jobEnvironment({ ...config, exclude: ["/var/openebs"] }), launcher);
    });

    test.concurrent("a seed's SELinux labels are dropped, and the node's are kept", async () => {
      const { host, ...fixture } = await newHostFixture();
      const [work, old] = [await fixture.folder({ "var/of-seed": "" }), host.varPath("demo", "/var")];
      await writeFiles(old, { "lib/of-node": "" });
      const labelOf = async (file) =>
        /security\.selinux=([\w:]+)/.exec(
          await run("tar", ["-c", "--xattrs", "--xattrs-include=*", "--no-recursion", "-f", "-", file]),
        )?.[1];
      const labelled = (type) => [
        `--pax-option=SCHILY.xattr.security.selinux:=system_u:object_r:${type}:s0`,
        "--format=posix",
      ];
      await run("tar", ["-cf", join(work, "node.tar"), ...labelled("volume_t"), "-C", old, "lib"]);
      await run("tar", ["-xf", join(work, "node.tar"), "--xattrs", "--xattrs-include=*", "-C", old]);
      const image = await fixture.alteredSeed({ version: "2.0.0" }, (files) =>
        run("tar", ["-czf", join(files, "var.tgz"), ...labelled("builder_t"), "-C", work, "var"]),
      );

      await fixture.prep("2.0.0", image);
      const booted = await fixture.pivot();
      expect((await labelOf(join(booted.var, "of-seed"))) ?? "").not.toContain("builder_t");
      for (const path of ["lib", "lib/of-node"])
        expect(await labelOf(join(booted.var, path))).toContain("volume_t");
    });
  },
  canMount || process.env.CI ? undefined : "it needs root",
);
