import { messageOf } from "../host/files.ts";
import type { Machine } from "../host/machine.ts";
import { prepareRollback, reboot } from "../host/rollback.ts";

export async function rollBackFromUnit(machine: Machine, message: string): Promise<void> {
  await prepareRollback(machine, message);
  await rebootFromUnit(machine);
}

export async function rebootFromUnit(machine: Machine): Promise<void> {
  await reboot(machine).catch((error: unknown) => {
    if (!machine.isRunningSystem) throw error;
    // In emergency mode systemd starts no ordinary unit, so a command such as systemd-run fails.
    console.error(`the reboot command failed: ${messageOf(error)}`);
    return machine.run(["systemctl", "reboot"]);
  });
}
