// What `slipway init` plans for apps of many shapes. Every plan must pass `lint`.
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { findApp } from "../../packages/cli/src/init/app.ts";
import { findingsIn } from "../../packages/cli/src/init/lint.ts";
import { planCanary } from "../../packages/cli/src/init/plan.ts";
import { readFiles } from "../../packages/cli/src/init/read.ts";
import { validate } from "../../services/analysis/src/lint/index.ts";
import {
  budget,
  deployment,
  hpa,
  httpRoute,
  ingress,
  service,
  virtualService,
} from "../support/plain-apps.ts";

async function planned(objects, wantedService?: string) {
  const found = { objects, where: "here", isBesideArgo: false, notes: [] };
  const app = findApp("web", found, wantedService);
  const { documents, notes } = planCanary(app, { notes: [] });
  expect(await findingsIn(documents, app, [validate])).toEqual([]);
  const printed = JSON.parse(JSON.stringify(documents.map(({ object }) => object)));
  const one = (kind) => printed.find((each) => each.kind === kind);
  return { printed, one, canary: one("Rollout").spec.strategy.canary, notes: notes.join("\n") };
}

const ingressClass = (name, controller, annotations = {}) => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "IngressClass",
  metadata: { name, annotations },
  spec: { controller },
});
const web = { name: "web", port: 80 };
const POD_LABELS = { plugins: { "slipway/pod-labels": { service: "web", manageSelector: true } } };
const NGINX = { nginx: { stableIngress: "site" } };
const gateway = (settings) => ({ plugins: { "argoproj-labs/gatewayAPI": settings } });
const to = (host, more = {}) => ({ destination: { host }, ...more });

test.each([
  ["no router", [], POD_LABELS],
  ["the class nginx", [ingress("nginx")], NGINX],
  [
    "two such Ingresses",
    [ingress("nginx"), ingress("nginx-internal", { name: "inner" })],
    { nginx: { stableIngresses: ["site", "inner"] } },
  ],
  [
    "a class that ingress-nginx runs",
    [ingress("public"), ingressClass("public", "k8s.io/ingress-nginx")],
    NGINX,
  ],
  [
    "the default class",
    [
      ingress(undefined),
      ingressClass("a", "k8s.io/ingress-nginx", { "ingressclass.kubernetes.io/is-default-class": "true" }),
    ],
    NGINX,
  ],
  [
    "the old class annotation",
    [ingress(undefined, { annotations: { "kubernetes.io/ingress.class": "nginx" } })],
    NGINX,
  ],
  [
    "F5's class nginx, which has no canaries",
    [ingress("nginx"), ingressClass("nginx", "nginx.org/ingress-controller")],
    POD_LABELS,
  ],
  ["an unknown class", [ingress("haproxy")], POD_LABELS],
  ["no class", [ingress(undefined)], POD_LABELS],
  [
    "an ALB with a named port",
    [ingress("alb", { port: { name: "http" } })],
    { alb: { ingress: "site", servicePort: 80 } },
  ],
  ["an ALB with an action of its own", [ingress("alb", { port: { name: "use-annotation" } })], POD_LABELS],
  ["an HTTPRoute", [httpRoute()], gateway({ httpRoute: "web" })],
  [
    "several routes",
    [httpRoute(), httpRoute(undefined, "inner"), httpRoute(undefined, "rpc", "GRPCRoute")],
    gateway({ httpRoutes: [{ name: "web" }, { name: "inner" }], grpcRoute: "rpc" }),
  ],
  [
    "a route that already splits",
    [
      httpRoute([
        [
          { ...web, weight: 9 },
          { name: "legacy", port: 80 },
        ],
      ]),
    ],
    POD_LABELS,
  ],
  ["a route that gives the Service no requests", [httpRoute([[{ ...web, weight: 0 }]])], POD_LABELS],
  [
    "a VirtualService",
    [virtualService()],
    { istio: { virtualService: { name: "web", routes: ["web-route-1"] } } },
  ],
  [
    "an Ingress and an HTTPRoute",
    [ingress("nginx"), httpRoute()],
    { ...NGINX, ...gateway({ httpRoute: "web" }) },
  ],
])("the router for %s", async (_name, objects, trafficRouting) => {
  const { canary } = await planned([deployment(), service(), ...objects]);
  expect(canary.trafficRouting).toEqual(trafficRouting);
});

