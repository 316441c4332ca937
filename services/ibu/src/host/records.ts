import { dirname } from "node:path";
import { z } from "zod";
import { readBoot } from "./deployments.ts";
import { readJson, removeDurably, resolveInside, writeDurably } from "./files.ts";
import type { UpgradeRecord } from "./host.ts";
import type { Machine } from "./machine.ts";

export const STATE_DIR = "/var/lib/lca";
export const SAVED_OBJECT = `${STATE_DIR}/ibu.json`;
export const UPGRADE_RECORD = `${STATE_DIR}/slipway-upgrade.json`;
export const AUTO_ROLLBACK_CONFIG = `${STATE_DIR}/autorollback_config.json`;
export const FIRST_BOOT_DONE = `${STATE_DIR}/slipway-first-boot.done`;
export const WORKSPACE = `${STATE_DIR}/workspace`;
export const SHIPPED_ETC = `${STATE_DIR}/slipway-shipped-etc`;
export const SHIPPED_VAR = `${STATE_DIR}/slipway-shipped-var.json`;
export const RUNTIME_DIR = "/var/lib/slipway-boot";
export const EXTRA_MANIFESTS = "/var/opt/extra-manifests";

/** How far the carry-over has got. */
export const CARRY_DIR = `${STATE_DIR}/slipway-carry-over`;
export const MERGED_ETC = `${CARRY_DIR}/merged-etc.json`;
export const CARRY_ARCHIVE = `${CARRY_DIR}/entries.tar`;
export const COPY_BEGUN = `${CARRY_DIR}/begun`;
export const CARRY_FAILURE = `${CARRY_DIR}/failure.txt`;
export const CARRIED = `${CARRY_DIR}/done.json`;

const upgradeRecord = z.object({ from: z.string(), to: z.string(), pivotBootId: z.string().optional() });

const autoRollbackConfig = z.object({
  monitor_enabled: z.boolean().default(false),
  monitor_timeout: z.number().default(0),
  enabled_components: z.record(z.string(), z.boolean()).nullish(),
});
export type AutoRollbackConfig = z.infer<typeof autoRollbackConfig>;

/** A seed image decides which links its /var has, so they are followed inside the stateroot only. */
export function resolveVar(machine: Machine, stateroot: string, path: string): Promise<string> {
  const root = machine.staterootPath(stateroot);
  return resolveInside(root, machine.varPath(stateroot, path).slice(root.length));
}

export async function bootedVar(machine: Machine, path: string): Promise<string> {
  return resolveVar(machine, (await readBoot(machine)).stateroot, path);
}

export async function writeVarFile(
  machine: Machine,
  stateroot: string,
  path: string,
  content: string,
): Promise<void> {
  const file = await resolveVar(machine, stateroot, path);
  await machine.makeWritable(dirname(file));
  await writeDurably(file, content);
}

export async function removeVarPath(machine: Machine, stateroot: string, path: string): Promise<void> {
  const file = await resolveVar(machine, stateroot, path);
  await machine.makeWritable(dirname(file));
  await removeDurably(file);
}

export async function removeBootedVar(machine: Machine, path: string): Promise<void> {
  await removeVarPath(machine, (await readBoot(machine)).stateroot, path);
}

export async function readUpgrade(machine: Machine): Promise<UpgradeRecord | undefined> {
  return readJson(await bootedVar(machine, UPGRADE_RECORD), upgradeRecord);
}

export function writeUpgrade(machine: Machine, stateroot: string, record: UpgradeRecord): Promise<void> {
  return writeVarFile(machine, stateroot, UPGRADE_RECORD, JSON.stringify(record));
}

/** By default the booted stateroot's. */
export async function readAutoRollbackConfig(
  machine: Machine,
  stateroot?: string,
): Promise<AutoRollbackConfig | undefined> {
  const file = await resolveVar(
    machine,
    stateroot ?? (await readBoot(machine)).stateroot,
    AUTO_ROLLBACK_CONFIG,
  );
  return readJson(file, autoRollbackConfig);
}
