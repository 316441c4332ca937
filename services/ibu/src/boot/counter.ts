// The boot counter, with which GRUB returns to the old deployment when the new one never gets as far as systemd.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { flushBoot } from "../host/boot-entries.ts";
import { bootedArguments, listDeployments } from "../host/deployments.ts";
import { readText, removeDurably, writeDurably } from "../host/files.ts";
import { TerminalError } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";
import { mountOf } from "../host/mounts.ts";
import {
  bootsIn,
  canSaveOn,
  COUNTER,
  counterScript,
  CUSTOM,
  newCounter,
  SCRIPT,
  withHook,
  withoutHook,
} from "./grub.ts";

export function usesBootCounter(machine: Machine): boolean {
  return machine.config.bootCounter ?? machine.isRunningSystem;
}

function grubDir({ config }: Machine): string | undefined {
  return ["boot/grub2", "boot/grub"]
    .map((dir) => join(config.sysroot, dir))
    .find((dir) => existsSync(join(dir, "grub.cfg")));
}

/** Why this host cannot count boots, though its settings ask for that. */
export async function bootCounterError(machine: Machine): Promise<string | undefined> {
  const cause = usesBootCounter(machine) ? await whyCannotCount(machine) : undefined;
  return (
    cause &&
    `the node could not return from a kernel that does not boot, because ${cause}; set bootCounter to false to upgrade it all the same`
  );
}

async function whyCannotCount(machine: Machine): Promise<string | undefined> {
  const dir = grubDir(machine);
  // GRUB tells the kernel which file it loaded. A host may have GRUB's files, and boot in another way.
  const isBootedByGrub = (await bootedArguments(machine)).some((arg) => arg.startsWith("BOOT_IMAGE="));
  if (dir === undefined || !isBootedByGrub) return "it is not booted by a GRUB whose grub.cfg is in /boot";
  if (!(await readText(join(dir, "grub.cfg")))?.includes(CUSTOM))
    return `${dir}/grub.cfg does not read ${CUSTOM}`;
  const mount = await mountOf(dir);
  if (machine.isRunningSystem && !canSaveOn(mount))
    return `GRUB cannot write to ${mount.type} on ${mount.device}`;
  return undefined;
}

/** Call it once the new deployment is the default. */
export async function armBootCounter(machine: Machine, oldStateroot: string): Promise<void> {
  if (!usesBootCounter(machine)) return;
  const dir = grubDir(machine);
  const oldEntry = (await listDeployments(machine)).findIndex(({ stateroot }) => stateroot === oldStateroot);
  if (dir === undefined || oldEntry < 0) throw new TerminalError(`GRUB has no entry for ${oldStateroot}`);

  await machine.makeWritable(dir);
  await writeDurably(join(dir, COUNTER), newCounter());
  await writeDurably(join(dir, CUSTOM), withHook((await readText(join(dir, CUSTOM))) ?? ""));
  await writeDurably(join(dir, SCRIPT), counterScript(oldEntry));
  await flushBoot(machine);
}

export async function disarmBootCounter(machine: Machine): Promise<void> {
  const dir = grubDir(machine);
  if (dir === undefined || !existsSync(join(dir, COUNTER))) return;
  await machine.makeWritable(dir);
  await removeDurably(join(dir, SCRIPT));
  const custom = withoutHook((await readText(join(dir, CUSTOM))) ?? "");
  await (custom === "" ? removeDurably(join(dir, CUSTOM)) : writeDurably(join(dir, CUSTOM), custom));
  await removeDurably(join(dir, COUNTER));
  await flushBoot(machine);
}

/** How often GRUB has tried the new deployment. */
export async function countedBoots(machine: Machine): Promise<number> {
  const dir = grubDir(machine);
  return bootsIn((dir && (await readText(join(dir, COUNTER)))) ?? "");
}
