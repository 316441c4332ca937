import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { firstDeployment, listDeployments, readBoot } from "./deployments.ts";
import type { Machine } from "./machine.ts";

export async function makeDefault(machine: Machine, stateroot: string): Promise<void> {
  if ((await listDeployments(machine))[0]?.stateroot === stateroot) return;
  const { commit, path } = await firstDeployment(machine, stateroot);
  await machine.makeWritable();

  if (/^\s*set-default\b/m.test(await machine.run(["ostree", "admin", "--help"]))) {
    const index = (await ostreeStatus(machine)).findIndex(
      (each) => each.stateroot === stateroot && each.id === basename(path),
    );
    await machine.admin("set-default", String(index));
  } else {
    // Deploying the commit again keeps the stateroot's /var, and takes over its /etc and kernel arguments.
    const origin = `--origin-file=${path}.origin`;
    await machine.admin("deploy", `--os=${stateroot}`, "--retain", "--no-prune", origin, commit);
  }
}

/** Also prunes what only that stateroot needed. */
export async function removeStateroot(machine: Machine, stateroot: string): Promise<void> {
  const booted = (await readBoot(machine)).stateroot;
  if (stateroot === booted) throw new Error(`stateroot ${stateroot} is booted, and cannot be removed`);
  await machine.makeWritable();

  // If it is the default, the booted stateroot must become the default, and not an unrelated one.
  const order = (await listDeployments(machine)).map((each) => each.stateroot);
  if (order[0] === stateroot && order.find((each) => each !== stateroot) !== booted)
    await makeDefault(machine, booted);

  const indexes = (await ostreeStatus(machine)).flatMap((each, index) =>
    each.stateroot === stateroot ? index : [],
  );
  for (const index of indexes.reverse()) await machine.admin("undeploy", String(index));
  // This comes first because only ostree clears the immutable bit of a checkout that an interrupted run left behind.
  await machine.admin("cleanup");
  await machine.run(["rm", "-rf", "--one-file-system", "--", machine.staterootPath(stateroot)]);
  // /boot may be writable only by ostree, and a leftover kernel is harmless.
  await removeKernels(machine, stateroot).catch(() => {});
}

/** ostree keeps a removed stateroot's copy of a kernel for as long as another stateroot has the same one. */
async function removeKernels(machine: Machine, stateroot: string): Promise<void> {
  const dir = join(machine.config.sysroot, "boot/ostree");
  for (const name of await readdir(dir))
    if (name.replace(/-[0-9a-f]{64}$/, "") === stateroot)
      await machine.run(["rm", "-rf", "--", join(dir, name)]);
}

/** The deployments in ostree's own order. Unlike the boot entries, it includes a staged deployment. */
async function ostreeStatus(machine: Machine): Promise<{ stateroot: string; id: string }[]> {
  const lines = (await machine.admin("status")).matchAll(/^[* ] (\S+) ([0-9a-f]{64}\.\d+)/gm);
  return [...lines].map(([, stateroot = "", id = ""]) => ({ stateroot, id }));
}
