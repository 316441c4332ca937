// The real Kargo, for `bench pipeline` and test/peers. It listens on every address, so it needs a private network.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, copyFileSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { retry } from "@slipway/async";
import { run } from "@slipway/programs";
import { readSandbox } from "@slipway/sandbox";
import { parse } from "yaml";
import { layoutOf } from "../../packages/sandbox/src/cluster/layout.ts";

export interface KargoOptions {
  /** Of a running sandbox that has Kargo's CRDs. */
  readonly dir: string;
  readonly program: string;
  /** A checkout of the same version. */
  readonly source: string;
  /** A folder that goes first on its PATH. */
  readonly tools?: string | undefined;
  /** Added to the variables that the chart gives each part. */
  readonly env?: Readonly<Record<string, string>>;
}

/** By the name of the part's ConfigMap and ServiceAccount. */
const SUBCOMMANDS = {
  "kargo-webhooks-server": "kubernetes-webhooks-server",
  "kargo-management-controller": "management-controller",
  "kargo-controller": "controller",
};
type Part = keyof typeof SUBCOMMANDS;

const VALUES = {
  api: { enabled: false },
  externalWebhooksServer: { enabled: false },
  garbageCollector: { enabled: false },
  controller: { argocd: { integrationEnabled: false }, rollouts: { controllerInstanceID: "slipway" } },
  webhooksServer: {
    tls: { selfSignedCert: false },
    controlplaneUserRegex: "^system:serviceaccount:(kargo:kargo-.+|slipway-system:slipway-stages)$",
  },
};

export function kargoCrds(source: string): string {
  return join(source, "charts/kargo/resources/crds");
}

/** Kargo's webhooks take a moment to answer, and look for what an object names in caches that may be behind. */
export function untilAdmitted<T>(write: () => Promise<T>): Promise<T> {
  const policy = { isRetryable: () => true, backoff: () => 250, maxAttempts: 240 };
  return retry(write, policy, new AbortController().signal);
}

/**
 * Kargo, as the Helm release `kargo` in the namespace `kargo`. The sandbox's node only simulates the chart's pods, so
 * the programs run here, each with its pod's settings and ServiceAccount.
 *
 * Give it git servers that are `anonymous`: it hands a password to git through a program at a fixed path in its image.
 */
export class Kargo {
  readonly #options: KargoOptions;
  readonly #parts = new Map<Part, { readonly child: ChildProcess; readonly closed: Promise<unknown> }>();

  constructor(options: KargoOptions) {
    this.#options = options;
  }

  get pids(): number[] {
    return [...this.#parts.values()].flatMap(({ child }) => child.pid ?? []);
  }

  helm(args: readonly string[], input = ""): Promise<string> {
    return this.#run("helm", [...args, "--namespace=kargo"], input);
  }

  /** Returns when its webhooks answer. Each of `settings` is for Helm's `--set`. */
  async install(...settings: string[]): Promise<void> {
    const chart = join(this.#options.source, "charts/kargo");
    const flags = ["--create-namespace", "--take-ownership", "--values=-"];
    await this.helm(
      ["install", "kargo", chart, ...flags, ...settings.map((each) => `--set=${each}`)],
      JSON.stringify(VALUES),
    );
    await Promise.all([this.#pointWebhooksHere(), this.start()]);
    const probe = { apiVersion: "kargo.akuity.io/v1alpha1", kind: "Project", metadata: { name: "probe" } };
    await untilAdmitted(() =>
      this.#run("kubectl", ["create", "--dry-run=server", "-f-"], JSON.stringify(probe)),
    );
  }

  /** Starts the parts that are not running. */
  async start(): Promise<void> {
    const stopped = (Object.keys(SUBCOMMANDS) as Part[]).filter((name) => !this.#parts.has(name));
    await Promise.all(stopped.map((name) => this.#start(name)));
  }

  /** Stops these parts, or all. Fails if one had ended by itself. */
  async stop(...names: Part[]): Promise<void> {
    const parts = [...this.#parts].filter(([name]) => names.length === 0 || names.includes(name));
    const ended = parts.filter(([, { child }]) => child.exitCode !== null || child.signalCode !== null);
    for (const [name, { child, closed }] of parts) {
      child.kill("SIGKILL");
      await closed;
      this.#parts.delete(name);
    }
    if (ended.length > 0)
      throw new Error(ended.map(([name]) => `${name} ended: ${this.log(name).slice(-2000)}`).join("\n"));
  }

  log(name: Part = "kargo-controller"): string {
    return readFileSync(join(this.#homeOf(name), "log"), "utf8");
  }

  async #start(name: Part): Promise<void> {
    const { dir, program, tools, env } = this.#options;
    const [layout, home] = [layoutOf(dir), this.#homeOf(name)];
    const certificates = join(home, "k8s-webhook-server/serving-certs");
    mkdirSync(certificates, { recursive: true });
    copyFileSync(layout.certificate, join(certificates, "tls.crt"));
    copyFileSync(layout.tlsKey, join(certificates, "tls.key"));

    const { KUBECONFIG: administrator, PATH } = readSandbox(dir).env;
    const token = (await this.#run("kubectl", ["create", "token", name, "--namespace=kargo"])).trim();
    const kubeconfig = parse(readFileSync(administrator, "utf8")) as { users: { name: string }[] };
    const users = kubeconfig.users.map((each) => ({ name: each.name, user: { token } }));
    const KUBECONFIG = join(home, "kubeconfig");
    writeFileSync(KUBECONFIG, JSON.stringify({ ...kubeconfig, users }));

    const { data } = await this.#get<{ data: object }>("configmap", name, "--namespace=kargo");
    const local = { KUBECONFIG, HOME: home, TMPDIR: home, GCE_METADATA_HOST: await metadataServer() };
    const output = openSync(join(home, "log"), "a");
    const child = spawn(program, [SUBCOMMANDS[name]], {
      env: { ...data, PATH: tools ? `${tools}:${PATH}` : PATH, ...env, ...local },
      stdio: ["ignore", output, output],
      // Linux shares the CPU between sessions, and each of the sandbox's processes has its own.
      detached: true,
    });
    closeSync(output);
    await once(child, "spawn");
    this.#parts.set(name, { child, closed: once(child, "close") });
  }

  async #pointWebhooksHere(): Promise<void> {
    const caBundle = readFileSync(layoutOf(this.#options.dir).certificate, "base64");
    for (const kind of ["mutatingwebhookconfiguration", "validatingwebhookconfiguration"]) {
      const configuration = await this.#get<{ webhooks: { clientConfig: { service: { path: string } } }[] }>(
        kind,
        "kargo",
      );
      const webhooks = configuration.webhooks.map((webhook) => ({
        ...webhook,
        clientConfig: { url: `https://127.0.0.1:9443${webhook.clientConfig.service.path}`, caBundle },
      }));
      await this.#run("kubectl", ["replace", "-f-"], JSON.stringify({ ...configuration, webhooks }));
    }
  }

  #homeOf(name: Part): string {
    return layoutOf(this.#options.dir).data(name);
  }

  async #get<T>(...args: string[]): Promise<T> {
    return JSON.parse(await this.#run("kubectl", ["get", ...args, "-ojson"])) as T;
  }

  #run(program: string, args: readonly string[], input = ""): Promise<string> {
    const { dir } = this.#options;
    return run(program, args, { env: { ...readSandbox(dir).env, HOME: dir }, input });
  }
}

/** At its start Kargo asks Google's metadata server for a project. Resolves with the address of a local stand-in. */
async function metadataServer(): Promise<string> {
  const server = createServer((_request, response) => response.end("none"));
  server.on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}
