import { existsSync } from "node:fs";
import { mkdir, rm, rmdir, symlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { removeDurably, resolveInside, writeDurably } from "../host/files.ts";
import type { Command } from "../host/machine.ts";

const UNIT_DIR = "/etc/systemd/system";
const KUBERNETES = [
  "k0scontroller.service",
  "k0sworker.service",
  "k3s.service",
  "k3s-agent.service",
  "kubelet.service",
  "microshift.service",
  "rke2-agent.service",
  "rke2-server.service",
];

const CARRY_OVER = "lca-carry-over.service";
const FIRST_BOOT = "lca-first-boot.service";

const UNITS = [
  {
    name: CARRY_OVER,
    verb: "carry-over",
    unit: [
      "Description=Carry this node's /var and /etc over to the upgraded stateroot",
      "DefaultDependencies=no",
      "RequiresMountsFor=/boot",
      "After=systemd-remount-fs.service",
      // Nothing may use /var while it is filled. The services are for an initramfs that mounts it.
      "Before=var.mount local-fs.target systemd-journal-flush.service systemd-random-seed.service",
    ],
    service: ["Type=oneshot", "RemainAfterExit=yes", "PrivateMounts=yes", "TimeoutStartSec=12h"],
    linkedFrom: ["sysinit.target.wants"],
  },
  {
    name: FIRST_BOOT,
    verb: "first-boot",
    unit: [
      "Description=Hold Kubernetes back until the upgraded stateroot has this node's data",
      `After=${CARRY_OVER}`,
      `Before=${KUBERNETES.join(" ")}`,
    ],
    service: ["Type=oneshot", "RemainAfterExit=yes"],
    // Kubernetes must not start on an empty /var and take itself for a new cluster.
    linkedFrom: ["multi-user.target.wants", ...KUBERNETES.map((name) => `${name}.requires`)],
  },
  {
    name: "lca-init-monitor.service",
    verb: "init-monitor",
    unit: [
      "Description=Roll back an upgrade that does not complete in time",
      // It has to run even when the boot gets no further than a failed mount.
      "DefaultDependencies=no",
      "IgnoreOnIsolate=yes",
      // The time that a large /var takes to copy does not count.
      `After=boot.mount ${CARRY_OVER}`,
      "Conflicts=shutdown.target",
      "Before=shutdown.target",
    ],
    service: ["Type=simple", "Restart=on-failure", "RestartSec=10"],
    linkedFrom: ["multi-user.target.wants", "emergency.target.wants"],
  },
];

export const UNIT_FILES = UNITS.flatMap(({ name, linkedFrom }) =>
  [...linkedFrom, "."].map((folder) => join(UNIT_DIR, folder, name)),
);

export interface UnitOptions {
  /** The command line of a verb of `slipway ibu`. */
  readonly command: (verb: string) => Command;
  /** Lets the boot counter take over when the first-boot step cannot even roll back. */
  readonly rebootOnFailure: boolean;
}

export async function installUnits(
  deployment: string,
  { command, rebootOnFailure }: UnitOptions,
): Promise<void> {
  for (const { name, verb, unit, service, linkedFrom } of UNITS) {
    const onFailure = name === FIRST_BOOT && rebootOnFailure ? ["FailureAction=reboot"] : [];
    const start = `ExecStart=${command(verb).join(" ")}`;
    const lines = ["[Unit]", ...unit, ...onFailure, "", "[Service]", ...service, start, ""];
    await writeDurably(await locate(deployment, join(UNIT_DIR, name)), lines.join("\n"), 0o644);
    for (const folder of linkedFrom) {
      const link = await locate(deployment, join(UNIT_DIR, folder, name));
      await mkdir(dirname(link), { recursive: true });
      await rm(link, { force: true });
      await symlink(join(UNIT_DIR, name), link);
    }
  }
}

export function hasAllUnits(deployment: string): boolean {
  return UNITS.every(({ name }) => existsSync(join(deployment, UNIT_DIR, name)));
}

export async function removeUnits(deployment: string): Promise<void> {
  for (const file of UNIT_FILES) {
    const located = await locate(deployment, file);
    await removeDurably(located);
    // An empty folder would count as a local change in the next upgrade. One with other links stays.
    if (dirname(file) !== UNIT_DIR) await rmdir(dirname(located)).catch(() => {});
  }
}

/** The known Kubernetes units that a deployment has. */
export function kubernetesUnits(deployment: string): string[] {
  const folders = [UNIT_DIR, "/usr/lib/systemd/system"];
  return KUBERNETES.filter((name) => folders.some((folder) => existsSync(join(deployment, folder, name))));
}

async function locate(deployment: string, file: string): Promise<string> {
  return join(await resolveInside(deployment, dirname(file)), basename(file));
}
