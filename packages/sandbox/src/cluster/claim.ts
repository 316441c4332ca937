import { existsSync, lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter } from "node:path";
import { identify, isAlive, type ProcessId } from "../pids.ts";
import { shellWord } from "../shell-word.ts";
import { runningProcesses } from "./control.ts";
import { readJson } from "./files.ts";
import type { Layout } from "./layout.ts";
import { type Plan, processNames, type Topology } from "./plan.ts";

/**
 * Locks a directory for a new sandbox, and removes the files of a stopped one. Returns the function that
 * releases the lock.
 */
export function claim(layout: Layout, topology: Topology): () => void {
  if (layout.dir.includes(delimiter))
    throw new Error(`${layout.dir} has a "${delimiter}" in it, which PATH and KUBECONFIG cannot hold`);

  mkdirSync(layout.dir, { recursive: true });
  const unlock = lock(layout);
  try {
    requireStopped(layout);
    const ours = filesOfLastRun(layout);
    const foreignFile = filesOf(layout, topology).find((file) => !ours.includes(file) && exists(file));
    if (foreignFile !== undefined)
      throw new Error(
        `${foreignFile} is in the way, and no sandbox made it; move it, or use another directory`,
      );

    for (const file of ours) rmSync(file, { recursive: layout.folders.includes(file), force: true });
    writeFileSync(layout.marker, "slipway sandbox up made env, logs/ and state/ here.\n");
    mkdirSync(layout.logs, { recursive: true });
    return unlock;
  } catch (error) {
    unlock();
    throw error;
  }
}

function requireStopped(layout: Layout): void {
  if (!existsSync(layout.marker) || runningProcesses(layout).length === 0) return;
  const down = `slipway sandbox down --dir ${shellWord(layout.dir)}`;
  throw new Error(`a sandbox is already running in ${layout.dir}; stop it with: ${down}`);
}

function filesOfLastRun(layout: Layout): string[] {
  return existsSync(layout.marker) ? filesOf(layout, readJson<Plan>(layout.plan)) : [];
}

/** The plan goes last, because it names the log files. An interrupted removal can then be repeated. */
function filesOf(layout: Layout, topology: Topology | undefined): string[] {
  const logs = topology === undefined ? [] : processNames(topology).map(layout.log);
  return [layout.env, layout.auditLog, ...logs, ...layout.folders, layout.plan];
}

/** The lock is a symbolic link, because creating one with its content is atomic. */
function lock({ dir, lock: path }: Layout): () => void {
  const busy = new Error(`a sandbox is already starting in ${dir}`);
  if (exists(path)) {
    if (isAlive(JSON.parse(readlinkSync(path)) as ProcessId)) throw busy;
    rmSync(path, { force: true });
  }
  try {
    symlinkSync(JSON.stringify(identify(process.pid)), path);
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "EEXIST" ? busy : error;
  }
  return () => rmSync(path, { force: true });
}

/** Unlike `existsSync`, this is true for a dangling link. */
function exists(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}
