import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { ProgramError } from "@slipway/programs";
import { etcChanges } from "../carry/etc.ts";
import { bootedDeployment } from "../host/deployments.ts";
import { readText, resolveInside, unlessAbsent } from "../host/files.ts";
import type { Deployment, Preflight } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";

const SETFILES_FAILED = 255;

/** The policy that an `/etc/selinux/config` loads, if any. */
export function policyIn(config: string): string | undefined {
  const setting = (name: string): string | undefined =>
    new RegExp(String.raw`^\s*${name}\s*=\s*["']?([\w.-]+)`, "m").exec(config)?.[1];
  const mode = setting("SELINUX")?.toLowerCase();
  return mode === undefined || mode === "disabled" ? undefined : (setting("SELINUXTYPE") ?? "targeted");
}

/** Labels a deployment's /etc or /var by that deployment's own policy. */
export async function relabel(
  machine: Machine,
  deployment: Deployment,
  path: "/etc" | "/var",
): Promise<void> {
  const inside = (file: string): Promise<string> => resolveInside(deployment.path, file);
  const policy = policyIn((await readText(await inside("/etc/selinux/config"))) ?? "");
  if (policy === undefined) return;
  const [contexts, compiled] = [
    await inside(`/etc/selinux/${policy}/contexts/files/file_contexts`),
    await inside(`/etc/selinux/${policy}/policy`),
  ];
  const newest = ((await unlessAbsent(readdir(compiled))) ?? [])
    .filter((name) => /^policy\.\d+$/.test(name))
    .sort()
    .at(-1);
  if (newest === undefined || !existsSync(contexts)) return;
  const root = path === "/var" ? machine.staterootPath(deployment.stateroot) : deployment.path;
  // setfiles resolves the links in a path, and then strips the root as it was given.
  const real = (await machine.run(["realpath", root])).trimEnd();
  await machine.run(["setfiles", "-m", "-c", join(compiled, newest), "-r", real, contexts, join(real, path)]);
}

/** Before the reboot, the running policy may refuse a type that only the new one has. The first boot labels those files. */
export async function labelAhead(
  machine: Machine,
  deployment: Deployment,
  path: "/etc" | "/var",
): Promise<void> {
  await relabel(machine, deployment, path).catch((error: unknown) => {
    if (!(error instanceof ProgramError) || error.exitCode !== SETFILES_FAILED) throw error;
    console.error(`some of ${path} is labelled only at the first boot: ${error.message}`);
  });
}

/** A node with modules or booleans of its own has carried its compiled policy along, which is the old version's. */
export async function rebuildLocalPolicy(machine: Machine): Promise<void> {
  const booted = await bootedDeployment(machine);
  if (!(await etcChanges(machine, booted)).some(({ path }) => /^\/etc\/selinux\/[^/]+\/policy\//.test(path)))
    return;
  await machine.run(["semodule", "--build"]);
  await machine.makeWritable(booted.path);
  await relabel(machine, booted, "/etc");
}

export async function selinuxMode(machine: Machine): Promise<Preflight["selinux"]> {
  const enforce = machine.isRunningSystem ? await machine.readText("/sys/fs/selinux/enforce") : undefined;
  return enforce === undefined ? "disabled" : enforce.startsWith("1") ? "enforcing" : "permissive";
}
