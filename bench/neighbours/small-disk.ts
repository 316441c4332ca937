import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { layoutOf } from "../../packages/sandbox/src/cluster/layout.ts";
import { readPlan } from "../../packages/sandbox/src/cluster/plan.ts";
import type { ProcessSpec } from "../../packages/sandbox/src/cluster/process-spec.ts";
import { launch, runningAs, stop } from "../../packages/sandbox/src/cluster/supervise.ts";

export const SMALL_DISK_MIB = 32;
const MOUNT = `mount -t tmpfs -o size=${SMALL_DISK_MIB}m tmpfs "$SLIPWAY_WORK_DIR" && exec "$@"`;

/**
 * Restarts a sandbox's `stages` with a small tmpfs as its work directory. The mount is in a user namespace, so it needs no
 * root and ends with the process. The function returned fills it.
 */
export async function restartOnSmallDisk(sandboxDir: string, stages: ProcessSpec): Promise<() => void> {
  const layout = layoutOf(sandboxDir);
  const workDir = layout.data(stages.name);
  mkdirSync(workDir, { recursive: true });
  stop(layout, [stages.name]);
  const command = [
    "unshare",
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    MOUNT,
    "sh",
    ...stages.command,
  ] as const;
  await launch(layout, readPlan(layout), { ...stages, command }, new AbortController().signal);

  const filler = join(`/proc/${runningAs(layout, stages.name)?.pid}/root`, workDir, "filler");
  return () => {
    try {
      writeFileSync(filler, Buffer.alloc((SMALL_DISK_MIB + 1) << 20));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOSPC") return;
      throw error;
    }
    throw new Error("the work directory is not full");
  };
}
