import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { bootedDeployment, firstDeployment } from "../host/deployments.ts";
import { messageOf, writeDurably } from "../host/files.ts";
import type { Machine } from "../host/machine.ts";
import { bootedVar, FIRST_BOOT_DONE, readAutoRollbackConfig, readUpgrade } from "../host/records.ts";
import { rollBackAutomatically } from "../host/rollback.ts";
import { carryOver } from "../platform/generic.ts";
import { callHook } from "../platform/hooks.ts";

const HOOK_POLL_MS = 2000;

/** Succeeds only once: a later boot must not put the old etcd back over the running one. */
export async function firstBoot(machine: Machine): Promise<void> {
  const [done, upgrade] = [await bootedVar(machine, FIRST_BOOT_DONE), await readUpgrade(machine)];
  if (upgrade === undefined || existsSync(done)) return;
  try {
    await machine.makeWritable();
    const [old, booted] = [await firstDeployment(machine, upgrade.from), await bootedDeployment(machine)];
    if (booted.stateroot !== upgrade.to) return;
    await carryOver(machine, machine.config.carryOver, old, booted);
    await awaitHook(machine);
    await machine.run(["sync", "--file-system", booted.path]);
    await writeDurably(done, "");
  } catch (error) {
    if ((await readAutoRollbackConfig(machine))?.enabled_components?.["postpivot"])
      await rollBackAutomatically(machine, `Rollback due to postpivot failure: ${messageOf(error)}`);
    throw error;
  }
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
