// The evidence that lets finalize delete the old stateroot.
import { z } from "zod";
import { listDeployments } from "../host/deployments.ts";
import { readJson } from "../host/files.ts";
import type { UpgradeRecord } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";
import { CARRIED, resolveVar, writeVarFile } from "../host/records.ts";
import { carryRules } from "./rules.ts";
import { fingerprint } from "./tree.ts";

const carried = z.object({
  /** Of the old stateroot, when all of it had been carried over. */
  fingerprint: z.string(),
  /** Finalize has found it unchanged. A removal that is interrupted changes it, and must still go on. */
  isConfirmed: z.boolean().default(false),
});
type Carried = z.infer<typeof carried>;

async function fingerprintOf(machine: Machine, stateroot: string): Promise<string> {
  const { excluded, linked } = carryRules(machine.config);
  const deployment = (await listDeployments(machine)).find((each) => each.stateroot === stateroot);
  const ofVar = await fingerprint(machine.staterootPath(stateroot), "/var", [...excluded, ...linked]);
  return `${ofVar} ${deployment ? await fingerprint(deployment.path, "/etc", excluded) : ""}`;
}

async function readCarried(machine: Machine, stateroot: string): Promise<Carried | undefined> {
  return readJson(await resolveVar(machine, stateroot, CARRIED), carried);
}

export async function isCarried(machine: Machine, { to }: UpgradeRecord): Promise<boolean> {
  return (await readCarried(machine, to)) !== undefined;
}

export async function markCarried(machine: Machine, { from, to }: UpgradeRecord): Promise<void> {
  await writeVarFile(
    machine,
    to,
    CARRIED,
    JSON.stringify({ fingerprint: await fingerprintOf(machine, from) }),
  );
}

/** Why the old stateroot may hold the only copy of something. Undefined if it does not. */
export async function whyKeepOld(machine: Machine, { from, to }: UpgradeRecord): Promise<string | undefined> {
  const record = await readCarried(machine, to);
  if (record === undefined) return `not all of its data was carried over to ${to}`;
  if (record.isConfirmed) return undefined;
  if (record.fingerprint !== (await fingerprintOf(machine, from)))
    return `it has changed since its data was carried over to ${to}`;
  await writeVarFile(machine, to, CARRIED, JSON.stringify({ ...record, isConfirmed: true }));
  return undefined;
}
