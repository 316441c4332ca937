// A bootloader reads /boot without its journal, so after a power cut it may see /boot as it was some seconds before.
import { join } from "node:path";
import { linkTarget, messageOf } from "./files.ts";
import type { Command, Machine } from "./machine.ts";
import { mountOf } from "./mounts.ts";

/** If the mount is refused, ostree runs all the same, because a rollback must not depend on it. */
const WITH_READ_ONLY = 'mount --bind -o ro "$0" "$0"; exec "$@"';
const FREEZE_AND_THAW = "fsfreeze --freeze /boot && fsfreeze --unfreeze /boot";
/** The command holds a lock on /boot until it ends. The unit outlives the pod, and waits for that lock. */
const WITH_THAW = `exec 9</boot; flock --wait 60 9
systemd-run --quiet --collect --property=DefaultDependencies=no \\
  sh -c 'exec </boot; flock 0; fsfreeze --unfreeze /boot 2>/dev/null || true' 9<&-
exec "$@"`;

/**
 * For a command that freezes /boot. Killed at that moment, it would leave /boot frozen for good: ostree's own watchdog
 * thaws only after a timeout, and not when ostree dies. The command runs even if the unit cannot start.
 */
export function withThaw(command: Command): Command {
  return ["sh", "-c", WITH_THAW, "sh", ...command];
}

async function hasJournal(machine: Machine): Promise<boolean> {
  return machine.isRunningSystem && /^(ext[34]|xfs)$/.test((await mountOf("/boot")).type);
}

/** Makes what has been written to /boot visible to the bootloader. XFS empties its journal only when it is frozen. */
export async function flushBoot(machine: Machine): Promise<void> {
  await machine.run(["sync", "--file-system", join(machine.config.sysroot, "boot")]);
  if (await hasJournal(machine)) await machine.run(withThaw(["sh", "-c", FREEZE_AND_THAW]));
}

/**
 * Runs a verb of `ostree admin` that changes the boot entries. An ostree from before 2025 switches to the new entries,
 * and at once deletes the links that the old ones boot through, so a bootloader that still sees the old ones can boot
 * nothing. Its clean-up begins with the old entries, so making those read-only holds it back until the switch is flushed.
 */
export async function changeBootEntries(machine: Machine, verb: string, ...args: string[]): Promise<void> {
  if (!machine.isRunningSystem) {
    await machine.admin(verb, ...args);
    return;
  }

  const loader = "/boot/loader";
  const before = (await hasJournal(machine)) ? await linkTarget(loader) : undefined;
  const ostree = ["ostree", "admin", verb, "--sysroot=/", ...args] as const;
  const command: Command =
    before === undefined
      ? ostree
      : ["unshare", "--mount", "sh", "-c", WITH_READ_ONLY, join("/boot", before), ...ostree];
  try {
    await machine.run(withThaw(command));
  } catch (cause) {
    // After the switch, the failure is that of the clean-up.
    if (before === undefined || (await linkTarget(loader)) === before)
      throw new Error(`ostree admin ${verb}: ${messageOf(cause)}`, { cause });
  }
  if (before === undefined) return;
  await flushBoot(machine);
  await machine.admin("cleanup");
}
