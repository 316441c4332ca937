// A bootloader reads /boot without its journal, so after a power cut it may see /boot as it was some seconds before.
import { join } from "node:path";
import { linkTarget, messageOf } from "./files.ts";
import type { Machine } from "./machine.ts";
import { mountOf } from "./mounts.ts";

/** If the mount is refused, ostree runs all the same, because a rollback must not depend on it. */
const WITH_READ_ONLY = 'mount --bind -o ro "$0" "$0"; exec "$@"';
const FREEZE_AND_THAW = "fsfreeze --freeze /boot && fsfreeze --unfreeze /boot";

async function hasJournal(machine: Machine): Promise<boolean> {
  return machine.isRunningSystem && /^(ext[34]|xfs)$/.test((await mountOf("/boot")).type);
}

/** Makes what has been written to /boot visible to the bootloader. XFS empties its journal only when it is frozen. */
export async function flushBoot(machine: Machine): Promise<void> {
  await machine.run(["sync", "--file-system", join(machine.config.sysroot, "boot")]);
  if (!(await hasJournal(machine))) return;
  // It is a unit of its own, so that the thaw comes even if this process is killed.
  const unit = [
    "systemd-run",
    "--wait",
    "--collect",
    "--quiet",
    "--property=DefaultDependencies=no",
  ] as const;
  await machine.run([...unit, "sh", "-c", FREEZE_AND_THAW]);
}

/**
 * Runs a verb of `ostree admin` that changes the boot entries. An ostree from before 2025 switches to the new entries,
 * and at once deletes the links that the old ones boot through, so a bootloader that still sees the old ones can boot
 * nothing. Its clean-up begins with the old entries, so making those read-only holds it back until the switch is flushed.
 */
export async function changeBootEntries(machine: Machine, verb: string, ...args: string[]): Promise<void> {
  const loader = join(machine.config.sysroot, "boot/loader");
  const before = (await hasJournal(machine)) ? await linkTarget(loader) : undefined;
  if (before === undefined) {
    await machine.admin(verb, ...args);
    return;
  }

  const ostree = ["ostree", "admin", verb, `--sysroot=${machine.config.sysroot}`, ...args];
  try {
    await machine.run(["unshare", "--mount", "sh", "-c", WITH_READ_ONLY, join("/boot", before), ...ostree]);
  } catch (cause) {
    // After the switch, the failure is that of the clean-up.
    if ((await linkTarget(loader)) === before)
      throw new Error(`ostree admin ${verb}: ${messageOf(cause)}`, { cause });
  }
  await flushBoot(machine);
  await machine.admin("cleanup");
}
