import { expect, test } from "@jest/globals";
import {
  EndpointSlice,
  ReplicaSet,
  Rollout,
  SCALE_DOWN_DEADLINE_ANNOTATION,
  Service,
} from "@slipway/resources";
import {
  Gateway,
  GatewayClass,
  GRPCRoute,
  HTTPRoute,
  TCPRoute,
  TLSRoute,
} from "../../packages/routers/src/gateway-api/kinds.ts";
import { backend, gatewayCanary, headerStep } from "../support/gateway-api.ts";
import {
  App,
  describeWithCorpus,
  eventually,
  podTemplate,
  rolloutManifest,
  shared,
} from "../support/index.ts";

const IN_PROGRESS = "rollouts.argoproj.io/gatewayapi-canary";
const hold = { pause: {} };
const onePod = { setCanaryScale: { replicas: 1 } };
const divided = { backendRefs: [backend("stable"), backend("canary")] };

function createRoute(ns, rules = [divided], kind = HTTPRoute, more = {}) {
  const spec = { parentRefs: [{ name: "edge" }], rules, ...more };
  return ns.create(kind, { metadata: { name: "web", labels: { app: "web" } }, spec });
}

async function deploy(strategy, prepare = ({ ns }) => createRoute(ns)) {
  const app = await App.prepare(shared, strategy);
  const prepared = await prepare(app);
  await app.ns.create(Rollout, rolloutManifest(strategy, { replicas: 2 }));
  await app.expectStatus({ phase: "Healthy" });
  return { app, ns: app.ns, prepared };
}

/** Waits until each rule has these backends and weights, and returns the route. */
function expectWeights(ns, wanted, kind = HTTPRoute) {
  return eventually(async () => {
    const route = await ns.get(kind, "web");
    const weights = route.spec.rules.map(({ backendRefs }) =>
      Object.fromEntries(backendRefs.map(({ name, weight }) => [name, weight])),
    );
    expect(weights).toEqual(wanted);
    return route;
  });
}

const heldAt = (app, currentStepIndex) => app.expectStatus({ phase: "Paused", currentStepIndex });
const resume = (app) => app.editStatus({ pauseConditions: null });

