import type { ImageBasedUpgrade } from "@slipway/resources";
import { z } from "zod";
import { armBootCounter, countedBoots } from "../boot/counter.ts";
import { MAX_BOOTS } from "../boot/grub.ts";
import { installBootSteps } from "../boot/install.ts";
import { writeBootConfig } from "../boot/runtime.ts";
import { labelAhead } from "../boot/selinux.ts";
import { hasAllUnits } from "../boot/units.ts";
import { mergeEtc } from "../carry/etc.ts";
import { requireSameOwners } from "../carry/owners.ts";
import { requireSpaceForVar } from "../carry/space.ts";
import { hostProblems } from "../prep/host-checks.ts";
import { markUpgradeFailed } from "../transitions/status.ts";
import { bootedDeployment, firstDeployment, readBoot } from "./deployments.ts";
import { readJson } from "./files.ts";
import { TerminalError, UNCONTROLLED_ROLLBACK, type UpgradeRecord } from "./host.ts";
import { hasRun } from "./kept.ts";
import type { Machine } from "./machine.ts";
import { bootedVar, readAutoRollbackConfig, readUpgrade, SAVED_OBJECT, writeUpgrade } from "./records.ts";
import { makeDefault } from "./stateroots.ts";

async function preparedUpgrade(machine: Machine): Promise<UpgradeRecord> {
  const upgrade = await readUpgrade(machine);
  if (upgrade) return upgrade;
  throw new TerminalError("no upgrade has been prepared on this host");
}

/** Days may have passed since Prep, in which the node's files, its settings and Slipway itself have changed. */
export async function preparePivot(machine: Machine): Promise<void> {
  const { from, to } = await preparedUpgrade(machine);
  const problems = await hostProblems(machine, false);
  if (problems.length > 0) throw new TerminalError(problems.join("; "));
  if (await hasRun(machine, to))
    throw new TerminalError(
      `stateroot ${to} has been booted since Prep, and its data is out of date; abort, and prepare again`,
    );
  await requireSpaceForVar(machine, from);

  const [booted, target] = [await bootedDeployment(machine), await firstDeployment(machine, to)];
  await machine.whileWritable(async () => {
    if (hasAllUnits(target.path)) await writeBootConfig(machine, to);
    else {
      const autoRollback = await readAutoRollbackConfig(machine, to);
      await installBootSteps(machine, target, autoRollback?.enabled_components?.["postpivot"] ?? false);
    }
    // systemd reads fstab, the machine id and its units before it starts any, so the first boot is too late for them.
    await mergeEtc(machine, booted, target);
    await requireSameOwners(machine, booted, target);
    await labelAhead(machine, target, "/etc");
    await machine.run(["sync", "--file-system", target.path]);
  });
}

export async function recordPivot(machine: Machine): Promise<void> {
  const [boot, upgrade] = [await readBoot(machine), await preparedUpgrade(machine)];
  await writeUpgrade(machine, boot.stateroot, { ...upgrade, pivotBootId: boot.id });
}

export async function pivot(machine: Machine): Promise<void> {
  const { from, to } = await preparedUpgrade(machine);
  await makeDefault(machine, to);
  await armBootCounter(machine, from);
}

const uncontrolled = z.object({
  status: z.object({
    conditions: z
      .array(z.object({ message: z.unknown() }))
      .refine((conditions) => conditions.some(({ message }) => message === UNCONTROLLED_ROLLBACK)),
  }),
});

/** The bootloader cannot write the cause of a fallback into the saved object, so it is added here. */
export async function readSaved(machine: Machine): Promise<unknown> {
  const saved = await readJson(await bootedVar(machine, SAVED_OBJECT), z.unknown());
  const cause = uncontrolled.safeParse(saved).success ? await bootFailure(machine) : undefined;
  return cause ? markUpgradeFailed(saved as ImageBasedUpgrade, cause, Date.now()) : saved;
}

/** Why the node is on the old stateroot, if GRUB has tried the new one. */
async function bootFailure(machine: Machine): Promise<string | undefined> {
  const [upgrade, boots] = [await readUpgrade(machine), await countedBoots(machine)];
  if (upgrade?.from !== (await readBoot(machine)).stateroot || boots === 0) return undefined;
  if (!(await hasRun(machine, upgrade.to)))
    return `Rollback by the bootloader: the new version did not boot in ${boots === 1 ? "1 try" : `${boots} tries`}`;
  if (boots < MAX_BOOTS) return undefined;
  return `Rollback by the bootloader: the new version was booted ${boots} times, and the upgrade did not complete`;
}