test.each([
  httpRoute([[{ ...web, namespace: "shop" }]]),
  virtualService([{ route: [to("web.shop.svc.cluster.local")] }]),
])("a $kind that names a namespace counts only there, so the files need one too", async (route) => {
  const objects = [deployment(), service(), route];
  const routingIn = async (namespace) =>
    (await planned(objects.map((each) => ({ ...each, metadata: { ...each.metadata, namespace } })))).canary
      .trafficRouting;
  expect(await routingIn("shop")).not.toEqual(POD_LABELS);
  expect(await routingIn("other")).toEqual(POD_LABELS);
  await expect(planned(objects)).rejects.toThrow("give --namespace");
});

test.each([
  [{}, "NodePort"],
  [{ "alb.ingress.kubernetes.io/target-type": "ip" }, undefined],
])("behind an ALB with the annotations %j, the canary Service has the type %s", async (annotations, type) => {
  const own = { annotations: { "alb.ingress.kubernetes.io/healthcheck-path": "/up" } };
  const { one } = await planned([
    deployment(),
    service("web", { type: "NodePort" }, own),
    ingress("alb", { annotations }),
  ]);
  expect([one("Service").spec.type, one("Service").metadata.annotations]).toEqual([type, own.annotations]);
});

test("a BackendTLSPolicy is extended to the canary Service", async () => {
  const target = { group: "", kind: "Service", name: "web", sectionName: "http" };
  const spec = { targetRefs: [target], validation: { hostname: "web.example" } };
  const policy = { ...httpRoute(), kind: "BackendTLSPolicy", spec };
  const { one } = await planned([deployment(), service(), httpRoute(), policy]);
  expect(one(policy.kind).spec).toEqual({ ...spec, targetRefs: [target, { ...target, name: "web-canary" }] });
});

test("a route's other rules stay as they were, and the one that already splits is named", async () => {
  const [other, split] = [[{ name: "docs", port: 80 }], [web, { name: "legacy", port: 80 }]];
  const { one, notes } = await planned([deployment(), service(), httpRoute([other, [web], split])]);
  const weighted = [
    { ...web, weight: 100 },
    { name: "web-canary", port: 80, weight: 0 },
  ];
  expect(one("HTTPRoute").spec).toEqual(httpRoute([other, weighted, split]).spec);
  expect(notes).toContain("no weight on a rule of HTTPRoute web (it already splits requests)");
});

test("the canary's host gets the stable one's subset and DestinationRule", async () => {
  const host = "web.default.svc.cluster.local";
  const spec = {
    host,
    trafficPolicy: { tls: { mode: "ISTIO_MUTUAL" } },
    subsets: [{ name: "all", labels: { app: "web" } }],
  };
  const rule = {
    apiVersion: "networking.istio.io/v1",
    kind: "DestinationRule",
    metadata: { name: "web" },
    spec,
  };
  const routes = [
    { name: "main", route: [to("docs")] },
    { name: "main", route: [{ destination: { host, subset: "all" } }] },
  ];
  const { one, canary } = await planned([deployment(), service(), rule, virtualService(routes)]);
  const canaryHost = host.replace("web", "web-canary");
  expect(one("DestinationRule")).toMatchObject({
    metadata: { name: "web-canary" },
    spec: { ...spec, host: canaryHost },
  });
  expect(one("VirtualService").spec.http[1].route[1]).toEqual({
    destination: { host: canaryHost, subset: "all" },
    weight: 0,
  });
  expect(canary.trafficRouting.istio.virtualService.routes).toEqual(["web-route-2"]);
});

describe("the Service", () => {
  test("is the one that a route leads to, and the others are named", async () => {
    const { canary, notes } = await planned([
      deployment(),
      service("web"),
      service("front"),
      httpRoute([[{ ...web, name: "front" }]]),
    ]);
    expect(canary).toMatchObject({ stableService: "front", canaryService: "front-canary" });
    expect(notes).toContain("Service web is left as it is");
  });

  test("can be chosen", async () => {
    const { canary } = await planned([deployment(), service("web"), service("inner")], "inner");
    expect(canary.trafficRouting.plugins["slipway/pod-labels"].service).toBe("inner");
  });

  test("is left alone if it also selects another workload, which a split would shut out", async () => {
    const other = deployment({}, "legacy", { app: "web", track: "old" });
    const { printed, canary, notes } = await planned([deployment(), other, service(), ingress("nginx")]);
    expect([printed.length, Object.keys(canary)]).toEqual([1, ["steps"]]);
    expect(notes).toContain("it also selects the pods of Deployment legacy");
  });

  test("has an internal copy for the canary, under a free name, that a ServiceMonitor would find", async () => {
    const exposed = service(
      "web",
      { type: "LoadBalancer", clusterIP: "192.0.2.1", ports: [{ port: 80, nodePort: 30080 }] },
      {
        labels: { app: "web", "helm.sh/chart": "web-1" },
        annotations: { "prometheus.io/scrape": "true", "example.com/dns": "shop" },
      },
    );
    const { one } = await planned([
      deployment(),
      exposed,
      service("web-canary", { selector: { app: "x" } }),
      ingress("nginx"),
    ]);
    expect(one("Service")).toEqual({
      apiVersion: "v1",
      kind: "Service",
      metadata: {
        name: "web-canary-2",
        labels: { app: "web" },
        annotations: { "prometheus.io/scrape": "true" },
      },
      spec: { selector: { app: "web" }, ports: [{ port: 80 }] },
    });
  });
});

