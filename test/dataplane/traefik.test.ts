import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Pod, Rollout } from "@slipway/resources";
import { ensureTools } from "@slipway/sandbox";
import { Gateway, GatewayClass, HTTPRoute } from "../../packages/routers/src/gateway-api/kinds.ts";
import { TraefikService } from "../../packages/routers/src/traefik/kinds.ts";
import { backend, gatewayCanary, headerStep } from "../support/gateway-api.ts";
import { App, describeWithCorpus, launch, podTemplate, rolloutManifest, shared } from "../support/index.ts";
import { servePods } from "./support/backends.ts";
import { Client } from "./support/client.ts";

const PORT = 8000;
const IngressRoute = { ...TraefikService, kind: "IngressRoute", plural: "ingressroutes" };

const hold = { pause: {} };
/** Traefik applies a change up to 2 s after it has accepted it. */
const delays = { scaleDownDelaySeconds: 6, abortScaleDownDelaySeconds: 6 };
/** Time for the pod's listener to start. */
const slowStart = { "slipway/sim-ready-after": "2s" };

async function deploy(strategy, createRoutes) {
  const app = await App.prepare(shared, strategy);
  const host = `${app.ns.name}.test`;
  await createRoutes(app.ns, host);
  await app.ns.create(Rollout, rolloutManifest(strategy, { template: podTemplate("v1", slowStart) }));
  await app.expectStatus({ phase: "Healthy" });
  return { app, client: new Client(PORT, host) };
}

async function httpRoute(ns, host) {
  const listeners = [{ name: "web", protocol: "HTTP", port: PORT, hostname: host }];
  await ns.create(Gateway, { metadata: { name: "edge" }, spec: { gatewayClassName: "traefik", listeners } });
  const rules = [{ backendRefs: [backend("stable"), backend("canary")] }];
  const spec = { parentRefs: [{ name: "edge" }], hostnames: [host], rules };
  await ns.create(HTTPRoute, { metadata: { name: "web" }, spec });
}

async function traefikService(ns, host) {
  const services = [backend("stable", { weight: 100 }), backend("canary", { weight: 0 })];
  await ns.create(TraefikService, { metadata: { name: "web" }, spec: { weighted: { services } } });
  const routes = [{ match: `Host(\`${host}\`)`, services: [{ kind: "TraefikService", name: "web" }] }];
  await ns.create(IngressRoute, { metadata: { name: "web" }, spec: { routes } });
}

const heldAt = (app, currentStepIndex) => app.expectStatus({ phase: "Paused", currentStepIndex });
const resume = (app) => app.editStatus({ pauseConditions: null });

/** Returns once the Rollout's status shows it. */
async function setReady(app, version, isReady) {
  const pods = (await app.ns.list(Pod)).filter(({ spec }) => spec.containers[0]!.image === `web:${version}`);
  const annotations = { "slipway/sim-ready": String(isReady) };
  await Promise.all(
    pods.map(({ metadata }) => app.ns.patch(Pod, metadata.name, { metadata: { annotations } })),
  );
  await app.expectStatus({ readyReplicas: 4 + (isReady ? pods.length : 0) });
}

