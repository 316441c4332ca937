import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { whyKeepOld } from "../carry/proof.ts";
import { changeBootEntries } from "./boot-entries.ts";
import { firstDeployment, listDeployments, readBoot } from "./deployments.ts";
import { removeDurably } from "./files.ts";
import type { UpgradeRecord } from "./host.ts";
import { hasRun, keep, saveEtc } from "./kept.ts";
import type { Machine } from "./machine.ts";
import { readUpgrade } from "./records.ts";

async function isDefault(machine: Machine, stateroot: string): Promise<boolean> {
  return (await listDeployments(machine))[0]?.stateroot === stateroot;
}

/** Whether removing the deployments of `leaving` would leave those of `stateroot` first. */
async function comesNext(machine: Machine, stateroot: string, leaving: string): Promise<boolean> {
  return (await listDeployments(machine)).find((each) => each.stateroot !== leaving)?.stateroot === stateroot;
}

export async function makeDefault(machine: Machine, stateroot: string): Promise<void> {
  if (await isDefault(machine, stateroot)) return;
  const { commit, path } = await firstDeployment(machine, stateroot);
  const [boot, upgrade] = [await readBoot(machine), await readUpgrade(machine)];
  const givesUpTarget = stateroot === boot.stateroot && stateroot === upgrade?.from;

  await machine.whileWritable(async () => {
    if (/^\s*set-default\b/m.test(await machine.run(["ostree", "admin", "--help"]))) {
      const index = (await ostreeStatus(machine)).findIndex(
        (each) => each.stateroot === stateroot && each.id === basename(path),
      );
      await changeBootEntries(machine, "set-default", String(index));
    } else if (givesUpTarget && (await comesNext(machine, stateroot, upgrade.to))) {
      // A second deployment of the booted stateroot would miss what is written to /etc until the next boot.
      await undeploy(machine, upgrade.to, await hasRun(machine, upgrade.to));
    } else {
      // Deploying the commit again keeps the stateroot's /var, and takes over its /etc and kernel arguments.
      const origin = `--origin-file=${path}.origin`;
      await changeBootEntries(
        machine,
        "deploy",
        `--os=${stateroot}`,
        "--retain",
        "--no-prune",
        origin,
        commit,
      );
    }
  });
}

async function undeploy(machine: Machine, stateroot: string, keepsEtc: boolean): Promise<void> {
  if (keepsEtc) await saveEtc(machine, stateroot);
  const indexes = (await ostreeStatus(machine)).flatMap((each, index) =>
    each.stateroot === stateroot ? index : [],
  );
  for (const index of indexes.reverse()) await changeBootEntries(machine, "undeploy", String(index));
}

/** Why one of an upgrade's stateroots may hold the only copy of something. Undefined if it does not. */
async function whyKeep(
  machine: Machine,
  upgrade: UpgradeRecord,
  stateroot: string,
): Promise<string | undefined> {
  if (!existsSync(machine.staterootPath(stateroot))) return undefined;
  if (stateroot === upgrade.from) return whyKeepOld(machine, upgrade);
  return (await hasRun(machine, stateroot))
    ? "it holds what was written between the upgrade and the rollback"
    : undefined;
}

/** Also prunes what only that stateroot needed. Its data is deleted only if that is known to lose nothing. */
export async function removeStateroot(
  machine: Machine,
  upgrade: UpgradeRecord,
  stateroot: string,
): Promise<void> {
  const booted = (await readBoot(machine)).stateroot;
  if (stateroot === booted) throw new Error(`stateroot ${stateroot} is booted, and cannot be removed`);
  const reason = await whyKeep(machine, upgrade, stateroot);

  await machine.whileWritable(async () => {
    // If it is the default, the booted stateroot must become the default, and not an unrelated one.
    if ((await isDefault(machine, stateroot)) && !(await comesNext(machine, booted, stateroot)))
      await makeDefault(machine, booted);
    await undeploy(machine, stateroot, reason !== undefined);
    // This comes first because only ostree clears the immutable bit of a checkout that an interrupted run left behind.
    await machine.admin("cleanup");
    if (reason !== undefined) await keep(machine, stateroot, reason);
    else await machine.run(["rm", "-rf", "--one-file-system", "--", machine.staterootPath(stateroot)]);
  });
  // A leftover kernel is harmless.
  await removeKernels(machine, stateroot).catch(() => {});
}

/** ostree keeps a removed stateroot's copy of a kernel for as long as another stateroot has the same one. */
async function removeKernels(machine: Machine, stateroot: string): Promise<void> {
  const dir = join(machine.config.sysroot, "boot/ostree");
  for (const name of await readdir(dir))
    if (name.replace(/-[0-9a-f]{64}$/, "") === stateroot) {
      await machine.makeWritable(dir);
      await removeDurably(join(dir, name));
    }
}

/** The deployments in ostree's own order. Unlike the boot entries, it includes a staged deployment. */
async function ostreeStatus(machine: Machine): Promise<{ stateroot: string; id: string }[]> {
  const lines = (await machine.admin("status")).matchAll(/^[* ] (\S+) ([0-9a-f]{64}\.\d+)/gm);
  return [...lines].map(([, stateroot = "", id = ""]) => ({ stateroot, id }));
}
