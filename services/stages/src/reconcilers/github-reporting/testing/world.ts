import { afterEach, beforeEach, expect, jest } from "@jest/globals";
import {
  Application,
  ApplicationHealth,
  ARGOCD_COMMENTER,
  ConfigMap,
  DEPLOYMENT_URL,
  timestamp,
} from "@slipway/resources";
import { drive } from "@slipway/runtime";
import { startGitHubStandIn } from "../../../clients/github/testing/stand-in.ts";
import { readConfig } from "../config.ts";
import { reportSenderReconciler } from "../sender/index.ts";
import { reportQueueReconciler } from "../queue/index.ts";
import { mergedPull, operationState } from "./applications.ts";
import { ClusterStandIn } from "./cluster-stand-in.ts";

export const LINK = "https://cd.example.com/applications/shop";

/** Gives each test one Application, its deployment and its pull request, and the two reconcilers on a clock of its own. */
export function worldForEachTest() {
  const world = new World();
  beforeEach(() => world.open());
  afterEach(async () => {
    world.clock.mockRestore();
    await world.github.close();
    expect(world.github.violations).toEqual([]);
  });
  return world;
}

class World {
  async open() {
    this.now = Math.floor(Date.now() / 1000) * 1000;
    this.clock = jest.spyOn(Date, "now").mockImplementation(() => this.now);
    this.github = Object.assign(await startGitHubStandIn(), { now: () => this.now });
    this.repository = await this.github.createRepository("acme/config");
    Object.assign(this, {
      deployment: this.github.createDeployment(this.repository),
      pull: mergedPull(this.repository, ["apps/shop/values.yaml"]),
      cluster: new ClusterStandIn(),
      firstStart: this.now,
      rollouts: [],
      events: [],
      logs: [],
      isHandled: true,
    });
    this.cluster.put(ConfigMap, { data: { url: "https://cd.example.com" } });
    this.cluster.put(Application, {
      metadata: { namespace: "argocd", name: "shop", annotations: { [DEPLOYMENT_URL]: this.deployment.url } },
      spec: { source: { repoURL: this.repository.url, path: "apps/shop" } },
      status: { health: { status: "Progressing" } },
    });
    this.restart();
  }

  /** A new process, which remembers nothing. */
  restart(env = { GITHUB_TOKEN: this.github.password }) {
    const client = { homeOf: () => client, list: async () => this.rollouts };
    const firstStart = { load: async () => (firstStart.time = this.firstStart) };
    this.context = {
      cluster: this.cluster,
      client,
      events: { record: ({ kind }, event) => this.events.push({ on: kind, ...event }) },
      scope: { replaces: ARGOCD_COMMENTER, handles: () => this.isHandled },
      config: readConfig({ ...env, GITHUB_ENTERPRISE_URL: this.github.url }),
      sleep: async (ms) => void (this.now += ms),
      firstStart,
    };
    this.queue = reportQueueReconciler(this.context);
    this.sender = reportSenderReconciler(this.context);
    this.wakeAt = undefined;
  }

  get application() {
    return this.cluster.objects.get(Application);
  }

  get record() {
    return this.cluster.objects.get(ApplicationHealth);
  }

  get posts() {
    return this.github.calls.filter(({ route }) => route.startsWith("POST"));
  }

  eventsOf(reason) {
    return this.events.filter((event) => event.reason === reason);
  }

  /** Replaces fields of the Application's metadata, spec and status. No reconciler runs. */
  change({ metadata, spec, status, ...rest }) {
    const { application: old } = this;
    this.cluster.put(Application, {
      ...old,
      ...rest,
      metadata: { ...old.metadata, ...metadata },
      spec: { ...old.spec, ...spec },
      status: { ...old.status, ...status },
    });
    return this;
  }

  /** Starts a sync now, or moves the running one on. `agoMs` backdates its end. */
  sync(phase, { agoMs = 0, ...more } = {}) {
    const last = this.application.status.operationState;
    const earliest = last
      ? Date.parse(last.startedAt) + (last.phase === "Running" ? 0 : 1000)
      : this.now - agoMs;
    const state = operationState(phase, { startedAt: earliest, finishedAt: this.now - agoMs, ...more });
    return this.change({ status: { operationState: state } });
  }

  health(status, resources) {
    return this.change({ status: { health: { status }, resources } });
  }

  /** A sync that succeeded long enough ago for its health to count. */
  settled(health, more) {
    return this.sync("Succeeded", { agoMs: 60_000, ...more }).health(health);
  }

  annotate(value, key = DEPLOYMENT_URL) {
    return this.change({
      metadata: { annotations: { ...this.application.metadata.annotations, [key]: value } },
    });
  }

  deleting() {
    return this.change({ metadata: { deletionTimestamp: timestamp(this.now) } });
  }

  pass(reconciler) {
    const keep = (...entry) => this.logs.push(entry);
    const pass = { signal: new AbortController().signal, log: { info: keep, warn: keep }, justGained: false };
    return drive(reconciler, { ...pass, key: "argocd/shop" }, this.context);
  }

  /** Runs both reconcilers until neither writes. */
  async run() {
    for (let writes = -1; writes < this.cluster.writes.length;) {
      writes = this.cluster.writes.length;
      const results = [await this.pass(this.queue), await this.pass(this.sender)];
      this.wakeAt = Math.min(...results.map(({ wakeAt }) => wakeAt ?? Infinity));
    }
  }

  /** Lets time pass. The reconcilers run only when they asked to. */
  async wait(ms) {
    const end = this.now + ms;
    while (this.wakeAt <= end) {
      this.now = Math.max(this.now, this.wakeAt);
      await this.run();
    }
    this.now = Math.max(this.now, end);
  }
}
