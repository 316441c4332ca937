// Canaries that wait at half of the traffic for one web metric, so that a benchmark can time their aborts.
import { EventEmitter, once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { KubeClient } from "@slipway/kube";
import { AnalysisTemplate, Ingress, keyOf, Rollout, Service } from "@slipway/resources";
import { Follower } from "./follower.ts";
import { timed } from "./statistics.ts";
import { deploy, release, rolloutOf } from "./workloads.ts";

const WEIGHT = "nginx.ingress.kubernetes.io/canary-weight";

/** Fails the metric, and gives the milliseconds from its reply until the router has weight 0. */
export type Abort = () => Promise<number>;

export class Victims {
  readonly #client: KubeClient;
  readonly #namespace: string;
  readonly #rollouts: Follower<Rollout>;
  readonly #ingresses: Follower<Ingress>;
  readonly #questions = new EventEmitter().setMaxListeners(0);
  readonly #server = createServer((request, response) => {
    if (!this.#questions.emit(request.url?.slice(1) ?? "", response)) this.repeatedRequests++;
  });
  #version = 1;
  /** How often a metric was asked for a measurement that had begun already. */
  repeatedRequests = 0;

  constructor(client: KubeClient, namespace: string, rollouts = new Follower(client, Rollout)) {
    this.#client = client;
    this.#namespace = namespace;
    this.#rollouts = rollouts;
    this.#ingresses = new Follower(client, Ingress);
  }

  async deploy(names: readonly string[]): Promise<void> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    const drafts = await Promise.all(names.map((name) => this.#routedCanary(name)));
    await deploy(this.#client, this.#rollouts, drafts);
  }

  /** Releases a new version, and resolves once its metric has been asked and the Rollout shows the run in this phase. */
  async arm(name: string, phase = "Running"): Promise<Abort> {
    const namespace = this.#namespace;
    const asked = once(this.#questions, name) as Promise<[ServerResponse]>;
    const { metadata } = await release(this.#client, namespace, name, ++this.#version);
    const [response] = await asked;
    await this.#rollouts.until(keyOf(metadata), ({ status = {} }) => {
      const run = status.canary?.currentStepAnalysisRunStatus;
      return Number(status.observedGeneration) >= (metadata.generation ?? 0) && run?.status === phase;
    });
    return () => {
      const unrouted = this.#ingresses.next(
        ({ metadata }) =>
          metadata.namespace === namespace &&
          metadata.name.startsWith(`${name}-${name}-`) &&
          metadata.annotations?.[WEIGHT] === "0",
      );
      response.end("false");
      return timed(() => unrouted);
    };
  }

  close(): void {
    for (const follower of [this.#rollouts, this.#ingresses]) follower.stop();
    this.#server.close().closeAllConnections();
  }

  async #routedCanary(name: string): Promise<ReturnType<typeof rolloutOf>> {
    const [client, namespace] = [this.#client, this.#namespace];
    const [metadata, stableService, canaryService] = [
      { namespace, name },
      `${name}-stable`,
      `${name}-canary`,
    ];
    for (const service of [stableService, canaryService])
      await client.create(Service, {
        metadata: { namespace, name: service },
        spec: { selector: { app: name }, ports: [{ port: 80 }] },
      });
    const backend = { service: { name: stableService, port: { number: 80 } } };
    await client.create(Ingress, {
      metadata,
      spec: { rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }] },
    });
    const { port } = this.#server.address() as AddressInfo;
    const web = { url: `http://127.0.0.1:${port}/${name}`, timeoutSeconds: 600 };
    await client.create(AnalysisTemplate, {
      metadata,
      spec: { metrics: [{ name: "ok", successCondition: "result == true", provider: { web } }] },
    });
    const steps = [{ setWeight: 50 }, { analysis: { templates: [{ templateName: name }] } }];
    return rolloutOf(namespace, name, 2, {
      stableService,
      canaryService,
      trafficRouting: { nginx: { stableIngress: name } },
      steps,
    });
  }
}
