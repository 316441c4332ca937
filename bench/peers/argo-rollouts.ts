import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type BenchSandbox, until } from "../sandbox.ts";
import { type Usage, usageOf } from "../usage.ts";

/** Its rate limit is lifted. It takes no Lease, so Slipway does not stand back for it afterwards. */
const FLAGS = ["--qps=5000", "--burst=10000", "--leader-elect=false"];

/** Does the work with Argo Rollouts' controller in place of these services, on the same objects. */
export function withArgoRollouts<T>(
  program: string,
  { sandbox, services }: { readonly sandbox: BenchSandbox; readonly services: readonly string[] },
  work: (usage: Usage) => Promise<T>,
): Promise<T> {
  return sandbox.without(services, async () => {
    const file = join(sandbox.dir, "argo-rollouts.log");
    const output = openSync(file, "w");
    const env = { KUBECONFIG: sandbox.read().env.KUBECONFIG, HOME: sandbox.dir };
    // Linux shares the CPU between sessions, and each of the sandbox's processes has its own.
    const child = spawn(program, FLAGS, { env, stdio: ["ignore", output, output], detached: true });
    closeSync(output);
    const ended = once(child, "close");
    const log = (): string => readFileSync(file, "utf8");

    async function run(): Promise<T> {
      await until("Argo Rollouts has started", () => log().includes("Started rollout workers"));
      const usage = usageOf(child.pid ?? 0);
      await idle(usage);
      await sandbox.quiet();
      return work(usage);
    }
    async function crash(): Promise<never> {
      await ended;
      throw new Error(`Argo Rollouts' controller ended: ${log().slice(-2000)}`);
    }
    try {
      return await Promise.race([crash(), run()]);
    } finally {
      child.kill("SIGKILL");
      await ended;
    }
  });
}

/** It looks at every Rollout when it starts, which no round should pay for. */
async function idle(usage: Usage): Promise<void> {
  let last = { at: performance.now(), cpu: usage.cpuSeconds() };
  await until("Argo Rollouts is idle", () => {
    const [before, at] = [last, performance.now()];
    if (at - before.at < 1000) return false;
    last = { at, cpu: usage.cpuSeconds() };
    return last.cpu - before.cpu < 0.1;
  });
}
