import { existsSync } from "node:fs";
import { join } from "node:path";
import { readText, resolveInside } from "../host/files.ts";
import type { Deployment, Preflight } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";

/** The policy that an `/etc/selinux/config` loads, if any. */
export function policyIn(config: string): string | undefined {
  const setting = (name: string): string | undefined =>
    new RegExp(String.raw`^\s*${name}\s*=\s*["']?([\w.-]+)`, "m").exec(config)?.[1];
  const mode = setting("SELINUX")?.toLowerCase();
  return mode === undefined || mode === "disabled" ? undefined : (setting("SELINUXTYPE") ?? "targeted");
}

/** Labels a folder of a deployment by that deployment's own policy, which need not be the running one. */
export async function relabel(machine: Machine, deployment: Deployment, path: string): Promise<void> {
  const inside = (file: string): Promise<string> => resolveInside(deployment.path, file);
  const policy = policyIn((await readText(await inside("/etc/selinux/config"))) ?? "");
  if (policy === undefined) return;
  const contexts = await inside(`/etc/selinux/${policy}/contexts/files/file_contexts`);
  if (!existsSync(contexts)) return;
  const root = path.startsWith("/var") ? machine.staterootPath(deployment.stateroot) : deployment.path;
  // setfiles resolves the links in a path, and then strips the root as it was given.
  const real = (await machine.run(["realpath", root])).trimEnd();
  await machine.run(["setfiles", "-m", "-r", real, contexts, join(real, path)]);
}

export async function selinuxMode(machine: Machine): Promise<Preflight["selinux"]> {
  const enforce = machine.isRunningSystem ? await machine.readText("/sys/fs/selinux/enforce") : undefined;
  return enforce === undefined ? "disabled" : enforce.startsWith("1") ? "enforcing" : "permissive";
}
