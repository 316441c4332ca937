import {
  accessSync,
  chmodSync,
  constants,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { onExit } from "../on-exit.ts";
import type { Tool } from "./catalog.ts";
import { checkProgram } from "./programs.ts";

const SCRATCH_PREFIX = "installing-";
const ABANDONED_AFTER_MS = 24 * 3600_000;

export function defaultCacheDir(): string {
  const configured = process.env["XDG_CACHE_HOME"] ?? "";
  return join(isAbsolute(configured) ? configured : join(homedir(), ".cache"), "slipway");
}

export function cachedProgram(cacheDir: string, { name }: Tool): string {
  return join(cacheDir, "bin", name);
}

/** Runs the work in a temporary directory on the cache's file system, so that a rename out of it is atomic. */
export async function withScratch<T>(cacheDir: string, work: (scratch: string) => Promise<T>): Promise<T> {
  try {
    mkdirSync(join(cacheDir, "bin"), { recursive: true });
    accessSync(cacheDir, constants.W_OK);
  } catch (cause) {
    throw new Error(`cannot write to ${cacheDir}; set XDG_CACHE_HOME to a directory of yours`, { cause });
  }
  removeAbandonedScratch(cacheDir);

  let scratch: string | undefined;
  const release = onExit(() => remove(scratch));
  try {
    scratch = mkdtempSync(join(cacheDir, SCRATCH_PREFIX));
    return await work(scratch);
  } finally {
    remove(scratch);
    release();
  }
}

/**
 * A program appears in the cache by one rename, after a test run. So an interrupted
 * installation leaves nothing half made, and two at once need no lock.
 */
export async function store(cacheDir: string, tool: Tool, program: string, scratch: string): Promise<string> {
  const candidate = join(scratch, tool.name);
  copyFileSync(program, candidate);
  chmodSync(candidate, 0o755);
  await checkProgram(tool, candidate);
  const stored = cachedProgram(cacheDir, tool);
  renameSync(candidate, stored);
  return stored;
}

/** Temporary directories are left behind only by SIGKILL or a power cut. */
function removeAbandonedScratch(cacheDir: string): void {
  for (const name of readdirSync(cacheDir).filter((name) => name.startsWith(SCRATCH_PREFIX))) {
    const stats = statSync(join(cacheDir, name), { throwIfNoEntry: false });
    if (stats && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) remove(join(cacheDir, name));
  }
}

function remove(dir: string | undefined): void {
  if (dir !== undefined) rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
}
