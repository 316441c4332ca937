import { currentVersion, healthErrors } from "../platform/generic.ts";
import { callHook } from "../platform/hooks.ts";
import { beginPrep } from "../prep/begin.ts";
import { preflight } from "../prep/preflight.ts";
import { openWorkspace } from "../prep/workspace.ts";
import { cleanUp, stopAutoRollback } from "./clean-up.ts";
import { listDeployments, readBoot } from "./deployments.ts";
import type { Host } from "./host.ts";
import { keptData, releaseKeptData } from "./kept.ts";
import { Machine } from "./machine.ts";
import { pivot, preparePivot, readSaved, recordPivot } from "./pivot.ts";
import { readUpgrade, removeBootedVar, removeVarPath, SAVED_OBJECT, writeVarFile } from "./records.ts";
import { prepareRollback, reboot, rollbackExpiry, rollbackStateroot } from "./rollback.ts";
import type { HostConfig } from "./settings.ts";
import { makeDefault } from "./stateroots.ts";

/** Does no I/O until a method is called. */
export function openHost(config: HostConfig): Host {
  const machine = new Machine(config);
  return {
    boot: () => readBoot(machine),
    deployments: () => listDeployments(machine),
    upgrade: () => readUpgrade(machine),
    runningVersion: () => currentVersion(machine),
    preflight: ({ isOpenShift }) => preflight(machine, isOpenShift),

    varPath: (stateroot, path) => machine.varPath(stateroot, path),
    writeVarFile: (stateroot, path, content) => writeVarFile(machine, stateroot, path, content),
    removeVarPath: (stateroot, path) => removeVarPath(machine, stateroot, path),
    readSaved: () => readSaved(machine),
    save: (stateroot, object) => writeVarFile(machine, stateroot, SAVED_OBJECT, JSON.stringify(object)),
    removeSaved: () => removeBootedVar(machine, SAVED_OBJECT),

    healthErrors: () => healthErrors(machine),
    async runHook(name, input) {
      // A hook may write to the new stateroot.
      const answer =
        config.hooks[name] && (await machine.whileWritable(() => callHook(machine, name, input)));
      return answer ?? { result: "ok", message: "" };
    },

    beginPrep: (request) => beginPrep(machine, request),
    imagesToPrecache: async () => (await openWorkspace(machine)).images(),
    precacheProgress: async () => (await openWorkspace(machine)).progress(),
    jobFailure: async (job) => (await openWorkspace(machine)).failure(job),

    preparePivot: () => preparePivot(machine),
    recordPivot: () => recordPivot(machine),
    pivot: () => pivot(machine),
    makeDefault: (stateroot) => makeDefault(machine, stateroot),
    reboot: () => reboot(machine),

    rollbackStateroot: () => rollbackStateroot(machine),
    rollbackExpiry: () => rollbackExpiry(machine),
    stopAutoRollback: () => stopAutoRollback(machine),
    async rollBackAutomatically(message) {
      await prepareRollback(machine, message);
      await reboot(machine);
    },

    cleanUp: () => cleanUp(machine),
    keptData: () => keptData(machine),
    releaseKeptData: (name) => releaseKeptData(machine, name),
  };
}
