import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const pending = new Set<() => void>();

/**
 * Runs `cleanUp` if this process ends, by a signal, a closed output, a crash or `process.exit`, before the
 * returned function is called. The latest runs first.
 *
 * Cleaning up is synchronous by design: a second Ctrl-C cannot cut it short, and no task that was under
 * way can start another process meanwhile.
 */
export function onExit(cleanUp: () => void): () => void {
  if (pending.size === 0) listen("on");
  pending.add(cleanUp);
  return () => {
    if (pending.delete(cleanUp) && pending.size === 0) listen("off");
  };
}

function listen(method: "on" | "off"): void {
  process[method]("exit", runPending);
  for (const signal of SIGNALS) process[method](signal, exitOnSignal);
  const outputs: NodeJS.EventEmitter[] = [process.stdout, process.stderr];
  for (const output of outputs) output[method]("error", exitOnClosedOutput);
}

function runPending(): void {
  for (const cleanUp of [...pending].toReversed()) {
    try {
      cleanUp();
    } catch (error) {
      process.stderr.write(`warning: could not clean up: ${String(error)}\n`);
    }
  }
}

function exitOnSignal(signal: NodeJS.Signals): void {
  process.exit(128 + constants.signals[signal]);
}

function exitOnClosedOutput(): void {
  exitOnSignal("SIGPIPE");
}
