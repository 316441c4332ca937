import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { inheritable } from "../child-env.ts";
import { identify, isAlive, killAll, type ProcessId } from "../pids.ts";
import { lastLines } from "../progress.ts";
import { readJson, writePrivate } from "./files.ts";
import type { Layout } from "./layout.ts";
import type { Plan } from "./plan.ts";
import type { ProcessSpec } from "./process-spec.ts";

const READY_TIMEOUT_MS = 120_000;
const PROBE_TIMEOUT_MS = 5000;
const PROBE_EVERY_MS = 50;
const LOG_LINES_SHOWN = 15;

export class ProcessError extends Error {
  override readonly name = "ProcessError";

  constructor(layout: Layout, name: string, what: string) {
    const log = layout.log(name);
    const tail = lastLines(readFileSync(log, "utf8"), LOG_LINES_SHOWN).replace(/^/gm, "  ");
    super(`${titleOf(name)} ${what}. The end of ${log}:\n${tail}`);
  }
}

export function titleOf(name: string): string {
  if (name === "argo-cd") return "argo-cd (stand-in)";
  return name === "node" ? "node (simulated)" : name;
}

export function runningAs(layout: Layout, name: string): ProcessId | undefined {
  const id = readJson<ProcessId>(layout.pid(name));
  return id !== undefined && isAlive(id) ? id : undefined;
}

export function stop(layout: Layout, names: readonly string[]): void {
  killAll(names.flatMap((name) => runningAs(layout, name) ?? []));
}

/** Starts a process that outlives this one, and returns when it is ready. */
export async function launch(
  layout: Layout,
  plan: Plan,
  spec: ProcessSpec,
  signal: AbortSignal,
): Promise<void> {
  signal.throwIfAborted();
  const ending = spawnRecorded(layout, spec);
  const giveUpAt = performance.now() + READY_TIMEOUT_MS;
  const ca = readFileSync(layout.certificate);

  for (const url of spec.readyUrls) {
    while (!(await answersOk(url, ca, plan.adminToken, signal))) {
      const how = ending();
      if (how !== undefined && spec.restarts)
        return launch(layout, plan, { ...spec, restarts: spec.restarts - 1 }, signal);
      if (how !== undefined) throw new ProcessError(layout, spec.name, how);
      if (performance.now() > giveUpAt)
        throw new ProcessError(layout, spec.name, `was not ready after ${READY_TIMEOUT_MS / 1000} s`);
      await sleep(PROBE_EVERY_MS, undefined, { signal });
    }
  }
}

/**
 * Synchronous, so that no signal is handled between starting a process and recording it.
 * The returned function says how the process ended, once it has.
 */
function spawnRecorded(layout: Layout, { name, command, env }: ProcessSpec): () => string | undefined {
  const [program, ...args] = command;
  const log = openSync(layout.log(name), "a");
  const child = spawn(program, args, {
    cwd: layout.dir,
    env: { ...inheritable(process.env), ...env },
    stdio: ["ignore", log, log],
    detached: true,
  });
  closeSync(log);
  child.unref();

  let ending: string | undefined;
  child.on("error", (error) => (ending = `could not be started: ${error.message}`));
  child.on("exit", (code, signal) => (ending = `ended with ${signal ?? `status ${code}`}`));

  const id = child.pid === undefined ? undefined : identify(child.pid);
  try {
    if (id !== undefined) writePrivate(layout.pid(name), id);
  } catch (error) {
    // A process that is not recorded could never be stopped.
    child.kill("SIGKILL");
    throw error;
  }
  return () => ending;
}

function answersOk(url: string, ca: Buffer, token: string, signal: AbortSignal): Promise<boolean> {
  const options = { agent: false, timeout: PROBE_TIMEOUT_MS, signal };
  return new Promise((resolve) => {
    // The token is sent only to a server that has the sandbox's certificate.
    const request = url.startsWith("https:")
      ? https.get(url, { ...options, ca, headers: { Authorization: `Bearer ${token}` } })
      : http.get(url, options);
    request
      .on("response", (response) => resolve(response.resume().statusCode === 200))
      .on("timeout", () => request.destroy())
      .on("error", () => resolve(false));
  });
}
