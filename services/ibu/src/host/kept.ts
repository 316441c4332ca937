// The data of removed stateroots that may be the only copy. It stays until a person releases it.
import { existsSync } from "node:fs";
import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { removeBootRuntime } from "../boot/runtime.ts";
import { copyTrees } from "../carry/copy.ts";
import { listDeployments } from "./deployments.ts";
import { readText, unlessAbsent, writeDurably } from "./files.ts";
import type { KeptData } from "./host.ts";
import type { Machine } from "./machine.ts";
import { FIRST_BOOT_DONE, resolveVar, SHIPPED_VAR } from "./records.ts";

const REASON = "reason.txt";

function keptDir({ config }: Machine): string {
  return join(config.sysroot, "ostree/slipway-kept");
}

/** Whether an upgrade's target has got as far as systemd, so that programs may have written to it. */
export async function hasRun(machine: Machine, stateroot: string): Promise<boolean> {
  for (const file of [SHIPPED_VAR, FIRST_BOOT_DONE])
    if (existsSync(await resolveVar(machine, stateroot, file))) return true;
  return false;
}

/** ostree deletes /etc with its deployment, so it is copied beside /var first. */
export async function saveEtc(machine: Machine, stateroot: string): Promise<void> {
  const deployment = (await listDeployments(machine)).find((each) => each.stateroot === stateroot);
  const to = machine.staterootPath(stateroot);
  const done = join(to, ".etc-saved");
  if (deployment === undefined || existsSync(done)) return;
  await copyTrees(machine, { from: deployment.path, to }, ["/etc"], "--reflink=auto");
  await machine.run(["sync", "--file-system", to]);
  await writeDurably(done, "");
}

/** Moves a stateroot that has no deployments out of ostree's way, so that its name can be used again. */
export async function keep(machine: Machine, stateroot: string, reason: string): Promise<void> {
  await removeBootRuntime(machine, stateroot);
  await writeDurably(join(machine.staterootPath(stateroot), REASON), `${reason}\n`);
  await mkdir(keptDir(machine), { recursive: true, mode: 0o700 });
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  await machine.run([
    "mv",
    "-T",
    "--",
    machine.staterootPath(stateroot),
    join(keptDir(machine), `${stateroot}-${time}`),
  ]);
  await machine.run(["sync", "--file-system", keptDir(machine)]);
}

export async function keptData(machine: Machine): Promise<KeptData[]> {
  const names = (await unlessAbsent(readdir(keptDir(machine)))) ?? [];
  return Promise.all(
    names.sort().map(async (name) => {
      const path = join(keptDir(machine), name);
      return {
        name,
        path,
        reason: (await readText(join(path, REASON)))?.trim() ?? "its release was interrupted",
      };
    }),
  );
}

export async function releaseKeptData(machine: Machine, name: string): Promise<boolean> {
  const found = (await keptData(machine)).find((each) => each.name === name);
  if (found)
    await machine.whileWritable(() => machine.run(["rm", "-rf", "--one-file-system", "--", found.path]));
  return found !== undefined;
}
