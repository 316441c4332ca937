import assert from "node:assert";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe } from "@jest/globals";
import { KubeClient } from "@slipway/kube";
import { readSandbox } from "@slipway/sandbox";
import { Namespace } from "./namespace.ts";
import { launch, slipway, succeeded } from "./process.ts";
import { eventually } from "./wait.ts";

/** `describe` for tests that need a sandbox. Where one cannot be had they are skipped, with the reason. */
export function describeWithSandbox(
  name: string,
  body: () => void,
  skipReason = process.env.TEST_SKIP_REASON,
) {
  // oxlint-disable-next-line jest/no-disabled-tests, jest/valid-describe-callback
  (skipReason ? describe.skip : describe)(skipReason ? `${name} (skipped: ${skipReason})` : name, body);
}

/** A running sandbox, seen as its administrator. */
export class TestSandbox {
  readonly dir: string;
  /** Variables for its services, whenever they start. */
  readonly settings: NodeJS.ProcessEnv;
  #client: KubeClient | undefined;

  constructor(dir: string, settings = {}) {
    this.dir = dir;
    this.settings = settings;
  }

  get env() {
    return readSandbox(this.dir).env;
  }

  get client() {
    return (this.#client ??= KubeClient.fromKubeconfig(this.env.KUBECONFIG));
  }

  process(name: string) {
    return readSandbox(this.dir).processes[name]!;
  }

  log(name: string) {
    return readFileSync(this.process(name).log, "utf8");
  }

  async metrics(service: string) {
    return (await fetch(`http://127.0.0.1:${this.process(service).ports.metrics}/metrics`)).text();
  }

  /** A fresh namespace. It is never deleted, because that takes seconds. */
  async namespace(): Promise<Namespace> {
    const name = `test-${randomBytes(4).toString("hex")}`;
    await this.client.call({ method: "POST", path: "/api/v1/namespaces", body: { metadata: { name } } });
    await eventually(() =>
      this.client.call({ method: "GET", path: `/api/v1/namespaces/${name}/serviceaccounts/default` }),
    );
    return new Namespace(this, name);
  }

  kubectl(args: string[], input?: string) {
    return succeeded(launch("kubectl", args, { env: this.env, input }).finished);
  }

  /** Runs `slipway sandbox` on it. */
  command(...args: string[]) {
    return succeeded(slipway(["sandbox", ...args, "--dir", this.dir], { env: this.settings }));
  }

  async kill(...names: string[]) {
    await Promise.all(names.map((name) => this.command("kill", name)));
  }

  /** By SIGTERM. */
  async stop(...names: string[]) {
    for (const name of names) process.kill(this.process(name).pid!);
    await eventually(() => assert(names.every((name) => this.process(name).pid === undefined)));
  }

  /** The sum of a metric's series whose labels contain this text. */
  async metric(service: string, name: string, labels = "") {
    const lines = (await this.metrics(service)).split("\n");
    return lines
      .filter((line) => /^\w+/.exec(line)?.[0] === name && line.includes(labels))
      .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  }

  async start(...names: string[]) {
    for (const name of names) await this.command("start", name);
  }

  /** The audit log's entries: every write that the API server answered. */
  audit() {
    const lines = readFileSync(this.env.AUDIT_LOG, "utf8").split("\n");
    // A request whose token was refused has no user.
    return lines
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter(({ user }) => user.username);
  }
}

export const shared = new TestSandbox(join(process.env.TEST_SCRATCH!, "shared"));

/** Arguments to `sandbox up`. */
export const replicas = (counts: Record<string, number>) =>
  Object.entries(counts).flatMap(([service, count]) => ["--replicas", `${service}=${count}`]);
export const without = (...services: string[]) =>
  replicas(Object.fromEntries(services.map((name) => [name, 0])));

/** Halves the waits for a stale cache and for an expired Lease. Any less, and a busy machine looks like an outage. */
export const SHORT_TIMERS = { SLIPWAY_OUTAGE_TIMER_SCALE: "0.5" };

/**
 * A new sandbox for the enclosing `describe`, started with these arguments to `sandbox up`. A boot takes about 15 s
 * of CPU, so use it only for other CRDs or replicas, or for changes that `pooledSandbox` does not undo.
 */
export function ownSandbox(args: string[] = [], settings = {}): TestSandbox {
  const dir = join(process.env.TEST_SCRATCH!, `own-${randomBytes(4).toString("hex")}`);
  const sandbox = new TestSandbox(dir, settings);
  beforeAll(() => sandbox.command("up", ...args));
  afterAll(() => sandbox.command("down"));
  return sandbox;
}
