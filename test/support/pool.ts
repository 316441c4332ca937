// Sandboxes that test files take turns with, for tests that kill or restart processes.
import { existsSync, mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll } from "@jest/globals";
import { SERVICE_NAMES } from "@slipway/resources";
import { readSandbox } from "@slipway/sandbox";
import { layoutOf } from "../../packages/sandbox/src/cluster/layout.ts";
import { stop } from "../../packages/sandbox/src/cluster/supervise.ts";
import { restartWith } from "./service-processes.ts";
import { SHORT_TIMERS, TestSandbox } from "./sandbox.ts";

/** In the order in which they start. */
const INFRASTRUCTURE = ["etcd", "kube-apiserver", "kube-controller-manager", "prometheus", "node", "nats"];

/**
 * A sandbox that the enclosing `describe` has to itself, with only these services running, on short timers. NATS and
 * the services are new processes. The API server may hold other files' objects, so work in a new namespace.
 */
export function pooledSandbox(...services: string[]): TestSandbox {
  const sandbox = new TestSandbox(claimDir(), SHORT_TIMERS);
  const layout = layoutOf(sandbox.dir);

  beforeAll(async () => {
    if (!existsSync(layout.env)) {
      await sandbox.command("up");
      return stop(
        layout,
        SERVICE_NAMES.filter((name) => !services.includes(name)),
      );
    }
    signalAll(sandbox, "SIGCONT");
    for (const name of INFRASTRUCTURE) if (!sandbox.process(name).pid) await restartWith(sandbox, name, {});
    await Promise.all(services.map((name) => restartWith(sandbox, name, {})));
  });

  afterAll(() => {
    stop(layout, [...SERVICE_NAMES, "nats"]);
    // An idle control plane takes a tenth of a core.
    signalAll(sandbox, "SIGSTOP");
    rmdirSync(`${sandbox.dir}.lock`);
  });
  return sandbox;
}

/** The pool grows when all its sandboxes are in use. Making a directory is atomic, also among workers. */
function claimDir(): string {
  for (let number = 1; ; number++) {
    const dir = join(process.env.TEST_SCRATCH!, `pool-${number}`);
    try {
      mkdirSync(`${dir}.lock`);
      return dir;
    } catch (error) {
      if (error.code !== "EEXIST") throw error;
    }
  }
}

function signalAll({ dir }: TestSandbox, signal: NodeJS.Signals) {
  for (const { pid } of Object.values(readSandbox(dir).processes)) if (pid) process.kill(pid, signal);
}
