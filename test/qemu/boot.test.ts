import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { ensureTools } from "@slipway/sandbox";
import { guestParts, writeFiles } from "@slipway/sandbox/host";
import {
  describeWithOstree,
  newHostFixture,
  newFolder,
} from "../../services/ibu/src/host/testing/fixture.ts";
import { boot, bootableOs, makeDisk } from "./guest.ts";

const TARGET = "rhcos_2.0.0";
const needs = await Promise.all([ensureTools(["qemu-system-x86_64", "ostree"]), guestParts()]).catch(
  (error) => {
    if (process.env.CI) throw error;
    return error.message.split("\n")[0];
  },
);

describeWithOstree(
  "a real boot",
  () => {
    test("starts the new version, whose init monitor rolls back, and then starts the old one", async () => {
      const [{ ostree, "qemu-system-x86_64": qemu }, parts] = needs;
      const work = newFolder();
      const files = await bootableOs(parts, ostree, join(work, "initramfs"));
      const kernelArguments = [
        "rw",
        "console=ttyS0",
        "quiet",
        "panic=-1",
        "no_timer_check",
        "mitigations=off",
      ];
      const { host, scratch, ...fixture } = await newHostFixture({}, { files, kernelArguments });
      await writeFiles(host.varPath("demo", "/var"), { "lib/etcd/db": "the cluster" });

      const autoRollback = { initMonitor: true, initMonitorTimeoutSeconds: 1, postRebootConfig: true };
      await fixture.prep("2.0.0", await fixture.seed({ version: "2.0.0", files }), { autoRollback });
      await host.save("demo", { metadata: { name: "upgrade" }, spec: { stage: "Upgrade" } });
      await host.makeDefault(TARGET);

      // Prep saw the sysroot in a scratch folder. The guest sees it as any real host does.
      const asGuest = {
        sysroot: "/",
        rebootCommand: ["touch", "/run/reboot-requested"],
      };
      writeFileSync(host.varPath(TARGET, "/var/lib/slipway-boot/host.json"), JSON.stringify(asGuest));
      const disk = join(work, "disk.img");
      await makeDisk(scratch.sysroot, disk);

      const first = await boot(qemu, disk, work);
      expect(first).toContain("guest: version 2.0.0\n");
      expect(first).toContain("guest: etcd the cluster\n");
      expect(first).toContain("guest: reboot /run/reboot-requested\n");

      const second = await boot(qemu, disk, work);
      expect(second).toContain("guest: version 1.0.0\n");
      expect(second).toMatch(/guest: saved .*Rollback due to LCA Init Monitor timeout, after 1s/);
    }, 900_000);
  },
  typeof needs === "string" ? needs : undefined,
);
