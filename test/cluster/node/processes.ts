import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { launch, succeeded } from "../../support/process.ts";
import { eventually } from "../../support/wait.ts";

export type Processes = ReturnType<typeof processesIn>;

/** Servers that keep their files and logs in `dir`. A name is looked up in `tools`, and then on PATH. */
export function processesIn(dir: string, tools: Record<string, string>, env: NodeJS.ProcessEnv) {
  const running = new Set<ChildProcess>();
  const ended: string[] = [];

  const run = (name: string, ...args: string[]) =>
    succeeded(launch(tools[name] ?? name, args, { env }).finished);

  function file(name: string, content: string | object) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), typeof content === "string" ? content : JSON.stringify(content));
    return join(dir, name);
  }

  function start(name: string, flags: Record<string, string | number | boolean>, words: string[] = []) {
    const log = file(`logs/${name}.log`, "");
    const output = openSync(log, "a");
    const args = [...words, ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)];
    const child = spawn(tools[name] ?? name, args, { env, stdio: ["ignore", output, output] });
    running.add(child);
    child.on("exit", () => {
      running.delete(child);
      ended.push(`${name} ended:\n${readFileSync(log, "utf8").slice(-1500)}`);
    });
    child.unref();
  }

  async function until(check: () => Promise<unknown>) {
    await eventually(() => (ended.length > 0 ? undefined : check()), 120_000);
    if (ended.length > 0) throw new Error(ended.join("\n"));
  }

  async function killAll() {
    const exits = [...running].map((child) => once(child, "exit"));
    for (const child of running) child.kill("SIGKILL");
    await Promise.all(exits);
  }

  return { dir, run, file, start, until, killAll };
}
