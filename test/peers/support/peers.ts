import assert from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describeWithSandbox } from "../../support/index.ts";

/** The variables that name the other projects' programs, and checkouts of their sources. */
type Variable =
  | "PEER_ARGO_ROLLOUTS"
  | "PEER_ARGO_ROLLOUTS_E2E"
  | "PEER_ARGO_ROLLOUTS_SOURCE"
  | "PEER_ARGO_CD"
  | "PEER_ARGO_CD_SOURCE"
  | "PEER_KARGO"
  | "PEER_KARGO_SOURCE";

export function peerPath(variable: Variable, ...parts: string[]) {
  return join(process.env[variable] ?? "", ...parts);
}

/** `describe` for tests that need these variables. Without one they are skipped, which in CI is a failure. */
export function describeWithPeers(name: string, variables: Variable[], body: () => void) {
  assert(process.env.TEST_PRIVATE_NETWORK, "Run these tests with `npm run test:peers`.");
  const missing = variables.filter((variable) => !process.env[variable]);
  const reason = missing.length > 0 ? `${missing.join(" and ")} must be set` : undefined;
  assert(!(reason && process.env.CI), reason);
  describeWithSandbox(name, body, reason);
}

/** A new folder, which is removed after the tests. */
export function scratchFolder(name: string) {
  return mkdtempSync(join(process.env.TEST_SCRATCH!, `${name}-`));
}

/** Starts a program that runs until it is stopped. `TEST_KEEP=1` keeps its log. */
export function startPeer(program: string, args: string[], env: NodeJS.ProcessEnv = {}) {
  const file = join(scratchFolder(basename(program)), "log");
  const output = openSync(file, "a");
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["ignore", output, output] });
  closeSync(output);
  const closed = once(child, "close");
  return {
    log: () => readFileSync(file, "utf8"),
    isRunning: () => child.exitCode === null && child.signalCode === null,
    async stop() {
      child.kill("SIGKILL");
      await closed;
    },
  };
}

export type Peer = ReturnType<typeof startPeer>;
