import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { childSignal, sleep } from "@slipway/async";
import { ProgramError, run } from "@slipway/programs";
import { TerminalError } from "../../model/terminal-error.ts";
import type { Address } from "./address.ts";

interface Limited {
  readonly gitDir: string;
  readonly workTree?: string | undefined;
  readonly maxMiB: number;
  readonly remote: { readonly address: Address };
  readonly signal: AbortSignal;
}

const CHECK_EVERY_MS = 100;
/** However many files there are, measuring them takes at most a third of the time. */
const CHECK_DELAY_FACTOR = 2;
/** These are measured when they end too, so that the limit does not depend on how fast they were. */
const FILLING_COMMANDS = ["fetch", "reset", "read-tree"];

/**
 * Stops a git command once the repository and its work tree pass their limit. A server does not say beforehand how much
 * it will send, and a small pack can hold huge files, so it is the disk that is measured.
 */
export async function withinSizeLimit<T>(
  command: string,
  options: Limited,
  use: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { signal, abort } = childSignal(options.signal);

  async function keepChecking(): Promise<void> {
    await sleep(CHECK_EVERY_MS, signal);
    while (!signal.aborted) {
      const startedAt = performance.now();
      await checkSize(options, signal);
      await sleep(Math.max(CHECK_EVERY_MS, (performance.now() - startedAt) * CHECK_DELAY_FACTOR), signal);
    }
  }

  keepChecking().catch(abort);
  const result = await use(signal).finally(abort);
  if (FILLING_COMMANDS.includes(command)) await checkSize(options, options.signal);
  return result;
}

async function checkSize({ gitDir, workTree, maxMiB, remote }: Limited, signal: AbortSignal): Promise<void> {
  // A linked work tree keeps its objects in the clone that it came from.
  const cloneDir = await readFile(join(gitDir, "commondir"), "utf8").catch(() => undefined);
  const dirs = [gitDir, cloneDir?.trim(), workTree].filter((dir) => dir !== undefined);
  const listing = await run("du", ["-skc", "--", ...dirs], { signal }).catch((error: unknown) => {
    // Git renames and removes files while they are being counted.
    if (error instanceof ProgramError) return error.stdout;
    throw error;
  });
  const kibibytes = Number(/(\d+)\s+total\n$/.exec(listing)?.[1]);
  if (kibibytes > maxMiB * 1024)
    throw new TerminalError(
      `the repository ${remote.address.url} is larger than the limit of ${maxMiB} MiB on disk (--max-repository-mib)`,
    );
}
