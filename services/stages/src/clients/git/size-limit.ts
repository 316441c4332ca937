import { childSignal, sleep } from "@slipway/async";
import { diskUsage, spaceAt } from "../../model/disk-usage.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import type { Address } from "./address.ts";

interface Limited {
  readonly gitDir: string;
  readonly cloneDir?: string | undefined;
  readonly workTree?: string | undefined;
  readonly maxMiB: number;
  readonly isMeasuredNext?: boolean | undefined;
  readonly remote: { readonly address: Address };
  readonly signal: AbortSignal;
}

const MIB = 2 ** 20;
const CHECK_EVERY_MS = 100;
/** Files are counted when the disk has lost this share of the limit, and in any case at this interval. */
const COUNT = { shareLost: 1 / 256, everyMs: 1000 };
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
    let counted = { at: performance.now(), free: spaceAt(options.gitDir).free };
    await sleep(CHECK_EVERY_MS, signal);
    while (!signal.aborted) {
      const [startedAt, { free }] = [performance.now(), spaceAt(options.gitDir)];
      const hasShrunk = counted.free - free > options.maxMiB * MIB * COUNT.shareLost;
      if (hasShrunk || startedAt - counted.at >= COUNT.everyMs) {
        counted = { at: startedAt, free };
        await checkSize(options, signal);
      }
      await sleep(Math.max(CHECK_EVERY_MS, (performance.now() - startedAt) * CHECK_DELAY_FACTOR), signal);
    }
  }

  keepChecking().catch(abort);
  const result = await use(signal).finally(abort);
  if (FILLING_COMMANDS.includes(command) && !options.isMeasuredNext) await checkSize(options, options.signal);
  return result;
}

async function checkSize(options: Limited, signal: AbortSignal): Promise<void> {
  const { gitDir, cloneDir, workTree, maxMiB, remote } = options;
  const dirs = [gitDir, cloneDir, workTree].filter((dir) => dir !== undefined);
  if ((await diskUsage(dirs, signal)) > maxMiB * MIB)
    throw new TerminalError(
      `the repository ${remote.address.url} is larger than the limit of ${maxMiB} MiB on disk (--max-repository-mib)`,
    );
}
