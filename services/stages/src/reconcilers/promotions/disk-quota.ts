import { statfs } from "node:fs/promises";
import { messageOf, sleep } from "@slipway/async";
import { ProgramError, run } from "@slipway/programs";
import { TerminalError } from "../../model/terminal-error.ts";

const METER_EVERY_MS = 100;
const MIB = 2 ** 20;
/** Files are counted only once the disk has lost this share of the limit, which is far cheaper to find out. */
const RESOLUTION = 1 / 256;

/** One Promotion's share of the disk. */
export interface Usage {
  bytes: number;
  /** How much free space the disk has lost, to anybody, while it ran and since its files were last counted. */
  unexplained: number;
}

/** Keeps each Project from filling the work directory, which they all share. */
export class DiskQuota {
  readonly #maxBytes: number;
  readonly #usagesIn: (project: string) => readonly Usage[];

  constructor(maxMiB: number, usagesIn: (project: string) => readonly Usage[]) {
    this.#maxBytes = maxMiB * MIB;
    this.#usagesIn = usagesIn;
  }

  /** The function returned throws a `TerminalError` once the files in `dir` have taken their Project past its limit. */
  async meter(dir: string, project: string, usage: Usage, signal: AbortSignal): Promise<() => Promise<void>> {
    let { free } = await spaceAt(dir);
    return async () => {
      const space = await spaceAt(dir);
      const limit = Math.min(this.#maxBytes, space.total / 2);
      usage.unexplained += Math.max(free - space.free, 0);
      free = space.free;
      if (usage.unexplained <= limit * RESOLUTION) return;

      usage.unexplained = 0;
      usage.bytes = await sizeOf(dir, signal);
      if (this.#usagesIn(project).reduce((sum, { bytes }) => sum + bytes, 0) <= limit) return;
      // Its files are about to go, and must not count against the Project's other Promotions.
      usage.bytes = 0;
      throw new TerminalError(
        `the Project's running Promotions take more than their ${Math.floor(limit / MIB)} MiB of the work directory`,
      );
    };
  }
}

/** Until the signal aborts, or the meter throws. */
export async function keepMetering(meter: () => Promise<void>, signal: AbortSignal): Promise<void> {
  for (await sleep(METER_EVERY_MS, signal); !signal.aborted; await sleep(METER_EVERY_MS, signal))
    await meter();
}

async function spaceAt(dir: string): Promise<{ readonly free: number; readonly total: number }> {
  // A step finds out for itself if its files are gone.
  const stats = await statfs(dir).catch(() => undefined);
  return stats?.blocks
    ? { free: stats.bfree * stats.bsize, total: stats.blocks * stats.bsize }
    : { free: 0, total: Infinity };
}

async function sizeOf(dir: string, signal: AbortSignal): Promise<number> {
  const listing = await run("du", ["-sk", "--", dir], { signal }).catch((error: unknown) => {
    // Steps rename and remove files while they are being counted.
    if (error instanceof ProgramError) return error.stdout;
    throw new TerminalError(`cannot measure the working directory: ${messageOf(error)}`, { cause: error });
  });
  return (parseInt(listing) || 0) * 1024;
}
