import { X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { ImageBasedUpgrade } from "@slipway/resources";
import { z } from "zod";
import { markUpgradeFailed } from "../transitions/status.ts";
import { listDeployments, readBoot } from "./deployments.ts";
import { messageOf, readJson } from "./files.ts";
import { TerminalError } from "./host.ts";
import type { Machine } from "./machine.ts";
import { readUpgrade, resolveVar, SAVED_OBJECT, writeVarFile } from "./records.ts";
import { makeDefault } from "./stateroots.ts";

const EXPIRY_MARGIN_MS = 30 * 60_000;

export async function rollbackStateroot(machine: Machine): Promise<string> {
  const [boot, upgrade] = [await readBoot(machine), await readUpgrade(machine)];
  // Without a record, another tool began this upgrade, and any other stateroot is the old one.
  const found = (await listDeployments(machine)).find(
    ({ stateroot }) => stateroot !== boot.stateroot && (upgrade === undefined || stateroot === upgrade.from),
  );
  if (found) return found.stateroot;
  throw new TerminalError("there is no deployment of an earlier stateroot to roll back to");
}

export async function rollbackExpiry(machine: Machine): Promise<Date | undefined> {
  try {
    const stateroot = await rollbackStateroot(machine);
    const expiries = [];
    for (const role of ["client", "server"]) {
      const file = await resolveVar(machine, stateroot, `/var/lib/kubelet/pki/kubelet-${role}-current.pem`);
      const pems = (await readFile(file, "utf8")).match(
        /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g,
      );
      if (pems === null) return undefined;
      expiries.push(...pems.map((pem) => Date.parse(new X509Certificate(pem).validTo)));
    }
    return new Date(Math.min(...expiries) - EXPIRY_MARGIN_MS);
  } catch {
    // The expiry is only informational, so it must not fail the stage.
    return undefined;
  }
}

export async function reboot(machine: Machine): Promise<void> {
  await machine.run(machine.config.rebootCommand);
}

/** All of an automatic rollback but the reboot. */
export async function prepareRollback(machine: Machine, message: string): Promise<void> {
  const stateroot = await rollbackStateroot(machine);
  // The rollback goes ahead even if its cause cannot be recorded.
  await markFailed(machine, stateroot, message).catch((error: unknown) =>
    console.error(`cannot record the cause of the rollback: ${messageOf(error)}`),
  );
  await makeDefault(machine, stateroot);
}

async function markFailed(machine: Machine, stateroot: string, message: string): Promise<void> {
  const saved = await readJson(
    await resolveVar(machine, stateroot, SAVED_OBJECT),
    z.custom<ImageBasedUpgrade>(),
  );
  if (saved === undefined) return;
  await writeVarFile(
    machine,
    stateroot,
    SAVED_OBJECT,
    JSON.stringify(markUpgradeFailed(saved, message, Date.now())),
  );
}
