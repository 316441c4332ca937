import { describe, expect, test } from "@jest/globals";
import { check } from "../../packages/cli/src/lint/check.ts";
import { ROUTERS } from "../../packages/routers/src/index.ts";
import { validate } from "../../services/analysis/src/lint/index.ts";

const object = (apiVersion: string, kind: string, name: string, spec, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  spec,
});
const service = (name: string, selector = {}) =>
  object("v1", "Service", name, { selector: { app: "web", ...selector }, ports: [{ port: 80 }] });
const ingress = (name: string, port) =>
  object("networking.k8s.io/v1", "Ingress", "web", {
    rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend: { service: { name, port } } }] } }],
  });
const virtualService = (...hosts: string[]) =>
  object("networking.istio.io/v1alpha3", "VirtualService", "web", {
    http: [{ route: hosts.map((host, index) => ({ destination: { host }, weight: index ? 0 : 100 })) }],
  });
const httpRoute = (...names: string[]) =>
  object("gateway.networking.k8s.io/v1", "HTTPRoute", "web", {
    rules: [{ backendRefs: names.map((name) => ({ name, port: 80 })) }],
  });
const traefikService = (...names: string[]) =>
  object("traefik.io/v1alpha1", "TraefikService", "web", {
    weighted: { services: names.map((name) => ({ name, port: 80 })) },
  });
