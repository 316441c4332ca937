// One file, because the tests share what takes minutes to make, and only one guest fits on the ports at a time.
import { describe, expect, jest, test } from "@jest/globals";
import { withThaw } from "../../services/ibu/src/host/boot-entries.ts";
import { eventually } from "../support/wait.ts";
import { bootFixture } from "./support/fixture.ts";
import { expectRunning, expectOnlyInstalled, expectReadOnlySysroot, VOLUME } from "./support/guest-checks.ts";
import { type Node, STEP_MS } from "./support/node.ts";
import { inGuest } from "./support/shell.ts";
import type { Upgrade } from "./support/upgrade.ts";

// Each wait has its own limit. A test that jest timed out would keep running, and reach the next test's guest.
jest.setTimeout(4 * 3600_000);

const IMAGE_BLOBS = "/var/lib/containerd/io.containerd.content.v1.content/blobs/sha256";

const { idleNode, preparedNode, beginPrep, prep } = bootFixture();

test("a step that is killed while /boot is frozen does not leave it frozen", async () => {
  await idleNode();
  const command = withThaw(["sh", "-c", "fsfreeze --freeze /boot && echo frozen && kill -9 $$"]);
  const quoted = command.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
  expect(await inGuest(`${quoted} || true`)).toMatch(/^frozen$/m);
  expect(await inGuest("touch /boot/probe && rm /boot/probe && echo written", 60_000)).toBe("written");
});

test("a good image is booted, verified and kept, with the node's data", async () => {
  const { node, upgrade } = await preparedNode();
  await expectRunning("1.0.0");
  await expectReadOnlySysroot();

  await inGuest(`echo 'written after Prep' > ${VOLUME}/late`);
  await upgrade.request({ stage: "Upgrade" });
  await upgrade.expectCompleted("Upgrade");
  await expectRunning("2.0.0");
  expect(await node.cluster.kubectl("get", "analysisruns", "-ojsonpath={.items[*].status.phase}")).toBe(
    "Successful",
  );
  // Only the new version's SELinux policy has this type.
  const labels = await inGuest("stat --format=%C /etc/shipped-with /etc/added-here /var/lib/from-seed");
  expect(labels.split("\n").map((label) => label.split(":")[2])).toEqual(Array(3).fill("next_t"));
  // The two stateroots share the images, and nothing that changes.
  expect(await inGuest(`stat --format=%h ${IMAGE_BLOBS}/* | uniq`)).toBe("2");
  expect(await inGuest(`stat --format=%h ${VOLUME}/blocks`)).toBe("1");

  await upgrade.returnToIdle();
  await expectOnlyInstalled("2.0.0");
  expect(await inGuest("find /ostree/ -maxdepth 2 -path '*/slipway-kept/*'")).toBe("");

  await node.reboot();
  await expectRunning("2.0.0");
  expect(await inGuest(`cat ${VOLUME}/late`)).toBe("written after Prep");
  expect(await inGuest("systemctl is-system-running --wait || systemctl --failed")).toBe("running");
  await inGuest("systemctl is-active kubelet");
});

test("an image whose health check fails returns by itself, and what was written on it is kept", async () => {
  const { upgrade } = await idleNode();
  await prep(upgrade, "unhealthy", { autoRollbackOnFailure: { initMonitorTimeoutSeconds: 180 } });
  await upgrade.request({ stage: "Upgrade" });

  await upgrade.expectWaitingFor("health checks failed: test");
  await expectRunning("3.0.0");
  await inGuest(`echo 'written on 3.0.0' > ${VOLUME}/written-on-trial`);

  await upgrade.expectUpgradeFailed("Init Monitor timeout");
  await expectRunning("1.0.0");
  await upgrade.returnToIdle();
  await expectOnlyInstalled("1.0.0");
  expect(await inGuest(`cat /ostree/slipway-kept/*${VOLUME}/written-on-trial`)).toBe("written on 3.0.0");
});

async function expectFallback(node: Node, upgrade: Upgrade, symptom: RegExp) {
  await upgrade.request({ stage: "Upgrade" });
  await upgrade.expectUpgradeFailed("did not boot");
  expect(node.machine.console).toMatch(symptom);
  await expectRunning("1.0.0");
  await upgrade.returnToIdle();
  await expectOnlyInstalled("1.0.0");
}

test("an image whose kernel panics returns by itself", async () => {
  const { node, upgrade } = await idleNode();
  await prep(upgrade, "unbootable");
  await expectFallback(node, upgrade, /Kernel panic/);
});

describe("the node comes up on one whole version when its power is cut", () => {
  /** Waits in the guest, since a question from outside takes longer than some of the steps that are to be caught. */
  const untilInGuest = (condition: string) => inGuest(`until ${condition}; do sleep 0.05; done`, STEP_MS);

  async function expectOnly(version: string, upgrade: Upgrade) {
    await expectRunning(version);
    await upgrade.returnToIdle();
    await expectOnlyInstalled(version);
    await inGuest("unshare --mount sh -c 'mount -o remount,bind,rw /sysroot && ostree fsck --quiet'");
  }

  async function expectEitherVersion(upgrade: Upgrade) {
    const { reason } = await upgrade.outcomeOf("Upgrade");
    await expectOnly(reason === "Completed" ? "2.0.0" : "1.0.0", upgrade);
  }

  test("during Prep", async () => {
    const { node, upgrade } = await idleNode();
    await beginPrep(upgrade, "good");
    await untilInGuest("compgen -G '/ostree/deploy/rhcos_2.0.0/deploy/*/usr'");
    await node.machine.cutPower();

    node.machine.powerOn();
    await upgrade.outcomeOf("Prep");
    await expectOnly("1.0.0", upgrade);
  });

  test("at the pivot", async () => {
    const { node, upgrade } = await preparedNode();
    const loader = await inGuest("realpath /boot/loader");
    await Promise.all([
      untilInGuest(`[ ! /boot/loader -ef ${loader} ]`),
      upgrade.request({ stage: "Upgrade" }),
    ]);
    await node.machine.cutPower();

    node.machine.powerOn();
    await expectEitherVersion(upgrade);
  });

  test("during the first boot", async () => {
    const { node, upgrade } = await preparedNode();
    await upgrade.request({ stage: "Upgrade" });
    await eventually(() => expect(node.machine.console).toMatch(/Starting lca-carry-over/), STEP_MS);
    // The new /var is then partly filled.
    await eventually(() => untilInGuest("[ -d /ostree/deploy/rhcos_2.0.0/var/lib/containerd ]"), STEP_MS);
    await node.machine.cutPower();

    node.machine.powerOn();
    await expectEitherVersion(upgrade);
  });
});

// The files are damaged in /boot, which saves a Prep for each.
describe("a prepared version returns by itself", () => {
  const FILES = "/boot/ostree/rhcos_2.0.0-*";

  test("when GRUB cannot load its kernel", async () => {
    const { node, upgrade } = await preparedNode();
    await inGuest(`truncate --size=100 ${FILES}/vmlinuz-*`);
    await expectFallback(node, upgrade, /error: premature end of file/);
  });

  test("when its initramfs fails", async () => {
    const { node, upgrade } = await preparedNode();
    // The kernel lays a further archive over the first, if it starts at a multiple of four bytes.
    await inGuest(`
      cd "$(mktemp --directory)"
      install -D /usr/bin/false usr/lib/ostree/ostree-prepare-root
      truncate --size=%4 ${FILES}/initramfs-*
      find usr -type f | cpio --quiet --create --format=newc >> ${FILES}/initramfs-*`);
    await expectFallback(node, upgrade, /systemctl status ostree-prepare-root/);
  });
});
