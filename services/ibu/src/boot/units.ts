import { mkdir, rm, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { removeDurably, resolveInside, writeDurably } from "../host/files.ts";
import type { Command } from "../host/machine.ts";
import { BOOT_HOST_CONFIG } from "./runtime.ts";

const UNIT_DIR = "/etc/systemd/system";
const KUBERNETES = ["kubelet.service", "k3s.service", "rke2-server.service"];

const UNITS = [
  {
    name: "lca-first-boot.service",
    verb: "first-boot",
    unit: ["Description=Give the upgraded stateroot this node's identity", `Before=${KUBERNETES.join(" ")}`],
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
      "Conflicts=shutdown.target",
      "Before=shutdown.target",
    ],
    service: ["Type=simple", "Restart=on-failure", "RestartSec=10"],
    linkedFrom: ["multi-user.target.wants", "emergency.target.wants"],
  },
];

export async function installUnits(deployment: string, slipwayIbu: Command): Promise<void> {
  for (const { name, verb, unit, service, linkedFrom } of UNITS) {
    const start = `ExecStart=${[...slipwayIbu, verb, BOOT_HOST_CONFIG].join(" ")}`;
    const lines = ["[Unit]", ...unit, "RequiresMountsFor=/var/lib", "", "[Service]", ...service, start, ""];
    await writeDurably(await unitPath(deployment, ".", name), lines.join("\n"), 0o644);
    for (const folder of linkedFrom) {
      const link = await unitPath(deployment, folder, name);
      await mkdir(dirname(link), { recursive: true });
      await rm(link, { force: true });
      await symlink(join(UNIT_DIR, name), link);
    }
  }
}

export async function removeUnits(deployment: string): Promise<void> {
  for (const { name, linkedFrom } of UNITS)
    for (const folder of [...linkedFrom, "."]) await removeDurably(await unitPath(deployment, folder, name));
}

async function unitPath(deployment: string, folder: string, name: string): Promise<string> {
  return join(await resolveInside(deployment, join(UNIT_DIR, folder)), name);
}