const trafficSplit = (uid: string) =>
  object("split.smi-spec.io/v1alpha1", "TrafficSplit", "web", undefined, {
    ownerReferences: [
      { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", name: "web", uid, controller: true },
    ],
  });

function rolloutWith(trafficRouting, steps = [{ setWeight: 20 }] as object[], metadata = {}) {
  const usesServices = trafficRouting.plugins?.["slipway/pod-labels"] === undefined;
  const services = usesServices && { stableService: "stable", canaryService: "canary" };
  const spec = {
    replicas: 5,
    selector: { matchLabels: { app: "web" } },
    template: {
      metadata: { labels: { app: "web" } },
      spec: { containers: [{ name: "web", image: "web:1" }] },
    },
    strategy: { canary: { ...services, trafficRouting, steps } },
  };
  return object("argoproj.io/v1alpha1", "Rollout", "web", spec, metadata);
}

/** `live` is what the cluster holds, if there is one. */
async function said(files, live?, checked = files.slice(0, 1)) {
  const inFile = (each) => ({ object: each, source: { file: "all.yaml", lineOf: () => 1 } });
  const context = {
    others: [
      ...[...files.slice(checked.length), service("stable"), service("canary")].map(inFile),
      ...(live ?? []).map((each) => ({ object: each })),
    ],
    isComplete: () => live !== undefined,
    ...(live && {
      list: async ({ kind }) => ({ objects: live.filter((each) => each.kind === kind), isComplete: true }),
    }),
  };
  const entries = files.length > 0 ? checked.map(inFile) : [{ object: live[0] }];
  const findings = (await check(entries, context, [validate])).flat();
  return findings.map(
    ({ severity, field, message }) => `${severity} ${field.replace(/.*trafficRouting./, "")}: ${message}`,
  );
}

const GATEWAY = "argoproj-labs/gatewayAPI";
const ROWS = {
  alb: [
    { ingress: "web", servicePort: 80 },
    ingress("stable", { name: "use-annotation" }),
    ingress("stable", { name: "http" }),
    /^fault alb.ingress: .*port name use-annotation/,
  ],
  nginx: [
    { stableIngress: "web" },
    ingress("stable", { number: 80 }),
    ingress("other", { number: 80 }),
    /^fault nginx.stableIngress: .*no rules using service stable/,
  ],
  istio: [
    { virtualService: { name: "web" } },
    virtualService("stable", "canary"),
    virtualService("stable"),
    /^fault istio.virtualService.name: .*canary/,
  ],
  traefik: [
    { weightedTraefikServiceName: "web" },
    traefikService("stable", "canary"),
    traefikService("other"),
    /^fault traefik.weightedTraefikServiceName: .*no entry for Service "stable"/,
  ],
  smi: [{}, trafficSplit("live"), trafficSplit("another"), /^fault smi.trafficSplitName: .*not owned/],
  [GATEWAY]: [
    { httpRoute: "web" },
    httpRoute("stable", "canary"),
    httpRoute("other"),
    /^fault .*httpRoute: .*stable/,
  ],
  "slipway/pod-labels": [
    { service: "web" },
    service("web", { "shipper-traffic-status": "enabled" }),
    service("web", { "rollouts-pod-template-hash": "abc" }),
    /^fault .*service: must not select one revision/,
  ],
};

test("the table has every router", () => {
  expect(Object.keys(ROWS).sort()).toEqual(ROUTERS.map(({ name }) => name).sort());
});

describe.each(Object.entries(ROWS))("%s", (name, [settings, sound, broken, fault]) => {
  const routing = name.includes("/") ? { plugins: { [name]: settings } } : { [name]: settings };
  const inFile = rolloutWith(routing);
  const inShop = (each) => ({ ...each, metadata: { namespace: "shop", uid: "live", ...each.metadata } });
  const live = inShop(inFile);
  const found = [expect.stringMatching(fault)];

  test("is checked in the files", async () => {
    expect(await said([live, sound])).toEqual([]);
    expect(await said([inFile, broken])).toEqual(found);
  });

  test("is checked in the cluster, where a file takes the place of its object", async () => {
    const file = rolloutWith(routing, undefined, { namespace: "shop" });
    expect(await said([], [live, inShop(sound)])).toEqual([]);
    expect(await said([], [live, inShop(broken)])).toEqual(found);
    expect(await said([file, sound], [live, inShop(broken)])).toEqual([]);
    expect(await said([file, broken], [live, inShop(sound)])).toEqual(found);
  });

  test("lacks its object only if the cluster says so", async () => {
    const unlessCreated = (pattern) => [expect.stringMatching(pattern)].filter(() => name !== "smi");
    expect(await said([inFile])).toEqual(unlessCreated(/^note .*"web" is not in these files$/));
    expect(await said([], [live])).toEqual(unlessCreated(/^fault .*not found/));
  });
});

test("a later step's route is checked too", async () => {
  const match = [{ headerName: "x", headerValue: { exact: "y" } }];
  const routing = { istio: { virtualService: { name: "web" } }, managedRoutes: [{ name: "beta" }] };
  const tcp = virtualService("stable", "canary");
  tcp.spec = { tcp: tcp.spec.http };
  expect(await said([rolloutWith(routing), tcp])).toEqual([]);
  expect(
    await said([rolloutWith(routing, [{ setWeight: 20 }, { setHeaderRoute: { name: "beta", match } }]), tcp]),
  ).toEqual([expect.stringMatching(/^fault managedRoutes: .*need a weighted HTTP route/)]);
});

test("a Rollout with no namespace may be meant for the one that its routes name", async () => {
  const istio = { istio: { virtualService: { name: "web" } } };
  const qualified = virtualService("stable.shop.svc.cluster.local", "canary.shop.svc.cluster.local");
  expect(await said([rolloutWith(istio), qualified])).toEqual([]);
  expect(await said([rolloutWith(istio, undefined, { namespace: "blog" }), qualified])).toEqual([
    expect.stringMatching(/^fault/),
  ]);
  const gateway = { plugins: { [GATEWAY]: { httpRoute: "web", namespace: "shop" } } };
  expect(await said([rolloutWith(gateway), httpRoute("stable", "canary")])).toEqual([]);
});

test("a selector that matches no route in the files is not a fault", async () => {
  const routing = { plugins: { [GATEWAY]: { httpRouteSelector: { matchLabels: { app: "web" } } } } };
  expect(await said([rolloutWith(routing)])).toEqual([expect.stringMatching(/^note /)]);
});

test("a live InvalidSpec is reported, and only once", async () => {
  const invalid = (message: string) => ({
    ...rolloutWith({ nginx: { stableIngress: "web" } }, undefined, { namespace: "shop" }),
    status: { conditions: [{ type: "InvalidSpec", status: "True", message }] },
  });
  expect(await said([], [invalid("refused"), ingress("stable", { number: 80 })])).toEqual([
    "fault status.conditions: its controller reports InvalidSpec: refused",
  ]);
  expect(
    await said([], [invalid('spec.strategy: Ingress "web" not found in namespace "shop"')]),
  ).toHaveLength(1);
});

describe.each([[{}], [{ namespace: "shop" }]])("a header route, with the metadata %j,", (metadata) => {
  const match = [{ headerName: "x", headerValue: { exact: "y" } }];
  const steps = [{ setHeaderRoute: { name: "qa", match } }];
  const behind = (routing) => rolloutWith({ ...routing, managedRoutes: [{ name: "qa" }] }, steps, metadata);
  const changed = (each, spec, name = "web") => ({
    ...each,
    metadata: { name, ...metadata },
    spec: { ...each.spec, ...spec },
  });

  test("does not compete with its own VirtualService", async () => {
    const own = virtualService("stable", "canary");
    const http = [
      { match: [{ headers: { beta: { exact: "1" } } }], route: [{ destination: { host: "beta" } }] },
      { name: "main", ...own.spec.http[0] },
    ];
    const rollout = behind({ istio: { virtualService: { name: "web", routes: ["main"] } } });
    expect(await said([rollout, changed(own, { hosts: ["a"], gateways: ["edge/gw"], http })])).toEqual([]);
  });

  test("is checked against the other routes of its gateway", async () => {
    const parentRefs = [{ name: "edge" }];
    const rules = [{ matches: [{ queryParams: [{ name: "beta", value: "1" }] }] }];
    const files = [
      behind({ plugins: { [GATEWAY]: { httpRoute: "web" } } }),
      changed(httpRoute("stable", "canary"), { parentRefs }),
      changed(httpRoute(), { parentRefs, rules }, "other"),
    ];
    expect(await said(files)).toEqual([expect.stringMatching(/^fault .*would outrank route/)]);
  });
});
