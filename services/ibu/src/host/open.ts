import { z } from "zod";
import { healthErrors } from "../platform/generic.ts";
import { callHook } from "../platform/hooks.ts";
import { beginPrep } from "../prep/begin.ts";
import { openWorkspace } from "../prep/workspace.ts";
import { cleanUp, stopInitMonitor } from "./clean-up.ts";
import { listDeployments, readBoot } from "./deployments.ts";
import { readJson, removeDurably } from "./files.ts";
import { type Host, TerminalError } from "./host.ts";
import { Machine } from "./machine.ts";
import { bootedVar, readUpgrade, SAVED_OBJECT, writeUpgrade, writeVarFile } from "./records.ts";
import { reboot, rollBackAutomatically, rollbackExpiry, rollbackStateroot } from "./rollback.ts";
import type { HostConfig } from "./settings.ts";
import { makeDefault } from "./stateroots.ts";

/** Does no I/O until a method is called. */
export function openHost(config: HostConfig): Host {
  const machine = new Machine(config);
  return {
    boot: () => readBoot(machine),
    deployments: () => listDeployments(machine),
    upgrade: () => readUpgrade(machine),

    varPath: (stateroot, path) => machine.varPath(stateroot, path),
    writeVarFile: (stateroot, path, content) => writeVarFile(machine, stateroot, path, content),
    readSaved: async () => readJson(await bootedVar(machine, SAVED_OBJECT), z.unknown()),
    save: (stateroot, object) => writeVarFile(machine, stateroot, SAVED_OBJECT, JSON.stringify(object)),
    async removeSaved() {
      await machine.makeWritable();
      await removeDurably(await bootedVar(machine, SAVED_OBJECT));
    },

    healthErrors: () => healthErrors(machine),
    runHook: async (name, input) => (await callHook(machine, name, input)) ?? { result: "ok", message: "" },

    beginPrep: (request) => beginPrep(machine, request),
    imagesToPrecache: async () => (await openWorkspace(machine)).images(),
    precacheProgress: async () => (await openWorkspace(machine)).progress(),
    jobFailure: async (job) => (await openWorkspace(machine)).failure(job),

    async recordPivot() {
      const [boot, upgrade] = [await readBoot(machine), await readUpgrade(machine)];
      if (upgrade === undefined) throw new TerminalError("no upgrade has been prepared on this host");
      await writeUpgrade(machine, boot.stateroot, { ...upgrade, pivotBootId: boot.id });
    },
    makeDefault: (stateroot) => makeDefault(machine, stateroot),
    reboot: () => reboot(machine),

    rollbackStateroot: () => rollbackStateroot(machine),
    rollbackExpiry: () => rollbackExpiry(machine),
    stopInitMonitor: () => stopInitMonitor(machine),
    rollBackAutomatically: (message) => rollBackAutomatically(machine, message),

    cleanUp: () => cleanUp(machine),
  };
}