test("an HPA is retargeted without what the API server added, and the Rollout then has no replicas", async () => {
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": "{}", team: "shop" };
  const live = { ...hpa, metadata: { name: "web", uid: "1", resourceVersion: "2", annotations }, status: {} };
  const { one, notes } = await planned([deployment(), live, budget]);
  expect(one(hpa.kind)).toEqual({
    ...hpa,
    metadata: { name: "web", annotations: { team: "shop" } },
    spec: {
      ...hpa.spec,
      scaleTargetRef: { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", name: "web" },
    },
  });
  expect(one("Rollout").spec).not.toHaveProperty("replicas");
  expect(notes).toContain("PodDisruptionBudget web needs no change");
});

test("KEDA's ScaledObject is retargeted, and the HPA that it owns is not", async () => {
  const scaled = {
    apiVersion: "keda.sh/v1alpha1",
    kind: "ScaledObject",
    metadata: { name: "web" },
    spec: { scaleTargetRef: { name: "web", envSourceContainerName: "app" } },
  };
  const owned = {
    ...hpa,
    metadata: { name: "keda-hpa-web", ownerReferences: [{ kind: "ScaledObject", controller: true }] },
  };
  const { printed } = await planned([deployment(), scaled, owned]);
  expect(printed.map(({ kind }) => kind)).toEqual(["Rollout", "ScaledObject"]);
  expect(printed[1].spec.scaleTargetRef).toMatchObject({ kind: "Rollout", envSourceContainerName: "app" });

  const fromEnv = { ...scaled, spec: { ...scaled.spec, triggers: [{ metadata: { hostFromEnv: "HOST" } }] } };
  await expect(planned([deployment(), fromEnv])).rejects.toThrow('the ScaledObject "web" has hostFromEnv');
});

test("the Rollout keeps the Deployment's size and timing", async () => {
  const strategy = { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
  const { one } = await planned([deployment({ replicas: 7, minReadySeconds: 10, strategy })]);
  expect(one("Rollout").spec).toMatchObject({
    replicas: 7,
    minReadySeconds: 10,
    strategy: { canary: strategy.rollingUpdate },
  });
});

const rollout = (name, spec) => ({
  apiVersion: "argoproj.io/v1alpha1",
  kind: "Rollout",
  metadata: { name },
  spec,
});
const within = (namespace) => ({ ...deployment(), metadata: { name: "web", namespace } });

test.each(
  [
    [[service()], 'there is no Deployment "web" here'],
    [[within("a"), within("b")], "choose one with --namespace"],
    [[deployment({ strategy: { type: "Recreate" } })], "a canary runs two versions at once"],
    [
      [deployment(), rollout("shop", { workloadRef: { kind: "Deployment", name: "web" } })],
      'the Rollout "shop" already runs',
    ],
    [[deployment(), rollout("web", {})], 'there is already a Rollout "web"'],
    [[deployment(), service()], 'no Service "nope" selects', "nope"],
  ].map(([objects, message, wanted]) => ({ objects, message, wanted })),
)("refuses: $message", async ({ objects, message, wanted }) => {
  await expect(planned(objects, wanted)).rejects.toThrow(message);
});

test.each([
  [[{ ...deployment(), spec: { template: {} } }], "0.yaml:5: fault: Deployment: spec.selector"],
  [[deployment(), service("web", { ports: 80 })], "fault: Service: spec.ports"],
  [[deployment(), deployment({ replicas: 9 })], '0.yaml has another "web"'],
])("files are refused with the place of the fault: %#", async (objects, message) => {
  const dir = mkdtempSync(join(process.env.TEST_SCRATCH ?? tmpdir(), "init-"));
  objects.forEach((object, index) => writeFileSync(join(dir, `${index}.yaml`), stringify(object)));
  await expect(readFiles([dir], {})).rejects.toThrow(message);
});
