import { messageOf, sleep } from "@slipway/async";
import type { CloneCache } from "../../clients/git/clone-cache.ts";
import { diskUsage, spaceAt } from "../../model/disk-usage.ts";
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
  readonly #cache: CloneCache | undefined;

  constructor(maxMiB: number, usagesIn: (project: string) => readonly Usage[], cache?: CloneCache) {
    this.#cache = cache;
    this.#maxBytes = maxMiB * MIB;
    this.#usagesIn = usagesIn;
  }

  /** The function returned throws a `TerminalError` once the files in `dir` have taken their Project past its limit. */
  meter(dir: string, project: string, usage: Usage, signal: AbortSignal): () => Promise<void> {
    let { free } = spaceAt(dir);
    return async () => {
      const space = spaceAt(dir);
      const limit = Math.min(this.#maxBytes, space.total / 2);
      usage.unexplained += Math.max(free - space.free, 0);
      free = space.free;
      if (usage.unexplained <= limit * RESOLUTION) return;

      usage.unexplained = 0;
      usage.bytes = await sizeOf(dir, signal);
      const used = this.#usagesIn(project).reduce((sum, { bytes }) => sum + bytes, 0);
      await this.#cache?.makeRoom(project, limit - used, space);
      if (used <= limit) return;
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

function sizeOf(dir: string, signal: AbortSignal): Promise<number> {
  return diskUsage([dir], signal).catch((error: unknown) => {
    throw new TerminalError(`cannot measure the working directory: ${messageOf(error)}`, { cause: error });
  });
}
