import { spawn } from "node:child_process";
import type { Readable } from "node:stream";

export interface RunOptions {
  readonly cwd?: string;
  /** Added to PATH and the proxy and CA settings. Nothing else of this process's environment is passed on. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly input?: string | Buffer;
  /** Kills the program and its children. */
  readonly signal?: AbortSignal | undefined;
  /** Of each output stream. 64 MiB by default. */
  readonly maxBytes?: number;
}

/** A program exited with an error, or was killed. The message leaves out its arguments. */
export class ProgramError extends Error {
  override readonly name = "ProgramError";
  readonly program: string;
  /** Undefined when a signal ended it. */
  readonly exitCode: number | undefined;
  readonly stdout: string;
  readonly stderr: string;

  constructor(program: string, exitCode: number | undefined, stdout: string, stderr: string) {
    super(
      `${program} failed: ${(stderr.trim() || stdout.trim()).slice(-MAX_QUOTED) || `exit code ${exitCode}`}`,
    );
    this.program = program;
    this.exitCode = exitCode;
    this.stdout = stdout;
    this.stderr = stderr;
  }
}

const MAX_QUOTED = 1000;
const INHERITED = /^(PATH|TMPDIR|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY)$/i;

/** Resolves with the program's standard output once it has ended with code 0. */
export async function run(
  program: string,
  args: readonly string[],
  options: RunOptions = {},
): Promise<string> {
  const { cwd, env, input, signal, maxBytes = 64 << 20 } = options;
  signal?.throwIfAborted();
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  const child = spawn(program, args, {
    cwd,
    env: { ...Object.fromEntries(inherited), LC_ALL: "C", ...env },
    // Its own process group, so that its children can be killed with it.
    detached: true,
    stdio: [input?.length ? "pipe" : "ignore", "pipe", "pipe"],
  });
  const kill = (): void => killGroup(child.pid);
  signal?.addEventListener("abort", kill);
  // A program may end without reading its input.
  child.stdin?.on("error", () => {}).end(input);

  try {
    const [exitCode, stdout, stderr] = await Promise.all([
      new Promise<number | null>((resolve, reject) => child.on("close", resolve).on("error", reject)),
      collect(child.stdout, maxBytes, program),
      collect(child.stderr, maxBytes, program),
    ]);
    signal?.throwIfAborted();
    if (exitCode !== 0) throw new ProgramError(program, exitCode ?? undefined, stdout, stderr);
    return stdout;
  } catch (cause) {
    if (child.exitCode === null && child.signalCode === null) kill();
    if ((cause as NodeJS.ErrnoException).code !== "ENOENT") throw cause;
    throw new Error(`cannot run ${program}: it is not on PATH, or its working directory is gone`, { cause });
  } finally {
    signal?.removeEventListener("abort", kill);
  }
}

/** There is no stream if the program could not be started. */
function collect(stream: Readable | null, maxBytes: number, program: string): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  return new Promise((resolve, reject) => {
    stream
      ?.on("data", (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes <= maxBytes) chunks.push(chunk);
        else stream.destroy(new Error(`${program} wrote more than ${maxBytes} bytes`));
      })
      .on("error", reject)
      .on("close", () => resolve(Buffer.concat(chunks).toString()));
  });
}

function killGroup(pid: number | undefined): void {
  try {
    if (pid !== undefined) process.kill(-pid, "SIGKILL");
  } catch {
    // The process group has already exited.
  }
}
