import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { readSandbox } from "@slipway/sandbox";
import { sandboxesIn, stopSandboxesIn } from "./global-teardown.js";
import { firstMissingLine, type Step, stepsOf } from "./guide-steps.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BLOCK_TIMEOUT_MS = 240_000;

/** A timeout for a test that follows a guide. */
export const GUIDE_TIMEOUT_MS = 900_000;

/**
 * Does what a reader of this page would do (see `stepsOf`), in one bash session that starts in the repository's root.
 * Throws at the first command that fails, or that does not print what the page says. With `TEST_KEEP=1`, what each
 * block printed stays in the scratch folder, as `LINE.out`.
 */
export async function followGuide(page: string): Promise<void> {
  const steps = stepsOf(readFileSync(resolve(ROOT, page), "utf8"));
  if (steps.length === 0) throw new Error(`${page} has nothing to run`);

  const dir = mkdtempSync(join(process.env.TEST_SCRATCH!, "guide-"));
  const shell = startShell(dir);
  try {
    for (const step of steps) {
      const { output, failure } = await shell.run(scriptOf(step), step.line);
      const problem = failure ?? mismatch(step, output);
      if (problem)
        throw new Error(`${page}:${problem}\n\nThe block:\n${step.text}\n\nIt printed:\n${output}`);
    }
    if (sandboxesIn(dir).some(isRunning)) throw new Error(`${page} leaves its sandbox running`);
  } finally {
    await shell.close();
    stopSandboxesIn(dir);
  }
}

function scriptOf(step: Step): string {
  return step.kind === "run" ? step.text : `cat >'${step.file}' <<'END_OF_FILE'\n${step.text}\nEND_OF_FILE`;
}

function mismatch(step: Step, output: string): string | undefined {
  if (step.kind !== "run" || step.expected === undefined) return undefined;
  const missing = firstMissingLine(step.expected, output);
  return missing && `${step.line}: the output lacks the line "${missing}"`;
}

function isRunning(sandbox: string): boolean {
  return Object.values(readSandbox(sandbox).processes).some(({ pid }) => pid !== undefined);
}

function startShell(dir: string) {
  const bash = spawn("bash", {
    cwd: ROOT,
    env: readerEnv(dir),
    detached: true,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(bash, "exit");
  const replies = createInterface(bash.stdout)[Symbol.asyncIterator]();
  const failedAt = join(dir, "failed-at");
  bash.stdin.on("error", () => {});
  bash.stdin.write(`set -eE -o pipefail; trap 'echo "$LINENO: $BASH_COMMAND" >"${failedAt}"' ERR\n`);

  /** Also ends what the guide started in the background. */
  const kill = () => {
    try {
      process.kill(-bash.pid!, "SIGKILL");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
    }
  };

  return {
    async run(script: string, line: number): Promise<{ output: string; failure?: string }> {
      const [file, log] = [join(dir, `${line}.sh`), join(dir, `${line}.out`)];
      // The blank lines make bash's line numbers those of the page.
      writeFileSync(file, `${"\n".repeat(line - 1)}${script}\n`);
      writeFileSync(failedAt, `${line}: the block`);
      bash.stdin.write(`. "${file}" </dev/null >"${log}" 2>&1; echo done\n`);

      const timer = setTimeout(kill, BLOCK_TIMEOUT_MS);
      const ended = await Promise.race([replies.next().then(({ done }) => done), exited.then(() => true)]);
      clearTimeout(timer);
      const output = existsSync(log) ? readFileSync(log, "utf8") : "";
      if (!ended) return { output };

      const [code] = await exited;
      const how = code === null ? `took over ${BLOCK_TIMEOUT_MS / 1000} s` : `exited with ${code}`;
      return { output, failure: `${readFileSync(failedAt, "utf8").trim()} ${how}` };
    },

    async close() {
      kill();
      await exited;
    },
  };
}

/** Without the tests' settings, and with no way to the developer's own cluster. NODE_OPTIONS keeps the network guard. */
function readerEnv(dir: string): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(SLIPWAY_|FORCE_COLOR$)/.test(name));
  return {
    ...Object.fromEntries(inherited),
    TMPDIR: dir,
    KUBECONFIG: join(dir, "no-kubeconfig"),
    npm_config_update_notifier: "false",
  };
}