describeWithCorpus("the Gateway API router", () => {
  test.concurrent(
    "keeps endpoints when the selectors gain a label, and gives the weight back on deletion",
    async () => {
      const { app, ns } = await deploy(gatewayCanary([{ setWeight: 30 }, hold]));
      const labels = { tier: "front" };
      for (const name of ["stable", "canary"]) await ns.patch(Service, name, { spec: { selector: labels } });
      await ns.patch(Rollout, "web", { spec: { template: { metadata: { labels } } } });
      await heldAt(app, 1);
      await expectWeights(ns, [{ stable: 70, canary: 30 }]);
      await eventually(async () => {
        const counts = (await ns.list(EndpointSlice)).map(({ metadata, endpoints }) => [
          metadata.labels["kubernetes.io/service-name"],
          endpoints?.length,
        ]);
        expect(Object.fromEntries(counts)).toEqual({ stable: 2, canary: 1 });
      });

      await ns.delete(Rollout, "web");
      const { metadata } = await expectWeights(ns, [{ stable: 100, canary: 0 }]);
      expect(metadata.labels).toEqual({ app: "web" });
    },
  );

  test.concurrent(
    "keeps a header rule apart from the weights, and leaves the user's rules as they were",
    async () => {
      const shop = {
        name: "shop",
        matches: [{ path: { value: "/shop" }, queryParams: [{ name: "lang", value: "en" }] }],
        filters: [{ type: "RequestHeaderModifier", requestHeaderModifier: { remove: ["X-Debug"] } }],
        timeouts: { request: "5s" },
        backendRefs: [backend("stable", { weight: 100 }), backend("canary", { weight: 0 })],
      };
      const preview = { matches: [{ path: { value: "/preview" } }], backendRefs: [backend("canary")] };
      const steps = [
        onePod,
        headerStep({ exact: "yes" }),
        hold,
        { setWeight: 30 },
        hold,
        { setWeight: 100 },
        hold,
      ];
      const { app, ns, prepared } = await deploy(gatewayCanary(steps), (it) =>
        createRoute(it.ns, [shop, preview]),
      );
      const withHeader = (weights) => [weights, { canary: 1 }, { canary: 1 }];

      await app.release("v2");
      await heldAt(app, 2);
      await expectWeights(ns, withHeader({ stable: 100, canary: 0 }));
      await resume(app);
      await heldAt(app, 4);
      const route = await expectWeights(ns, withHeader({ stable: 70, canary: 30 }));
      expect(route.metadata.labels).toEqual({ app: "web", [IN_PROGRESS]: "in-progress" });
      expect(route.spec.rules[2]).toMatchObject({
        name: "qa",
        filters: shop.filters,
        timeouts: shop.timeouts,
        matches: [{ ...shop.matches[0], headers: [{ type: "Exact", name: "X-Canary", value: "yes" }] }],
      });

      await resume(app);
      await heldAt(app, 6);
      await expectWeights(ns, withHeader({ stable: 0, canary: 100 }));
      await resume(app);
      await app.expectStatus({ phase: "Healthy" });
      const { spec, metadata } = await expectWeights(ns, [{ stable: 100, canary: 0 }, { canary: 1 }]);
      expect([spec, metadata.labels, metadata.annotations]).toEqual([
        prepared.spec,
        { app: "web" },
        undefined,
      ]);
    },
  );

  test.concurrent(
    "repairs a route that was reset to its manifest, and otherwise writes nothing",
    async () => {
      const { app, ns } = await deploy(gatewayCanary([{ setWeight: 50 }, headerStep({ prefix: "y" }), hold]));
      const wanted = [{ stable: 50, canary: 50 }, { canary: 1 }];
      await app.release("v2");
      await heldAt(app, 2);
      await expectWeights(ns, wanted);

      await ns.patch(HTTPRoute, "web", {
        metadata: { labels: { [IN_PROGRESS]: null } },
        spec: { rules: [divided] },
      });
      expect((await expectWeights(ns, wanted)).metadata.labels).toHaveProperty([IN_PROGRESS]);

      const counter = new RegExp(`^rollout_reconcile_count{.*namespace="${ns.name}".*} (\\d+)`, "m");
      const passes = async () => Number(counter.exec(await shared.metrics("analysis"))![1]);
      const wake = async (round) => {
        const before = await passes();
        await ns.patch(HTTPRoute, "web", { metadata: { annotations: { round: String(round) } } });
        await eventually(async () => expect(await passes()).toBeGreaterThan(before));
      };
      await wake(0);
      const writes = ns.writes();
      for (let round = 1; round <= 5; round++) await wake(round);
      expect(writes.map(({ objectRef }) => objectRef.resource)).toContain("httproutes");
      expect(ns.writes()).toEqual(writes);
    },
  );

  test.concurrent("names a missing route, and recovers when it appears", async () => {
    const strategy = gatewayCanary([{ setWeight: 50 }, hold]);
    const app = await App.prepare(shared, strategy);
    await app.ns.create(Rollout, rolloutManifest(strategy, { replicas: 1 }));
    const message = expect.stringContaining('httpRoute: Invalid value: "web": HTTPRoute not found');
    await app.expectStatus({
      phase: "Degraded",
      conditions: expect.arrayContaining([expect.objectContaining({ type: "InvalidSpec", message })]),
    });
    await createRoute(app.ns);
    await app.expectStatus({ phase: "Healthy" });
    await expectWeights(app.ns, [{ stable: 100, canary: 0 }]);
  });

  test.concurrent(
    "keeps an aborted canary until the gateway confirms weight 0, and for the delay after",
    async () => {
      const strategy = gatewayCanary([{ setWeight: 50 }, hold], undefined, { abortScaleDownDelaySeconds: 5 });
      const { app, ns } = await deploy(strategy);
      const confirm = async (weights) => {
        const { generation } = (await expectWeights(ns, [weights])).metadata;
        const conditions = ["Accepted", "ResolvedRefs"].map((type) => ({
          type,
          status: "True",
          reason: type,
          message: "",
          observedGeneration: generation,
          lastTransitionTime: new Date().toISOString(),
        }));
        const parents = [{ parentRef: { name: "edge" }, controllerName: "example.com/stand-in", conditions }];
        await ns.patch(HTTPRoute, "web", { status: { parents } }, "status");
      };
      const expectRecord = (weight, verified, more = {}) =>
        app.expectStatus({ canary: { weights: { canary: { weight }, verified } }, ...more });

      await confirm({ stable: 100, canary: 0 });
      await expectRecord(0, true);
      await app.release("v2");
      await expectRecord(50, false, { currentStepIndex: 0 });
      await confirm({ stable: 50, canary: 50 });
      await heldAt(app, 1);

      const stopRecording = await app.record(ReplicaSet);
      await app.editStatus({ abort: true });
      await expectRecord(0, false, { phase: "Degraded" });
      await app.edit({ revisionHistoryLimit: 9 });
      await expectRecord(0, false);
      const canary = await app.hash("v2");
      const held = (await stopRecording()).filter(({ metadata }) => metadata.name.endsWith(canary));
      expect(held.length).toBeGreaterThan(0);
      for (const { spec, metadata } of held)
        expect([spec.replicas, metadata.annotations[SCALE_DOWN_DEADLINE_ANNOTATION]]).toEqual([1, undefined]);

      const confirmedAt = Date.now();
      await confirm({ stable: 100, canary: 0 });
      await app.expectSizes({ v1: 2, v2: 0 });
      expect(Date.now() - confirmedAt).toBeGreaterThanOrEqual(5000);
    },
  );

  test.concurrent(
    "weighs all four kinds of route, an experiment included, and swaps with pingPong",
    async () => {
      const kinds = [HTTPRoute, GRPCRoute, TCPRoute, TLSRoute];
      const settings = {
        httpRouteSelector: { matchLabels: { app: "web" } },
        grpcRoute: "web",
        tcpRoutes: [{ name: "web" }],
        tlsRoute: "web",
      };
      const trial = {
        experiment: {
          templates: [{ name: "trial", specRef: "canary", weight: 10, service: { name: "trial" } }],
        },
      };
      const strategy = gatewayCanary(
        [{ setWeight: 20 }, headerStep({ regex: "y.*" }), trial, hold],
        settings,
        {
          stableService: undefined,
          canaryService: undefined,
          pingPong: { pingService: "ping", pongService: "pong" },
        },
      );
      const rules = [{ backendRefs: [backend("ping"), backend("pong")] }];
      const { app, ns } = await deploy(strategy, async (it) => {
        for (const kind of kinds)
          await createRoute(it.ns, rules, kind, kind === TLSRoute ? { hostnames: ["web.test"] } : {});
      });
      const [stable, canary] =
        (await app.status()).canary!.stablePingPong === "ping" ? ["ping", "pong"] : ["pong", "ping"];
      const expectAll = async (weights, headerRules) => {
        for (const kind of kinds)
          await expectWeights(ns, [weights, ...(kind === GRPCRoute ? headerRules : [])], kind);
      };

      const containers = [{ name: "web", image: "web:v2", ports: [{ containerPort: 8080 }] }];
      await app.edit({ template: { ...podTemplate("v2"), spec: { containers } } });
      await expectAll({ [stable]: 70, [canary]: 20, trial: 10 }, [{ [canary]: 1 }]);
      await app.editStatus({ currentStepIndex: 3 });
      await heldAt(app, 3);
      await expectAll({ [stable]: 80, [canary]: 20 }, [{ [canary]: 1 }]);
      await resume(app);
      await expectAll({ [stable]: 0, [canary]: 100 }, []);
      await app.expectStatus({ phase: "Healthy", canary: { stablePingPong: canary } });
    },
  );

  test.concurrent("mirrors only once the GatewayClass says that it can", async () => {
    const match = [{ method: { exact: "GET" }, path: { prefix: "/api" } }];
    const steps = [onePod, { setMirrorRoute: { name: "shadow", percentage: 35, match } }, hold];
    const { app, ns } = await deploy(gatewayCanary(steps));
    const listeners = [{ name: "web", protocol: "HTTP", port: 80 }];
    await ns.create(GatewayClass, {
      metadata: { name: ns.name },
      spec: { controllerName: "example.com/stand-in" },
    });
    await ns.create(Gateway, { metadata: { name: "edge" }, spec: { gatewayClassName: ns.name, listeners } });
    await app.release("v2");
    await app.expectStatus({ phase: "Degraded", message: expect.stringContaining("HTTPRouteRequestMirror") });

    const supportedFeatures = [
      { name: "HTTPRouteRequestMirror" },
      { name: "HTTPRouteRequestPercentageMirror" },
    ];
    await shared.client.patch(
      GatewayClass,
      { name: ns.name },
      { status: { supportedFeatures } },
      { subresource: "status" },
    );
    await heldAt(app, 2);
    const idle = { stable: 100, canary: 0 };
    expect((await expectWeights(ns, [idle, idle])).spec.rules[0]).toMatchObject({
      name: "shadow",
      matches: [{ method: "GET", path: { type: "PathPrefix", value: "/api" } }],
      filters: [{ type: "RequestMirror", requestMirror: { backendRef: backend("canary"), percent: 35 } }],
    });
    await app.editStatus({ abort: true });
    await expectWeights(ns, [idle]);
  });

  test.concurrent(
    "touches a route in another namespace only where it refers to the Rollout's Services",
    async () => {
      const edge = await shared.namespace();
      const strategy = gatewayCanary([{ setWeight: 50 }, hold], { httpRoute: "web", namespace: edge.name });
      const app = await App.prepare(shared, strategy);
      const theirs = await createRoute(edge);
      await app.ns.create(Rollout, rolloutManifest(strategy, { replicas: 1 }));
      await app.expectStatus({ message: expect.stringContaining("backendRef was not found in httpRoute") });
      expect(await edge.get(HTTPRoute, "web")).toEqual(theirs);

      const ours = {
        backendRefs: ["stable", "canary"].map((name) => backend(name, { namespace: app.ns.name })),
      };
      await edge.patch(HTTPRoute, "web", { spec: { rules: [divided, ours] } });
      await app.expectStatus({ phase: "Healthy" });
      await expectWeights(edge, [
        { stable: 1, canary: 1 },
        { stable: 100, canary: 0 },
      ]);
    },
  );
});
