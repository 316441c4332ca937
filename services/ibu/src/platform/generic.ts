import { lstat, mkdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { bootedDeployment } from "../host/deployments.ts";
import { messageOf, readText, resolveInside, unlessAbsent } from "../host/files.ts";
import { type Deployment, TerminalError } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";
import { hookValue, callHook } from "./hooks.ts";

export function versionIn(osRelease: string): string | undefined {
  return /^VERSION_ID=(["']?)(.+?)\1\s*$/m.exec(osRelease)?.[2];
}

export async function currentVersion(machine: Machine): Promise<string> {
  const fromHook = await hookValue(machine, "currentVersion", {}, z.string());
  if (fromHook !== undefined) return fromHook;

  const { path } = await bootedDeployment(machine);
  for (const file of ["/etc/os-release", "/usr/lib/os-release"]) {
    const version = versionIn((await readText(await resolveInside(path, file))) ?? "");
    if (version !== undefined) return version;
  }
  throw new TerminalError("the booted deployment's os-release has no VERSION_ID");
}

export function mergeKernelArguments(booted: readonly string[], image: readonly string[]): string[] {
  const kept = booted.filter((arg) => !/^(ostree|ibu)=/.test(arg) && !image.includes(arg));
  return [...kept, ...image];
}

export async function kernelArguments(machine: Machine, image: readonly string[]): Promise<string[]> {
  const { kernelArguments: booted } = await bootedDeployment(machine);
  const input = { bootedArguments: booted, imageArguments: image };
  return (
    (await hookValue(machine, "kernelArgs", input, z.array(z.string()))) ??
    mergeKernelArguments(booted, image)
  );
}

export async function healthErrors(machine: Machine): Promise<string[]> {
  const { healthCommands, hookTimeoutSeconds } = machine.config;
  const errors: string[] = [];
  for (const command of healthCommands) {
    const signal = AbortSignal.timeout(hookTimeoutSeconds * 1000);
    await machine.run(command, { signal }).catch((error: unknown) => {
      errors.push(signal.aborted ? `${command[0]} did not end in ${hookTimeoutSeconds}s` : messageOf(error));
    });
  }
  const answer = await callHook(machine, "health");
  if (answer && answer.result !== "ok") errors.push(answer.message || "the health hook is not satisfied");
  return errors;
}

/**
 * Copies the node's identity to the new stateroot. A folder in /var is replaced, since two etcd databases must not mix. One in /etc is
 * merged, so that the new version keeps the files that it adds.
 */
export async function carryOver(
  machine: Machine,
  paths: readonly string[],
  from: Deployment,
  to: Deployment,
): Promise<void> {
  for (const path of paths) {
    const isVar = path.startsWith("/var/");
    const locate = async ({ stateroot, path: checkout }: Deployment): Promise<string> =>
      join(
        await resolveInside(isVar ? machine.staterootPath(stateroot) : checkout, dirname(path)),
        basename(path),
      );
    const [source, destination] = [await locate(from), await locate(to)];
    const [old, present] = [await unlessAbsent(lstat(source)), await unlessAbsent(lstat(destination))];
    if (old === undefined) continue;

    await mkdir(dirname(destination), { recursive: true });
    if (present && (isVar || present.isDirectory() !== old.isDirectory()))
      await machine.run(["rm", "-rf", "--one-file-system", "--", destination]);
    await machine.run(["cp", "-aT", "--reflink=auto", "--remove-destination", "--", source, destination]);
  }
}
