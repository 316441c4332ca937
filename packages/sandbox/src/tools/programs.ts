import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { inheritable } from "../child-env.ts";
import { onExit } from "../on-exit.ts";
import { killGroup } from "../pids.ts";
import { lastLines } from "../progress.ts";
import type { Tool } from "./catalog.ts";

export interface RunOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly timeoutMs?: number;
}

/** Every file of that name on PATH, in order. */
export function onPath(name: string): string[] {
  const folders = (process.env["PATH"] ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return [...new Set(folders)].map((folder) => join(folder, name)).filter((file) => existsSync(file));
}

/** Finds a program in an unpacked package, where documentation folders often share its name. */
export function programIn(dir: string, name: string): string {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name === name)
    .map((entry) => join(entry.parentPath, entry.name));
  const program = files.find((file) => /\/s?bin\/[^/]+$/.test(file)) ?? files[0];
  if (program === undefined) throw new Error(`the package holds no ${name}`);
  return program;
}

/** Runs a program to its end, and returns its output. It and its children are killed if this process exits. */
export async function run(
  program: string,
  args: readonly string[],
  { cwd, env, timeoutMs = 15 * 60_000 }: RunOptions = {},
): Promise<string> {
  let pid: number | undefined;
  const stop = (): void => (pid === undefined ? undefined : killGroup(pid));
  const release = onExit(stop);
  const timer = setTimeout(stop, timeoutMs);
  try {
    const child = spawn(program, args, {
      cwd,
      env: { ...inheritable(process.env), ...env },
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
    });
    pid = child.pid;
    let output = "";
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text: string) => (output += text));

    await once(child, "close");
    if (child.exitCode === 0) return output;
    const ending = child.signalCode ?? `status ${child.exitCode}`;
    throw new Error(`${basename(program)} ended with ${ending}: ${lastLines(output, 3)}`);
  } finally {
    clearTimeout(timer);
    release();
  }
}

/** Throws unless the file runs here and is recent enough. */
export async function checkProgram(tool: Tool, file: string): Promise<void> {
  const output = await run(file, tool.versionArgs, { timeoutMs: 60_000 });
  const version = tooOldVersion(output, tool.oldestVersion);
  if (version !== undefined) throw new Error(`it is version ${version}; ${tool.oldestVersion} is needed`);
}

/** Some builds, conda-forge's Prometheus among them, print no version. They are accepted. */
export function tooOldVersion(output: string, oldest: string): string | undefined {
  const version = /(?<!go|[\d.])\d+\.\d+\.\d+/.exec(output)?.[0];
  return version !== undefined && version.localeCompare(oldest, "en", { numeric: true }) < 0
    ? version
    : undefined;
}
