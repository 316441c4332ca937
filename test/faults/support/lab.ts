// A sandbox whose services reach the API server, NATS and each other only through proxies.
import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect } from "@jest/globals";
import { currentVersion } from "@slipway/kube";
import { type Kind, Lease } from "@slipway/resources";
import { layoutOf } from "../../../packages/sandbox/src/cluster/layout.ts";
import { stop } from "../../../packages/sandbox/src/cluster/supervise.ts";
import { restartWith, specOf } from "../../support/service-processes.ts";
import { eventually, type TestSandbox } from "../../support/index.ts";
import { tcpProxy } from "../../support/tcp-proxy.ts";
import { apiProxy } from "./api-proxy.ts";
import { busProxy } from "./bus-proxy.ts";
import { Observer } from "./observer.ts";

/** Writes that change no release, and so get no fault. */
const IGNORED_WRITES = /\/(events|leases|tokenreviews|subjectaccessreviews)\b/;

export class Lab {
  readonly sandbox: TestSandbox;
  readonly layout;
  readonly services: string[];
  /** By namespace, or by the service's name if all its writes are one trial's. */
  readonly trials = new Map();
  readonly api = {};
  /** For a service that a scenario runs by itself. */
  readonly starters = {};
  bus;
  trafficLink;
  observer: Observer;
  bundle = process.env.TEST_CLI!;

  constructor(sandbox: TestSandbox, services: string[], kinds: Kind[]) {
    this.sandbox = sandbox;
    this.services = services;
    this.layout = layoutOf(sandbox.dir);
    beforeAll(() => this.#open(kinds));
    afterAll(() => this.#close());
  }

  get watches() {
    return Object.values(this.api).flatMap(({ watches }) => [...watches]);
  }

  kill(...names: string[]) {
    stop(this.layout, names);
  }

  async restart(...names: string[]) {
    await Promise.all(
      names.map(async (name) => {
        if (this.starters[name]) return this.starters[name]();
        await restartWith(this.sandbox, name, this.proxySettings(name), this.bundle);
      }),
    );
  }

  /** The settings that lead a service through the proxies. */
  proxySettings(name: string) {
    if (!this.services.includes(name)) return {};
    const { SLIPWAY_NATS_URL: nats, SLIPWAY_TRAFFIC_ADDRESS: traffic } = specOf(this.sandbox, name).env;
    const through = (address, { port }) => address.replace(/\d+$/, port);
    return {
      SLIPWAY_NATS_URL: through(nats, this.bus),
      ...(name === "analysis" && traffic && { SLIPWAY_TRAFFIC_ADDRESS: through(traffic, this.trafficLink) }),
    };
  }

  /** etcd's revision. */
  async version() {
    return Number(await currentVersion(this.sandbox.client, Lease, new AbortController().signal));
  }

  /** Waits until every service has a fresh cache, all its keys, and nothing to do. */
  async idle() {
    for (const service of this.services.filter((name) => name !== "gateway" && name !== "ibu"))
      await eventually(async () => {
        const metrics = await this.sandbox.metrics(service);
        expect(metrics).toMatch(/^slipway_share 1$/m);
        expect(metrics).not.toMatch(/^slipway_cache_fresh.* 0$|^slipway_queue_depth.* [1-9]\d*$/m);
      });
  }

  async #open(kinds: Kind[]) {
    const { sandbox, layout } = this;
    const apiServer = `https://127.0.0.1:${sandbox.process("kube-apiserver").ports.https}`;
    const tls = { cert: readFileSync(layout.certificate), key: readFileSync(layout.tlsKey) };
    this.bus = await busProxy(sandbox.process("nats").ports.client);
    if (this.services.includes("traffic"))
      this.trafficLink = await tcpProxy(sandbox.process("traffic").ports.grpc);
    for (const service of this.services) {
      this.api[service] = await apiProxy(apiServer, tls, (write) => this.#onWrite(service, write));
      const path = layout.kubeconfig(service);
      writeFileSync(path, readFileSync(path, "utf8").replace(apiServer, this.api[service].url));
    }
    this.kill("prometheus");
    this.observer = new Observer(sandbox.client, kinds);
    await Promise.all([this.restart(...this.services), this.observer.start()]);
    await this.idle();
  }

  async #close() {
    await this.observer?.stop();
    for (const proxy of [this.bus, this.trafficLink, ...Object.values(this.api)]) proxy?.close();
  }

  #onWrite(service: string, write) {
    const trial = this.trials.get(service) ?? this.trials.get(/namespaces\/([\w-]+)/.exec(write.line)?.[1]);
    return trial && !IGNORED_WRITES.test(write.line) ? trial.onWrite(service, write) : write.deliver();
  }
}
