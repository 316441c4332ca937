// What processes have used, from /proc.
import { readdirSync, readFileSync } from "node:fs";

/** Of some processes together. */
export interface Usage {
  cpuSeconds(): number;
  /** The sum of each one's peak resident memory. */
  peakMiB(): number;
}

const TICKS_PER_SECOND = 100;

export function usageOf(...pids: readonly number[]): Usage {
  return {
    cpuSeconds: () => sum(pids.flatMap((pid) => statOf(pid).slice(13, 15))) / TICKS_PER_SECOND,
    peakMiB: () => sum(pids.map((pid) => memoryOf(pid, "VmHWM"))),
  };
}

/** The process, and those of its children that are running, such as its workers. */
export function withChildren(pid: number): number[] {
  return readdirSync("/proc")
    .filter((entry) => /^\d+$/.test(entry))
    .map(Number)
    .filter((each) => each === pid || statOf(each)[3] === pid);
}

/** The CPU time of a process, with that of its workers and of the programs that it has run. */
export function cpuSecondsWithChildren(pid: number): number {
  return sum(withChildren(pid).flatMap((each) => statOf(each).slice(13, 17))) / TICKS_PER_SECOND;
}

/** A figure from a process's status, in MiB. */
export function memoryOf(pid: number, field: "VmHWM" | "VmRSS"): number {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
}

/** The fields of a process's `stat`. None, if it has ended. */
function statOf(pid: number): number[] {
  try {
    return readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/\(.*\)/s, "name")
      .split(" ")
      .map(Number);
  } catch {
    return [];
  }
}

function sum(values: readonly number[]): number {
  return values.reduce((total, each) => total + each, 0);
}
