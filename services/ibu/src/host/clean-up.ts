import { removeBootRuntime } from "../boot/runtime.ts";
import { removeUnits } from "../boot/units.ts";
import { listDeployments, readBoot } from "./deployments.ts";
import { messageOf, removeDurably } from "./files.ts";
import type { Machine } from "./machine.ts";
import {
  AUTO_ROLLBACK_CONFIG,
  bootedVar,
  FIRST_BOOT_DONE,
  readUpgrade,
  UPGRADE_RECORD,
  WORKSPACE,
} from "./records.ts";
import { removeStateroot } from "./stateroots.ts";

/** The monitor watches its config file, and ends when that goes. */
export async function stopInitMonitor(machine: Machine): Promise<void> {
  await machine.makeWritable();
  await removeDurably(await bootedVar(machine, AUTO_ROLLBACK_CONFIG));
  const booted = (await readBoot(machine)).stateroot;
  for (const { stateroot, path } of await listDeployments(machine))
    if (stateroot === booted) await removeUnits(path);
}

export async function cleanUp(machine: Machine): Promise<void> {
  const booted = (await readBoot(machine)).stateroot;
  const upgrade = await readUpgrade(machine);
  await machine.makeWritable();

  const errors: string[] = [];
  const attempt = (what: string, work: () => Promise<void>): Promise<unknown> =>
    work().catch((error: unknown) => errors.push(`failed to remove ${what}: ${messageOf(error)}`));

  // This goes first, because ostree needs free space to remove a stateroot.
  await attempt("the workspace", async () => removeDurably(await bootedVar(machine, WORKSPACE)));
  await attempt("the boot units", async () => {
    await stopInitMonitor(machine);
    await removeBootRuntime(machine, booted);
  });
  for (const stateroot of upgrade ? [upgrade.from, upgrade.to] : [])
    if (stateroot !== booted)
      await attempt(`stateroot ${stateroot}`, () => removeStateroot(machine, stateroot));
  if (errors.length > 0) throw new Error(errors.join("; "));

  // The record goes last, so that a retry still knows which stateroots belong to this upgrade.
  for (const file of [FIRST_BOOT_DONE, UPGRADE_RECORD]) await removeDurably(await bootedVar(machine, file));
}
