import { afterAll, expect } from "@jest/globals";
import { listWatch } from "@slipway/kube";
import {
  AnalysisTemplate,
  type Kind,
  POD_HASH_LABEL,
  ReplicaSet,
  Rollout,
  Service,
  servicesNamedBy,
} from "@slipway/resources";
import { serveHttp } from "./http.ts";
import type { Namespace } from "./namespace.ts";
import type { TestSandbox } from "./sandbox.ts";
import { eventually } from "./wait.ts";

const labels = { app: "web" };

/** A watch that outlived its test file would retry for ever, and keep the worker from exiting. */
const watches: AbortController[] = [];
afterAll(() => watches.forEach((watch) => watch.abort()));

export function podTemplate(version: string, annotations = {}) {
  return {
    metadata: { labels, annotations },
    spec: { containers: [{ name: "web", image: `web:${version}` }] },
  };
}

export function rolloutManifest(strategy, spec = {}, metadata = {}) {
  return {
    metadata: { name: "web", ...metadata },
    spec: { replicas: 4, selector: { matchLabels: labels }, template: podTemplate("v1"), strategy, ...spec },
  };
}

export const gate = { templates: [{ templateName: "gate" }] };

/** A Rollout named `web` in a namespace of its own, with its Services and the AnalysisTemplate `gate`. */
export class App {
  readonly ns: Namespace;
  /** What the gate measures: it passes on "good", fails on "bad", and goes on measuring on anything else. */
  health = "unknown";

  constructor(ns: Namespace) {
    this.ns = ns;
  }

  /** Creates everything but the Rollout. */
  static async prepare(sandbox: TestSandbox, strategy) {
    const app = new App(await sandbox.namespace());
    const { url } = await serveHttp((_request, response) => response.end(app.health));
    const metric = {
      name: "health",
      interval: "1s",
      count: 600,
      inconclusiveLimit: 600,
      consecutiveSuccessLimit: 1,
      successCondition: 'result == "good"',
      failureCondition: 'result == "bad"',
      provider: { web: { url } },
    };
    await app.ns.create(AnalysisTemplate, { metadata: { name: "gate" }, spec: { metrics: [metric] } });
    for (const name of servicesNamedBy({ spec: { strategy } })) {
      await app.ns.create(Service, { metadata: { name }, spec: { selector: labels, ports: [{ port: 80 }] } });
    }
    return app;
  }

  /** Resolves when v1 is healthy. */
  static async deploy(sandbox: TestSandbox, strategy, spec = {}, metadata = {}) {
    const app = await App.prepare(sandbox, strategy);
    await app.ns.create(Rollout, rolloutManifest(strategy, spec, metadata));
    await app.expectStatus({ phase: "Healthy" });
    return app;
  }

  async status() {
    return (await this.ns.get(Rollout, "web"))!.status!;
  }

  release(version: string, podAnnotations = {}) {
    return this.ns.patch(Rollout, "web", { spec: { template: podTemplate(version, podAnnotations) } });
  }

  edit(spec) {
    return this.ns.patch(Rollout, "web", { spec });
  }

  editStatus(status) {
    return this.ns.patch(Rollout, "web", { status }, "status");
  }

  /** Waits for a status that answers the current spec. */
  expectStatus(wanted, timeoutMs?: number) {
    return eventually(async () => {
      const { metadata, status } = await this.ns.expectToReach(Rollout, "web", { status: wanted }, 0);
      expect(status.observedGeneration).toBe(String(metadata.generation));
      return status!;
    }, timeoutMs);
  }

  async sets() {
    const sets = await this.ns.list(ReplicaSet);
    return Object.fromEntries(
      sets.map((set) => [set.spec.template.spec!.containers[0]!.image!.slice("web:".length), set]),
    );
  }

  async hash(version: string) {
    return (await this.sets())[version]!.metadata.labels![POD_HASH_LABEL];
  }

  /** Waits until each version's set has that size, and that many pods. */
  expectSizes(sizes: Record<string, number>) {
    return eventually(async () => {
      const sets = Object.entries(await this.sets());
      expect(Object.fromEntries(sets.map(([version, { spec }]) => [version, spec.replicas]))).toEqual(sizes);
      expect(Object.fromEntries(sets.map(([version, { status }]) => [version, status?.replicas]))).toEqual(
        sizes,
      );
    });
  }

  /** Waits until each Service selects that version. */
  async expectSelectors(versions: Record<string, string>) {
    for (const [service, version] of Object.entries(versions)) {
      await this.ns.expectToReach(Service, service, {
        spec: { selector: { [POD_HASH_LABEL]: await this.hash(version) } },
      });
    }
  }

  /** Every version of a kind's objects here from now on, straight from the API server, until the function returned is called. */
  async record(kind: Kind) {
    const stop = new AbortController();
    watches.push(stop);
    const seen = [];
    const steps = listWatch(this.ns.sandbox.client, kind, { signal: stop.signal });
    const note = (step) =>
      seen.push(
        ...(step.objects ?? [step.object]).filter((object) => object?.metadata.namespace === this.ns.name),
      );
    for (let { value } = await steps.next(); value.type !== "watching"; { value } = await steps.next())
      note(value);
    const following = (async () => {
      for await (const step of steps) note(step);
    })();
    return async () => {
      const standing = (await this.ns.list(kind)).map(({ metadata }) => metadata.resourceVersion);
      await eventually(() =>
        expect(seen.map(({ metadata }) => metadata.resourceVersion)).toEqual(
          expect.arrayContaining(standing),
        ),
      );
      stop.abort();
      await following;
      return seen;
    };
  }
}
