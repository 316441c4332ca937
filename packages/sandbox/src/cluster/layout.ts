import { join, resolve } from "node:path";

/** Where a sandbox keeps each of its files. */
export interface Layout {
  readonly dir: string;
  readonly env: string;
  readonly logs: string;
  readonly auditLog: string;
  /** Marks the directory as a sandbox's, so that `up` may replace the sandbox's files in it. */
  readonly marker: string;
  /** Identifies the `up` process that holds the lock. */
  readonly lock: string;
  /** The folders that belong to one run, which the next `up` removes whole. */
  readonly folders: readonly string[];
  readonly plan: string;
  readonly bin: string;
  readonly certificate: string;
  readonly tlsKey: string;
  readonly signingKey: string;
  readonly log: (process: string) => string;
  readonly pid: (process: string) => string;
  readonly data: (process: string) => string;
  readonly config: (file: string) => string;
  readonly kubeconfig: (user: string) => string;
  readonly serviceToken: (service: string) => string;
}

export function layoutOf(directory: string): Layout {
  const dir = resolve(directory);
  const logs = join(dir, "logs");
  const state = join(dir, "state");
  return {
    dir,
    env: join(dir, "env"),
    logs,
    auditLog: join(logs, "audit.log"),
    marker: join(dir, ".slipway-sandbox"),
    lock: join(dir, ".slipway-sandbox.lock"),
    folders: ["bin", "config", "data", "keys", "pids"].map((name) => join(state, name)),
    plan: join(state, "plan.json"),
    bin: join(state, "bin"),
    certificate: join(state, "keys/tls.crt"),
    tlsKey: join(state, "keys/tls.key"),
    signingKey: join(state, "keys/service-accounts.key"),
    log: (process) => join(logs, `${process}.log`),
    pid: (process) => join(state, "pids", `${process}.json`),
    data: (process) => join(state, "data", process),
    config: (file) => join(state, "config", file),
    kubeconfig: (user) => join(state, "keys", `${user}.kubeconfig`),
    serviceToken: (service) => join(state, "keys", `${service}.token`),
  };
}
