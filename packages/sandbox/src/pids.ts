import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** Identifies a process by pid and start time, because a pid can be reused. */
export interface ProcessId {
  readonly pid: number;
  readonly startedAt: string;
}

const DEATH_TIMEOUT_MS = 30_000;

/** Undefined when no such process is running. */
export function identify(pid: number): ProcessId | undefined {
  const startedAt = process.platform === "linux" ? startFromProc(pid) : startFromPs(pid);
  return startedAt === undefined ? undefined : { pid, startedAt };
}

export function isAlive({ pid, startedAt }: ProcessId): boolean {
  return identify(pid)?.startedAt === startedAt;
}

/** Sends SIGKILL, and blocks until the processes are gone and their ports are free. */
export function killAll(ids: readonly ProcessId[]): void {
  for (const { pid } of ids.filter(isAlive)) killGroup(pid);

  const giveUpAt = performance.now() + DEATH_TIMEOUT_MS;
  for (const id of ids) {
    while (isAlive(id)) {
      if (performance.now() > giveUpAt) throw new Error(`process ${id.pid} outlived SIGKILL`);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
}

/** Kills the whole process group, because a program on PATH may be a script that wraps the real one. */
export function killGroup(leader: number): void {
  try {
    process.kill(-leader, "SIGKILL");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

function startFromProc(pid: number): string | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  } catch {
    return undefined;
  }
  // proc(5) numbers the fields from 1. The second is the program's name, which can hold anything.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [state, threads, ticksSinceBoot] = [3, 20, 22].map((field) => fields[field - 3]);
  // A zombie is dead, but until its last thread has ended it still holds its ports.
  if ((state === "Z" || state === "X") && Number(threads) <= 1) return undefined;
  return `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()}+${ticksSinceBoot}`;
}

function startFromPs(pid: number): string | undefined {
  const { stdout } = spawnSync("ps", ["-o", "stat=,lstart=", "-p", String(pid)], {
    encoding: "utf8",
    env: { ...process.env, LC_ALL: "C", TZ: "UTC" },
  });
  const [state = "", ...start] = stdout.trim().split(/\s+/);
  return state === "" || state.startsWith("Z") ? undefined : start.join(" ");
}
