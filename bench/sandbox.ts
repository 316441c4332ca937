import { execFile } from "node:child_process";
import { createReadStream, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { KubeClient } from "@slipway/kube";
import { readSandbox, type Sandbox } from "@slipway/sandbox";
import { type Usage, usageOf, withChildren } from "./usage.ts";

export interface Options {
  /** A folder of CRDs to use in place of Slipway's. */
  readonly crds?: string | undefined;
  /** The user starts the controller that is to be measured. */
  readonly external?: boolean | undefined;
  /** The path of another project's controller, whose rounds alternate with Slipway's. */
  readonly peer?: string | undefined;
  /** A checkout of that project, for a peer that needs its chart. */
  readonly peerSource?: string | undefined;
  /** The loads that `neighbours` is to make, separated by commas. */
  readonly only?: string | undefined;
}

export type Figures = Record<string, number>;

export interface Writes {
  readonly writes: number;
  readonly events: number;
}

interface AuditEntry {
  readonly user: { readonly username: string };
  readonly userAgent?: string;
  readonly objectRef?: { readonly resource: string };
}

export const CLI = join(dirname(process.env["npm_package_json"] ?? "."), "dist/slipway.js");
const AGENT = "slipway-bench";
const UNCOUNTED = ["leases", "tokenreviews", "subjectaccessreviews"];

export class BenchSandbox {
  readonly dir = mkdtempSync(join(tmpdir(), "slipway-bench-"));
  #client: KubeClient | undefined;

  read(): Sandbox {
    return readSandbox(this.dir);
  }

  get client(): KubeClient {
    return (this.#client ??= KubeClient.fromKubeconfig(this.read().env.KUBECONFIG, { userAgent: AGENT }));
  }

  async command(...args: string[]): Promise<void> {
    await promisify(execFile)(process.execPath, [CLI, "sandbox", ...args, `--dir=${this.dir}`]);
  }

  async start(...names: string[]): Promise<void> {
    for (const name of names) await this.command("start", name);
  }

  async kill(...names: string[]): Promise<void> {
    for (const name of names) await this.command("kill", name);
  }

  /**
   * Does the work with these services frozen, so that they keep the code that they have compiled. The gateway is
   * killed instead, or the API server would go on feeding its watches.
   */
  async without<T>(services: readonly string[], work: () => Promise<T>): Promise<T> {
    const killed = services.filter((name) => name === "gateway");
    await this.kill(...killed);
    const pids = services.flatMap((name) => this.read().processes[name]?.pid ?? []);
    for (const pid of pids) process.kill(pid, "SIGSTOP");
    try {
      return await work();
    } finally {
      for (const pid of pids) process.kill(pid, "SIGCONT");
      await this.start(...killed);
      await this.caughtUp(services);
    }
  }

  /** Waits until these services have all their keys, fresh caches and nothing to do. */
  async caughtUp(services: readonly string[]): Promise<void> {
    const idle = { slipway_share: 1, slipway_cache_fresh: 1, slipway_queue_depth: 0 };
    for (const service of services) await this.untilMetrics(service, idle);
  }

  /** Waits until every series of these metrics has the value given. */
  async untilMetrics(service: string, wanted: Figures): Promise<void> {
    await until(`${service} shows ${JSON.stringify(wanted)}`, async () => {
      const startedAt = performance.now();
      const metrics = await this.metrics(service);
      if (Object.entries(wanted).every(([name, value]) => metrics(name).every((each) => each === value)))
        return true;
      // With thousands of Rollouts a scrape is work, which must not crowd out what is waited for.
      await sleep(Math.max(250, 2 * (performance.now() - startedAt)));
      return false;
    });
  }

  /** With the workers that they have now. */
  usageOf(...names: readonly string[]): Usage {
    return usageOf(...names.flatMap((name) => withChildren(this.pidOf(name))));
  }

  pidOf(name: string): number {
    const { pid } = this.read().processes[name] ?? {};
    if (pid === undefined) throw new Error(`${name} is not running`);
    return pid;
  }

  /** One scrape. The function returned gives the values of a metric's series. */
  async metrics(service: string): Promise<(name: string) => number[]> {
    const reply = await fetch(`http://127.0.0.1:${this.read().processes[service]?.ports["metrics"]}/metrics`);
    const text = await reply.text();
    return (name) =>
      (text.match(new RegExp(`^${name}[{ ].*`, "gm")) ?? []).map((line) => Number(line.split(" ").at(-1)));
  }

  /** How often a process has logged this text. */
  logged(name: string, text: string): number {
    return readFileSync(this.read().processes[name]?.log ?? "", "utf8").split(text).length - 1;
  }

  /** The function returned counts what has been written since, by those whose user name or user agent matches. */
  countWrites(writer: RegExp): () => Promise<Writes> {
    const path = this.read().env.AUDIT_LOG;
    const start = statSync(path).size;
    return async () => {
      const counts = { writes: 0, events: 0 };
      for await (const line of createInterface(createReadStream(path, { start }))) {
        const entry = entryIn(line);
        if (entry === undefined) continue;
        const { user, userAgent = "", objectRef } = entry;
        const resource = objectRef?.resource ?? "";
        if (
          userAgent !== AGENT &&
          writer.test(`${user.username} ${userAgent}`) &&
          !UNCOUNTED.includes(resource)
        )
          counts[resource === "events" ? "events" : "writes"]++;
      }
      return counts;
    };
  }

  /** Waits until nobody has written for a while, so that one round does not pay for the last. */
  async quiet(): Promise<void> {
    await until("nothing is written", async () => {
      const count = this.countWrites(/./);
      await sleep(1500);
      const { writes, events } = await count();
      return writes + events === 0;
    });
  }
}

/** The log is being written, so the first and the last line read may be parts of one. */
function entryIn(line: string): AuditEntry | undefined {
  try {
    return JSON.parse(line) as AuditEntry;
  } catch {
    return undefined;
  }
}

/** Slipway's services, or a controller that the user has started with the administrator's kubeconfig. */
export const CONTROLLER = /^(system:serviceaccount:|admin )/;

/** Prometheus is stopped: it would only take CPU. */
export async function inSandbox<T>(
  replicas: readonly string[],
  work: (sandbox: BenchSandbox) => Promise<T>,
  { crds, external }: Options = {},
): Promise<T> {
  const sandbox = new BenchSandbox();
  const counts = external ? ["gateway=0", "analysis=0", "traffic=0", "stages=0", "ibu=0"] : replicas;
  await sandbox.command(
    "up",
    ...counts.map((each) => `--replicas=${each}`),
    ...(crds ? [`--crds=${crds}`] : []),
  );
  try {
    await sandbox.kill("prometheus");
    if (external) console.error(`Start your controller with KUBECONFIG=${sandbox.read().env.KUBECONFIG}`);
    return await work(sandbox);
  } finally {
    sandbox.client.disconnect();
    await sandbox.command("down");
    rmSync(sandbox.dir, { recursive: true });
  }
}

export async function until(what: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  const giveUpAt = performance.now() + 900_000;
  while (!(await holds())) {
    if (performance.now() > giveUpAt) throw new Error(`gave up waiting until ${what}`);
    await sleep(50);
  }
}