describeWithCorpus("real requests through Traefik", () => {
  let traefik, stopPods;

  beforeAll(async () => {
    if (!process.env.TEST_PRIVATE_NETWORK) throw new Error("Run these with `npm run test:dataplane`.");
    stopPods = servePods(shared);
    const spec = { controllerName: "traefik.io/gateway-controller" };
    await shared.client.create(GatewayClass, { metadata: { name: "traefik" }, spec });
    const args = [
      "--providers.kubernetesgateway",
      "--providers.kubernetescrd",
      `--entrypoints.web.address=127.0.0.1:${PORT}`,
      "--global.checknewversion=false",
      "--global.sendanonymoususage=false",
    ];
    traefik = launch((await ensureTools(["traefik"])).traefik, args, { env: shared.env });
  });

  afterAll(async () => {
    traefik?.child.kill("SIGKILL");
    await Promise.all([traefik?.finished, stopPods?.()]);
  });

  const steps = [{ setWeight: 25 }, hold, { setWeight: 60 }, hold];
  const trafficRouting = { traefik: { weightedTraefikServiceName: "web" } };

  const ROUTES = [
    ["an HTTPRoute", (steps, more?) => gatewayCanary(steps, undefined, { ...delays, ...more }), httpRoute],
    [
      "a TraefikService",
      (steps, more?) => gatewayCanary(steps, undefined, { ...delays, trafficRouting, ...more }),
      traefikService,
    ],
  ];

  test.concurrent.each(ROUTES)(
    "follow the weights of %s through a release and an abort, and none fails",
    async (_, routed, routes) => {
      const { app, client } = await deploy(routed(steps), routes);
      await client.during(async () => {
        await app.release("v2", slowStart);
        await heldAt(app, 1);
        await client.expectShares({ v1: 75, v2: 25 });
        await resume(app);
        await heldAt(app, 3);
        await client.expectShares({ v1: 40, v2: 60 });
        await resume(app);
        await app.expectSizes({ v1: 0, v2: 4 });
        await client.expectShares({ v2: 100 });

        await app.release("v3", slowStart);
        await heldAt(app, 1);
        await client.expectShares({ v2: 75, v3: 25 });
        await app.editStatus({ abort: true });
        await app.expectSizes({ v1: 0, v2: 4, v3: 0 });
        await client.expectShares({ v2: 100 });
      });
      expect(client.failures).toEqual([]);
    },
  );

  test.concurrent("reach the canary by a header at any weight, until an abort", async () => {
    const header = [{ setCanaryScale: { replicas: 1 } }, headerStep({ prefix: "qa." }), hold];
    const strategy = gatewayCanary([...header, { setWeight: 30 }, hold], undefined, delays);
    const { app, client } = await deploy(strategy, httpRoute);
    const marked = { "X-Canary": "qa.team" };
    await client.during(async () => {
      await app.release("v2", slowStart);
      await heldAt(app, 2);
      await client.expectShares({ v2: 100 }, marked);
      await client.expectShares({ v1: 100 }, { "X-Canary": "not-qa.team" });
      await client.expectShares({ v1: 100 }, { "X-Canary": "qa-team" });
      await resume(app);
      await heldAt(app, 4);
      await client.expectShares({ v1: 70, v2: 30 });
      await client.expectShares({ v2: 100 }, marked);
      expect((await app.status()).canary!.weights!.verified).toBe(true);

      await app.editStatus({ abort: true });
      await client.expectShares({ v1: 100 }, marked);
      await app.expectSizes({ v1: 4, v2: 0 });
    });
    expect(client.failures).toEqual([]);
  });

  test.concurrent("are not mirrored by a gateway that would fail them", async () => {
    const mirror = { setMirrorRoute: { name: "shadow", match: [{ method: { exact: "GET" } }] } };
    const { app, client } = await deploy(
      gatewayCanary([{ setCanaryScale: { replicas: 1 } }, mirror, hold]),
      httpRoute,
    );
    await client.during(async () => {
      await app.release("v2", slowStart);
      await app.expectStatus({ message: expect.stringContaining("HTTPRouteRequestMirror") });
      await client.expectShares({ v1: 100 });
    });
    expect(client.failures).toEqual([]);
  });

  test.concurrent.each(ROUTES)(
    "are all answered over %s while a canary without weight crashes and recovers",
    async (_, routed, routes) => {
      // The scale stays at one pod, so that the crashed pod is not replaced by a healthy one.
      const warmUp = [{ setCanaryScale: { replicas: 1 } }, hold, { setWeight: 25 }, hold];
      const { app, client } = await deploy(routed(warmUp), routes);
      await client.during(async () => {
        await app.release("v2", slowStart);
        await heldAt(app, 1);
        await setReady(app, "v2", false);
        await client.expectShares({ v1: 100 });
        await resume(app);
        await app.expectStatus({ currentStepIndex: 2 });
        await client.expectShares({ v1: 100 });
        expect(await app.status()).toMatchObject({ currentStepIndex: 2, replicas: 5, readyReplicas: 4 });
        await setReady(app, "v2", true);
        await heldAt(app, 3);
        await client.expectShares({ v1: 75, v2: 25 });
      });
      expect(client.failures).toEqual([]);
    },
  );

  // Traefik sees the crash no later than Slipway does, so requests fail until it applies the next change.
  test.concurrent.each(ROUTES)(
    "return to stable over %s when a canary with weight crashes, and none fails after that",
    async (_, routed, routes) => {
      const { app, client } = await deploy(routed(steps), routes);
      await app.release("v2", slowStart);
      await client.expectShares({ v1: 75, v2: 25 });
      await setReady(app, "v2", false);
      await client.expectShares({ v1: 100 });
      await client.during(async () => {
        await setReady(app, "v2", true);
        await client.expectShares({ v1: 75, v2: 25 });
        await app.editStatus({ abort: true });
        await app.expectSizes({ v1: 4, v2: 0 });
      });
      expect(client.failures).toEqual([]);
    },
  );
});
