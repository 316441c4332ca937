import { existsSync } from "node:fs";
import { mergeEtc } from "../carry/etc.ts";
import { isCarried, markCarried } from "../carry/proof.ts";
import { canReflink, CARRY_PURPOSE, measureSteps, rulesFor } from "../carry/space.ts";
import { copyVar, planVar, recordShippedVar } from "../carry/var.ts";
import { bootedDeployment, firstDeployment, readBoot } from "../host/deployments.ts";
import { messageOf } from "../host/files.ts";
import type { UpgradeRecord } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";
import { mountOf, requireSpace } from "../host/mounts.ts";
import { CARRY_FAILURE, COPY_BEGUN, readUpgrade, resolveVar, writeVarFile } from "../host/records.ts";
import { relabel } from "./selinux.ts";

/**
 * Runs before /var is mounted, while both stateroots are at rest. It succeeds only once: a later boot must not put the
 * old etcd back over the running one. It is too early to reboot, so `firstBoot` acts on a failure.
 */
export async function carryOver(machine: Machine): Promise<void> {
  const upgrade = await readUpgrade(machine);
  if (upgrade?.to !== (await readBoot(machine)).stateroot || (await isCarried(machine, upgrade))) return;
  try {
    await joinMounts(machine, upgrade.to);
    await machine.makeWritable(machine.repo);
    await carry(machine, upgrade);
  } catch (error) {
    await writeVarFile(machine, upgrade.to, CARRY_FAILURE, messageOf(error));
    throw error;
  }
}

/** No link crosses a mount, and ostree mounts the booted /var on itself. The unit has a mount namespace of its own. */
async function joinMounts(machine: Machine, stateroot: string): Promise<void> {
  const { point } = await mountOf(machine.varPath(stateroot, "/var"));
  if (point !== (await mountOf(machine.repo)).point) await machine.run(["umount", "--lazy", point]);
}

async function carry(machine: Machine, upgrade: UpgradeRecord): Promise<void> {
  const { from, to } = upgrade;
  const [shipped, hasReflinks] = [await recordShippedVar(machine, to), await canReflink(machine, to)];
  const steps = await planVar(machine, from, shipped, rulesFor(machine, hasReflinks));
  const booted = await bootedDeployment(machine);
  // After a power cut, the part that was copied is overwritten, and needs no more space.
  if (!existsSync(await resolveVar(machine, to, COPY_BEGUN))) {
    const { neededBytes } = await measureSteps(machine.staterootPath(from), steps, hasReflinks);
    await requireSpace(machine.repo, neededBytes, CARRY_PURPOSE);
    await relabel(machine, booted, "/var");
    await writeVarFile(machine, to, COPY_BEGUN, "");
  }

  await mergeEtc(machine, await firstDeployment(machine, from), booted);
  await relabel(machine, booted, "/etc");
  await copyVar(machine, from, to, steps);
  await machine.run(["sync", "--file-system", booted.path]);
  await markCarried(machine, upgrade);
}
