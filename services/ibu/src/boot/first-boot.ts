import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isCarried } from "../carry/proof.ts";
import { readBoot } from "../host/deployments.ts";
import { messageOf, readText } from "../host/files.ts";
import type { Machine } from "../host/machine.ts";
import {
  bootedVar,
  CARRY_FAILURE,
  FIRST_BOOT_DONE,
  readAutoRollbackConfig,
  readUpgrade,
  writeVarFile,
} from "../host/records.ts";
import { callHook } from "../platform/hooks.ts";
import { disarmBootCounter } from "./counter.ts";
import { rollBackFromUnit } from "./roll-back.ts";
import { rebuildLocalPolicy } from "./selinux.ts";

const HOOK_POLL_MS = 2000;

/** Kubernetes waits for this. It lets it start once the node's data has been carried over and the hook has run. */
export async function firstBoot(machine: Machine): Promise<void> {
  const [done, upgrade] = [await bootedVar(machine, FIRST_BOOT_DONE), await readUpgrade(machine)];
  if (upgrade?.to !== (await readBoot(machine)).stateroot || existsSync(done)) return;
  const autoRollback = await readAutoRollbackConfig(machine);
  try {
    if (!(await isCarried(machine, upgrade)))
      throw new Error(
        (await readText(await bootedVar(machine, CARRY_FAILURE))) ?? "the carry-over did not finish",
      );
    await rebuildLocalPolicy(machine);
    await awaitHook(machine);
    await machine.run(["sync", "--file-system", machine.repo]);
    await writeVarFile(machine, upgrade.to, FIRST_BOOT_DONE, "");
  } catch (error) {
    if (autoRollback?.enabled_components?.["postpivot"])
      await rollBackFromUnit(machine, `Rollback due to postpivot failure: ${messageOf(error)}`);
    throw error;
  }
  // An operator who has switched the monitor off may reboot freely, now that the new version has started.
  if (!autoRollback?.monitor_enabled)
    await disarmBootCounter(machine).catch((error: unknown) =>
      console.error(`the boot counter stays: ${messageOf(error)}`),
    );
}

/** This has no deadline, because the init monitor rolls back a boot that takes too long. */
async function awaitHook(machine: Machine): Promise<void> {
  for (;;) {
    const { result = "ok", message } = (await callHook(machine, "firstBoot")) ?? {};
    if (result === "ok") return;
    if (result === "fail") throw new Error(message || "the firstBoot hook failed");
    await sleep(HOOK_POLL_MS);
  }
}
