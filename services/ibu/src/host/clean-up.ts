import { disarmBootCounter } from "../boot/counter.ts";
import { removeBootRuntime } from "../boot/runtime.ts";
import { removeUnits } from "../boot/units.ts";
import { listDeployments, readBoot } from "./deployments.ts";
import { messageOf } from "./files.ts";
import type { Machine } from "./machine.ts";
import {
  AUTO_ROLLBACK_CONFIG,
  CARRY_DIR,
  FIRST_BOOT_DONE,
  readUpgrade,
  removeBootedVar,
  UPGRADE_RECORD,
  WORKSPACE,
} from "./records.ts";
import { removeStateroot } from "./stateroots.ts";

/** The monitor watches its config file, and ends when that goes. */
async function stopUnits(machine: Machine): Promise<void> {
  await removeBootedVar(machine, AUTO_ROLLBACK_CONFIG);
  await machine.makeWritable(machine.repo);
  const booted = (await readBoot(machine)).stateroot;
  for (const { stateroot, path } of await listDeployments(machine))
    if (stateroot === booted) await removeUnits(path);
}

export async function stopAutoRollback(machine: Machine): Promise<void> {
  await stopUnits(machine);
  await disarmBootCounter(machine);
}

export async function cleanUp(machine: Machine): Promise<void> {
  const booted = (await readBoot(machine)).stateroot;
  const upgrade = await readUpgrade(machine);

  const errors: string[] = [];
  const attempt = (what: string, work: () => Promise<void>): Promise<unknown> =>
    work().catch((error: unknown) => errors.push(`failed to remove ${what}: ${messageOf(error)}`));

  // This goes first, because ostree needs free space to remove a stateroot.
  await attempt("the workspace", () => removeBootedVar(machine, WORKSPACE));
  await attempt("the boot units", async () => {
    await stopUnits(machine);
    await removeBootRuntime(machine, booted);
  });
  if (upgrade)
    for (const stateroot of [upgrade.from, upgrade.to].filter((each) => each !== booted))
      await attempt(`stateroot ${stateroot}`, () => removeStateroot(machine, upgrade, stateroot));
  if (errors.length > 0) throw new Error(errors.join("; "));

  // Only now, because it must stay for as long as an abandoned target may be the default.
  await disarmBootCounter(machine);
  // The record goes last, so that a retry still knows which stateroots belong to this upgrade.
  for (const path of [FIRST_BOOT_DONE, CARRY_DIR, UPGRADE_RECORD]) await removeBootedVar(machine, path);
}
