import { randomUUID } from "node:crypto";
import { constants, copyFile, lstat, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { VarEntry } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";
import { requireSpace } from "../host/mounts.ts";
import { type CarryRules, carryRules } from "./rules.ts";
import { walk } from "./tree.ts";
import { planVar, type VarStep } from "./var.ts";

/** Left free, so that the new version can start, and ostree can still change the default for a rollback. */
const RESERVE_BYTES = 256 * 2 ** 20;
const BLOCK_BYTES = 512;

export interface Measure {
  readonly entries: readonly VarEntry[];
  readonly neededBytes: number;
}

/** A reflink is a copy that takes no space until it is written to. XFS and Btrfs have them. */
export async function canReflink(machine: Machine, stateroot: string): Promise<boolean> {
  const prefix = machine.varPath(stateroot, `/var/.slipway-${randomUUID()}-`);
  await machine.makeWritable(prefix);
  const [original, clone] = [`${prefix}original`, `${prefix}clone`];
  try {
    await writeFile(original, "probe");
    await copyFile(original, clone, constants.COPYFILE_FICLONE_FORCE);
    return true;
  } catch {
    // A full disk ends here too, and the space check then reports it.
    return false;
  } finally {
    for (const file of [original, clone]) await rm(file, { force: true });
  }
}

/** With reflinks nothing is hard-linked, so that neither stateroot can change the other's files. */
export function rulesFor(machine: Machine, hasReflinks: boolean): CarryRules {
  const rules = carryRules(machine.config);
  return hasReflinks ? { ...rules, linked: [] } : rules;
}

export async function measureSteps(
  root: string,
  steps: readonly VarStep[],
  hasReflinks: boolean,
): Promise<Measure> {
  const { dev } = await lstat(join(root, "var"), { bigint: true });
  const entries: VarEntry[] = [];
  let neededBytes = RESERVE_BYTES;
  for (const { path, action } of steps.filter((step) => step.action === "copy" || step.action === "link")) {
    const shared = hasReflinks || action === "link";
    const counted = new Set<bigint>();
    let bytes = 0;
    await walk(join(root, path), (stats) => {
      // Another disk that is mounted in /var stays where it is.
      if (stats.dev !== dev || counted.has(stats.ino)) return false;
      if (stats.nlink > 1n && !stats.isDirectory()) counted.add(stats.ino);
      const size = Number(stats.blocks) * BLOCK_BYTES;
      bytes += size;
      if (!shared || stats.isDirectory()) neededBytes += size;
      return true;
    });
    entries.push({ path, bytes, shared });
  }
  return { entries, neededBytes };
}

/** What the booted stateroot's /var would take in a new one. */
export async function measureVar(machine: Machine, stateroot: string): Promise<Measure> {
  const hasReflinks = await canReflink(machine, stateroot);
  const steps = await planVar(machine, stateroot, new Map(), rulesFor(machine, hasReflinks));
  return measureSteps(machine.staterootPath(stateroot), steps, hasReflinks);
}

export const CARRY_PURPOSE = "carry /var over (free some, or exclude folders in the host's settings)";

export async function requireSpaceForVar(machine: Machine, stateroot: string): Promise<void> {
  await requireSpace(machine.repo, (await measureVar(machine, stateroot)).neededBytes, CARRY_PURPOSE);
}
