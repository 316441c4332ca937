import { z } from "zod";
import { bootedDeployment } from "../host/deployments.ts";
import { messageOf, readText, resolveInside } from "../host/files.ts";
import { TerminalError } from "../host/host.ts";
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
