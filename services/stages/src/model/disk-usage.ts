import { type Dirent, lstatSync, opendirSync, statfsSync } from "node:fs";
import { ProgramError, run } from "@slipway/programs";

/** Counting this many takes the main thread about as long as starting `du` does. */
const MAX_ENTRIES_IN_PROCESS = 300;
const BLOCK_BYTES = 512;
const UNLIMITED = { free: 0, total: Infinity };

/** The bytes of disk that these directories take. Files that are renamed or removed meanwhile may be missed. */
export async function diskUsage(dirs: readonly string[], signal: AbortSignal | undefined): Promise<number> {
  return usageIfSmall(dirs) ?? (await usageByDu(dirs, signal));
}

function usageIfSmall(dirs: readonly string[]): number | undefined {
  const paths = [...dirs];
  let bytes = 0;
  try {
    for (const path of paths) {
      const stats = lstatSync(path);
      bytes += stats.blocks * BLOCK_BYTES;
      // `du` counts a file once, however many names it has.
      if (stats.isFile() && stats.nlink > 1) return undefined;
      if (!stats.isDirectory()) continue;
      // Read in parts, since one directory can hold millions of names.
      const dir = opendirSync(path);
      try {
        for (let entry: Dirent | null; (entry = dir.readSync());)
          if (paths.push(`${path}/${entry.name}`) > MAX_ENTRIES_IN_PROCESS) return undefined;
      } finally {
        dir.closeSync();
      }
    }
    return bytes;
  } catch {
    // `du` copes with a file that has just gone, a name that is not UTF-8, and a path of any length.
    return undefined;
  }
}

async function usageByDu(dirs: readonly string[], signal: AbortSignal | undefined): Promise<number> {
  const listing = await run("du", ["-skc", "--", ...dirs], { signal }).catch((error: unknown) => {
    if (error instanceof ProgramError) return error.stdout;
    throw error;
  });
  return Number(/(\d+)\s+total\n$/.exec(listing)?.[1] ?? 0) * 1024;
}

export interface Space {
  readonly free: number;
  readonly total: number;
}

/** Of the file system that holds `dir`. One that cannot be asked has no limit. */
export function spaceAt(dir: string): Space {
  try {
    const { blocks, bfree, bsize } = statfsSync(dir);
    return blocks > 0 ? { free: bfree * bsize, total: blocks * bsize } : UNLIMITED;
  } catch {
    return UNLIMITED;
  }
}
