import assert from "node:assert";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll } from "@jest/globals";
import { ConfigMap } from "@slipway/resources";
import { parse } from "yaml";
import { layoutOf } from "../../../packages/sandbox/src/cluster/layout.ts";
import { eventually, launch, serveHttp, succeeded, type TestSandbox } from "../../support/index.ts";
import { type Peer, peerPath, scratchFolder, startPeer } from "./peers.ts";

/** Arguments to `sandbox up` that install Kargo's CRDs in place of Slipway's. */
export const KARGO_CRDS = ["--crds", peerPath("PEER_KARGO_SOURCE", "charts/kargo/resources/crds")];

/** By the name of the part's ConfigMap and ServiceAccount. */
const SUBCOMMANDS = {
  "kargo-webhooks-server": "kubernetes-webhooks-server",
  "kargo-management-controller": "management-controller",
  "kargo-controller": "controller",
};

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

/**
 * Kargo, as the Helm release `kargo` in the namespace `kargo`. It handles whatever has no shard, and Slipway what has
 * the shard `slipway`. The sandbox's node only simulates the chart's pods, so the programs run here, each with its
 * pod's settings and ServiceAccount.
 *
 * Give it git servers that are `anonymous`: it hands a password to git through a program at a fixed path in its image.
 */
export class Kargo {
  readonly #sandbox: TestSandbox;
  readonly #parts = new Map<string, Peer>();

  constructor(sandbox: TestSandbox) {
    this.#sandbox = sandbox;
  }

  helm(args: string[], input?: string) {
    const env = { ...this.#sandbox.env, HOME: this.#sandbox.dir };
    return succeeded(launch("helm", [...args, "--namespace=kargo"], { env, input }).finished);
  }

  /** Returns when its webhooks answer, and Slipway has stood back. Each of `settings` is for Helm's `--set`. */
  async install(...settings: string[]) {
    const chart = peerPath("PEER_KARGO_SOURCE", "charts/kargo");
    const flags = ["--create-namespace", "--take-ownership", "--values=-"];
    await this.helm(
      ["install", "kargo", chart, ...flags, ...settings.map((each) => `--set=${each}`)],
      JSON.stringify(VALUES),
    );
    await Promise.all([this.#pointWebhooksHere(), this.start()]);
    const probe = { apiVersion: "kargo.akuity.io/v1alpha1", kind: "Project", metadata: { name: "probe" } };
    await eventually(() =>
      this.#sandbox.kubectl(["create", "--dry-run=server", "-f-"], JSON.stringify(probe)),
    );
    await eventually(() => {
      const decisions = this.#sandbox.log("stages").match(/\w+(?= objects with no shard)/g);
      assert.equal(decisions?.at(-1), "leaving");
    });
  }

  /** Starts the parts that are not running. */
  async start() {
    const stopped = Object.keys(SUBCOMMANDS).filter((name) => !this.#parts.has(name));
    await Promise.all(stopped.map((name) => this.#start(name)));
  }

  /** Stops these parts, or all. Fails if one had ended by itself. */
  async stop(...names: string[]) {
    const parts = [...this.#parts].filter(([name]) => names.length === 0 || names.includes(name));
    const ended = parts.filter(([, part]) => !part.isRunning());
    for (const [name, part] of parts) {
      await part.stop();
      this.#parts.delete(name);
    }
    assert(
      ended.length === 0,
      ended.map(([name, part]) => `${name} ended: ${part.log().slice(-2000)}`).join("\n"),
    );
  }

  log(name = "kargo-controller") {
    return this.#parts.get(name)!.log();
  }

  async #start(name: string) {
    const { client, dir, env } = this.#sandbox;
    const [layout, home] = [layoutOf(dir), scratchFolder(name)];
    const certificates = join(home, "k8s-webhook-server/serving-certs");
    mkdirSync(certificates, { recursive: true });
    copyFileSync(layout.certificate, join(certificates, "tls.crt"));
    copyFileSync(layout.tlsKey, join(certificates, "tls.key"));

    const token = (await this.#sandbox.kubectl(["create", "token", name, "--namespace=kargo"])).trim();
    const kubeconfig = parse(readFileSync(env.KUBECONFIG, "utf8"));
    kubeconfig.users[0].user = { token };
    const KUBECONFIG = join(home, "kubeconfig");
    writeFileSync(KUBECONFIG, JSON.stringify(kubeconfig));

    // At its start it asks Google's metadata server for a project.
    const metadata = await serveHttp((_request, response) => response.end("none"));
    const { data } = await client.get(ConfigMap, { namespace: "kargo", name });
    const local = { KUBECONFIG, HOME: home, TMPDIR: home, GCE_METADATA_HOST: new URL(metadata.url).host };
    const part = startPeer(peerPath("PEER_KARGO"), [SUBCOMMANDS[name]], {
      ...data,
      // Its image has Helm 3 and a recent git, which this folder can supply.
      PATH: [process.env.PEER_KARGO_PATH, env.PATH].filter(Boolean).join(":"),
      ...local,
    });
    this.#parts.set(name, part);
  }

  async #pointWebhooksHere() {
    const caBundle = readFileSync(layoutOf(this.#sandbox.dir).certificate, "base64");
    for (const kind of ["mutatingwebhookconfiguration", "validatingwebhookconfiguration"]) {
      const configuration = JSON.parse(await this.#sandbox.kubectl(["get", kind, "kargo", "-ojson"]));
      for (const webhook of configuration.webhooks)
        webhook.clientConfig = {
          url: `https://127.0.0.1:9443${webhook.clientConfig.service.path}`,
          caBundle,
        };
      await this.#sandbox.kubectl(["replace", "-f-"], JSON.stringify(configuration));
    }
  }
}

/** Runs Kargo for the enclosing `describe`, beside an `ownSandbox(KARGO_CRDS)`. */
export function runKargo(sandbox: TestSandbox, ...settings: string[]) {
  const kargo = new Kargo(sandbox);
  beforeAll(() => kargo.install(...settings));
  afterAll(() => kargo.stop());
  return kargo;
}
