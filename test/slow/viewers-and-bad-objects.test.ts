import { setMaxListeners } from "node:events";
import { expect, test } from "@jest/globals";
import { RolloutServiceService } from "@slipway/api/analysis";
import { ResourceServiceService } from "@slipway/api/gateway";
import { collectionPath } from "@slipway/kube";
import { AnalysisRun, AnalysisTemplate, Ingress, ReplicaSet, Rollout } from "@slipway/resources";
import { TraefikService } from "../../packages/routers/src/traefik/kinds.ts";
import { connect } from "../support/grpc.ts";
import { App, describeWithSandbox, eventually, gate, rolloutManifest } from "../support/index.ts";
import { ownSandbox, SHORT_TIMERS, without } from "../support/sandbox.ts";
import { expectCause } from "../support/why.ts";

const services = { stableService: "stable", canaryService: "canary" };
const steps = [{ setWeight: 25 }, { analysis: gate }];
const nestedText = (levels: number) => `${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`;
const deep = JSON.parse(nestedText(300));
const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

describeWithSandbox("beside another team's viewers and bad objects", () => {
  const sandbox = ownSandbox(without("stages", "ibu"), SHORT_TIMERS);
  const expectFresh = (fresh: boolean) =>
    eventually(async () =>
      expect(await sandbox.metrics("analysis")).not.toMatch(
        new RegExp(`^slipway_cache_fresh.* ${Number(!fresh)}$`, "m"),
      ),
    );

  async function whilePaused(work: () => Promise<void>) {
    const { pid } = sandbox.process("nats");
    process.kill(pid!, "SIGSTOP");
    try {
      await expectFresh(false);
      await work();
    } finally {
      process.kill(pid!, "SIGCONT");
    }
    await expectFresh(true);
  }

  /** An app whose v2 is at its gate. */
  async function onTrial(more = {}, setUp = async (_app: App): Promise<unknown> => undefined) {
    const strategy = { canary: { ...services, steps, ...more } };
    const app = await App.prepare(sandbox, strategy);
    await setUp(app);
    await app.ns.create(Rollout, rolloutManifest(strategy));
    await app.expectStatus({ phase: "Healthy" });
    await app.release("v2");
    await app.expectStatus({ canary: { currentStepAnalysisRunStatus: { status: "Running" } } });
    return app;
  }

  async function expectRolledBack(app: App) {
    await app.expectStatus({ abort: true });
    await app.expectSelectors({ stable: "v1", canary: "v1" });
  }

  const expectBlockedBy = (app: App, kind: string) =>
    app.expectStatus({
      message: expect.stringMatching(`${kind} ".*" is set aside: it is nested more than 256`),
    });

  async function setJsonBody(app: App, kind, jsonBody) {
    const [{ metadata, spec }] = await app.ns.list(kind);
    Object.assign(spec.metrics[0].provider.web, { method: "POST", jsonBody });
    await app.ns.patch(kind, metadata.name, { spec });
  }

  async function crowd(ns) {
    for (let batch = 0; batch < 20; batch++) {
      const drafts = times(25, (index) => {
        const [name, labels] = [`unrelated-${batch}-${index}`, { app: "unrelated" }];
        const template = { metadata: { labels }, spec: { containers: [{ name: "app", image: "app" }] } };
        return {
          metadata: { name, labels },
          spec: { replicas: 0, selector: { matchLabels: labels }, template },
        };
      });
      await Promise.all(drafts.map((draft) => ns.create(ReplicaSet, draft)));
    }
  }

  test("200 streams of one Rollout share their reads while NATS is paused, and the service recovers", async () => {
    const [watched, bad] = await Promise.all([App.deploy(sandbox, { canary: {} }), onTrial()]);
    await Promise.all([crowd(watched.ns), crowd(bad.ns)]);
    const client = connect(sandbox).client(RolloutServiceService);
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    const views = [];
    const streams = Promise.allSettled(
      times(200, async (index) => {
        const ref = { namespace: watched.ns.name, name: "web" };
        for await (const { rollout } of client.watchRollout(ref, { signal: stop.signal }))
          views[index] = rollout;
      }),
    );
    const expectViews = (stale: boolean) =>
      eventually(() => expect(views.filter((view) => view.stale === stale)).toHaveLength(200));
    const reads = () =>
      sandbox.metric("analysis", "controller_clientset_k8s_request_total", 'kind="replicasets"');
    await expectViews(false);

    const before = await reads();
    await whilePaused(async () => {
      await expectViews(true);
      expect((await reads()) - before).toBeLessThan(50);
      bad.health = "bad";
      await expectRolledBack(bad);
      await bad.ns.expectToReach(ReplicaSet, `web-${await bad.hash("v2")}`, { spec: { replicas: 0 } });
      // No read is made for each of the unrelated sets.
      expect((await reads()) - before).toBeLessThan(500);
    });
    await expectViews(false);
    stop.abort();
    await streams;
  });

  test("200 WatchResources calls at once all sync, and publishing goes on", async () => {
    const ns = await sandbox.namespace();
    await crowd(ns);
    const client = connect(sandbox).client(ResourceServiceService);
    const logged = sandbox.log("gateway").length;
    const counts = await Promise.all(
      times(200, async () => {
        const names = new Set();
        for await (const { item } of client.watchResources({
          group: "apps",
          kind: "ReplicaSet",
          namespace: ns.name,
        })) {
          if (item.$case === "synced") break;
          names.add(item.value.name);
        }
        return names.size;
      }),
    );
    expect(counts).toEqual(times(200, () => 500));
    expect(sandbox.log("gateway").slice(logged)).not.toContain("cannot publish");
  });

  test("an unused template nested 6,000 deep is named, and releases go on beside it", async () => {
    const app = await onTrial();
    const metrics = [{ name: "deep", provider: { web: { url: "http://127.0.0.1:1", jsonBody: "BODY" } } }];
    const manifest = {
      apiVersion: "argoproj.io/v1alpha1",
      kind: "AnalysisTemplate",
      metadata: { name: "deep" },
    };
    await app.ns.sandbox.kubectl(
      ["create", "--raw", collectionPath(AnalysisTemplate, app.ns.name), "-f", "-"],
      JSON.stringify({ ...manifest, spec: { metrics } }).replace('"BODY"', nestedText(6000)),
    );
    const setAside = () =>
      sandbox.metric("analysis", "slipway_set_aside", `namespace="${app.ns.name}",name="deep"`);
    await eventually(async () => expect(await app.ns.events("deep")).toMatchObject([{ reason: "SetAside" }]));
    expect(await setAside()).toBe(1);
    for (const service of ["gateway", "analysis"])
      expect(sandbox.log(service)).toContain(`${app.ns.name}/deep`);

    app.health = "good";
    await app.expectStatus({ phase: "Healthy", stableRS: await app.hash("v2") });
    await app.ns.delete(AnalysisTemplate, "deep");
    await eventually(async () => expect(await setAside()).toBe(0));
  });

  test("a service that starts among 100 MB of templates gets a fresh cache", async () => {
    const ns = await sandbox.namespace();
    const metrics = [
      { name: "large", provider: { web: { url: "http://127.0.0.1:1", body: "x".repeat(1_250_000) } } },
    ];
    for (let index = 0; index < 80; index++)
      await ns.create(AnalysisTemplate, { metadata: { name: `large-${index}` }, spec: { metrics } });
    await sandbox.kill("analysis");
    await sandbox.start("analysis");
    await expectFresh(true);
    await sandbox.client.call({
      method: "DELETE",
      path: collectionPath(AnalysisTemplate, ns.name),
      timeoutMs: 60_000,
    });
  });

  test.each([
    [AnalysisTemplate.kind, AnalysisTemplate, "Successful"],
    [AnalysisRun.kind, AnalysisRun, "Running"],
  ])("an %s that becomes too deep holds its release until it is mended", async (name, kind, phase) => {
    const app = await onTrial();
    await setJsonBody(app, kind, deep);
    await expectBlockedBy(app, name);
    app.health = "good";
    await eventually(async () =>
      expect(await app.ns.list(AnalysisRun)).toMatchObject([{ status: { phase } }]),
    );
    await expectCause(app.ns, "Rollout/web", "Rollout", /is set aside/);
    await app.expectStatus({ currentStepIndex: 1 });

    await setJsonBody(app, kind, { a: 1 });
    await app.expectStatus({ phase: "Healthy", stableRS: await app.hash("v2") });
    expect(await app.ns.list(AnalysisRun)).toHaveLength(1);
  });

  test("with the bus down, a release whose template becomes too deep says so, and is still aborted", async () => {
    const app = await onTrial();
    await whilePaused(async () => {
      await setJsonBody(app, AnalysisTemplate, deep);
      app.health = "bad";
      await expectBlockedBy(app, "AnalysisTemplate");
      await expectRolledBack(app);
      expect(await app.ns.events("gate")).toMatchObject([{ reason: "SetAside" }]);
    });
  });

  test("a Rollout that becomes too deep keeps its route and its pods, and is still aborted", async () => {
    const app = await onTrial();
    await app.edit({ strategy: { canary: { steps: [...steps, { plugin: { name: "x", config: deep } }] } } });
    await expectBlockedBy(app, "Rollout");
    await app.expectSelectors({ stable: "v1", canary: "v2" });
    await app.expectSizes({ v1: 3, v2: 1 });
    app.health = "bad";
    await expectRolledBack(app);
  });

  test("a route that becomes too deep is left as it is, and an abort goes by the Services", async () => {
    const { group, version, kind, plural } = TraefikService;
    const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
    const versions = [{ name: version, served: true, storage: true, schema: { openAPIV3Schema } }];
    const spec = { group, scope: "Namespaced", names: { kind, plural }, versions };
    const path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    await sandbox.client.call({
      method: "POST",
      path,
      body: { metadata: { name: `${plural}.${group}` }, spec },
    });
    const weighted = (stable, canary, more = {}) => ({
      weighted: {
        services: [
          { name: "stable", weight: stable, ...more },
          { name: "canary", weight: canary },
        ],
      },
    });
    const app = await onTrial(
      { trafficRouting: { traefik: { weightedTraefikServiceName: "web" } } },
      ({ ns }) =>
        eventually(() => ns.create(TraefikService, { metadata: { name: "web" }, spec: weighted(100, 0) })),
    );

    const route = await app.ns.patch(TraefikService, "web", { spec: weighted(75, 25, { deep }) });
    app.health = "bad";
    await expectBlockedBy(app, kind);
    await expectRolledBack(app);
    expect(await app.ns.get(TraefikService, "web")).toEqual(route);

    await app.ns.patch(TraefikService, "web", { spec: weighted(75, 25) });
    await app.ns.expectToReach(TraefikService, "web", { spec: weighted(100, 0) });
  });

  test("while traffic is down during an abort, the status and why say how much still goes to the bad version", async () => {
    const backend = { service: { name: "stable", port: { number: 80 } } };
    const rules = [{ http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }];
    const app = await onTrial({ trafficRouting: { nginx: { stableIngress: "site" } } }, ({ ns }) =>
      ns.create(Ingress, { metadata: { name: "site" }, spec: { rules } }),
    );
    await sandbox.kill("traffic");
    app.health = "bad";
    await app.expectStatus({ abort: true, message: expect.stringContaining("25% of traffic still goes") });
    await expectCause(
      app.ns,
      "Rollout/web",
      "Rollout",
      /25% of traffic still goes .*the traffic service failed/,
    );

    await sandbox.start("traffic");
    await app.expectStatus({ abort: true, message: expect.not.stringContaining("still goes") });
  });
});
