// For each router: its settings, the objects that a user brings, and a reading of the stored objects, written apart
// from the router itself, that says which pod selectors get requests.
import { TRAFFIC_LABEL } from "@slipway/resources";

const services = { stableService: "stable", canaryService: "canary" };
const named = (rest) => ({ metadata: { name: "web" }, ...rest });
const behind = (world, service) => world.get("Service", service).spec.selector;
const byService = (world, weights) => weights.map(([name, weight]) => [name, weight, behind(world, name)]);

const ingress = (name, port) =>
  named({
    spec: {
      rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend: { service: { name, port } } }] } }],
    },
  });
const virtualService = (...destinations) =>
  named({
    spec: {
      http: [
        {
          name: "main",
          route: destinations.map((destination, index) => ({ destination, weight: index === 0 ? 100 : 0 })),
        },
      ],
    },
  });
const istioDestinations = (world) =>
  world.get("VirtualService", "web").spec.http.flatMap(({ name, route }) =>
    route.map(({ destination, weight = route.length === 1 ? 100 : 0 }) => ({
      ...destination,
      weight,
      rule: name,
    })),
  );
const istioHostShares = (world) =>
  istioDestinations(world).map(({ rule, host, weight }) => [`${rule}/${host}`, weight, behind(world, host)]);
const pingPong = { pingService: "ping", pongService: "pong" };
const albRouting = { alb: { ingress: "web", rootService: "root", servicePort: 80 } };
function albShares(world) {
  const action = world.get("Ingress", "web").metadata.annotations["alb.ingress.kubernetes.io/actions.root"];
  return byService(
    world,
    JSON.parse(action).ForwardConfig.TargetGroups.map(({ ServiceName, Weight }) => [ServiceName, Weight]),
  );
}
const pair = [
  { name: "stable", port: 80, weight: 100 },
  { name: "canary", port: 80, weight: 0 },
];

/** The canary's part of the requests, where weights are relative to their sum. */
function relative(shares) {
  const canaryShare = (world) => {
    const main = shares(world).filter(([name]) => !name.startsWith("qa/"));
    const sum = (list) => list.reduce((total, [, weight]) => total + weight, 0);
    return sum(main.filter(([name]) => name.endsWith("canary"))) / sum(main);
  };
  return { shares, canaryShare };
}

/** ingress-nginx takes a total under 100 for 100. */
function nginxShares(world) {
  const { annotations = {} } = world.get("Ingress", "web-web-canary")?.metadata ?? {};
  const [weight, total] = ["weight", "weight-total"].map((key) =>
    Number(annotations[`nginx.ingress.kubernetes.io/canary-${key}`] ?? 0),
  );
  return byService(world, [
    ["stable", Math.max(total, 100) - weight],
    ["canary", weight],
  ]);
}

const traefikEntries = (world) => world.get("TraefikService", "web").spec.weighted.services;

/**
 * `shares` gives `[destination, weight, pod selector]` for every destination. `needed` gives those without whose pods
 * the router fails every request. `totals` are the values of `maxTrafficWeight` to try.
 */
export const ROUTED_MODELS = {
  "Gateway API": {
    canary: {
      ...services,
      trafficRouting: { plugins: { "argoproj-labs/gatewayAPI": { httpRoute: "web" } } },
    },
    hasHeaderRoutes: true,
    objects: { HTTPRoute: named({ spec: { rules: [{ backendRefs: pair }] } }) },
    totals: [undefined, 10, 1000],
    ...relative((world) =>
      world
        .get("HTTPRoute", "web")
        .spec.rules.flatMap(({ name: rule, backendRefs }) =>
          backendRefs.map(({ name, weight = 1 }) => [`${rule}/${name}`, weight, behind(world, name)]),
        ),
    ),
  },
  "Istio hosts": {
    canary: { ...services, trafficRouting: { istio: { virtualService: { name: "web", routes: ["main"] } } } },
    hasHeaderRoutes: true,
    objects: { VirtualService: virtualService({ host: "stable" }, { host: "canary" }) },
    ...relative(istioHostShares),
  },
  "Istio subsets": {
    canary: {
      trafficRouting: {
        istio: {
          virtualService: { name: "web", routes: ["main"] },
          destinationRule: { name: "web", stableSubsetName: "stable", canarySubsetName: "canary" },
        },
      },
    },
    hasHeaderRoutes: true,
    objects: {
      VirtualService: virtualService({ host: "web", subset: "stable" }, { host: "web", subset: "canary" }),
      Service: named({ spec: { selector: { app: "web" } } }),
      DestinationRule: named({ spec: { host: "web", subsets: [{ name: "stable" }, { name: "canary" }] } }),
    },
    ...relative((world) =>
      istioDestinations(world).map(({ rule, subset, weight }) => {
        const { labels } = world
          .get("DestinationRule", "web")
          .spec.subsets.find(({ name }) => name === subset);
        return [`${rule}/${subset}`, weight, { ...behind(world, "web"), ...labels }];
      }),
    ),
  },
  NGINX: {
    canary: { ...services, trafficRouting: { nginx: { stableIngress: "web" } } },
    objects: { Ingress: ingress("stable", { number: 80 }) },
    totals: [undefined, 10, 1000],
    ...relative(nginxShares),
  },
  ALB: {
    canary: { ...services, trafficRouting: albRouting },
    objects: { Ingress: ingress("root", { name: "use-annotation" }) },
    ...relative(albShares),
  },
  "ALB with ping-pong": {
    canary: { pingPong, trafficRouting: albRouting },
    objects: { Ingress: ingress("root", { name: "use-annotation" }) },
    shares: albShares,
  },
  "ALB with ping-pong, beside Istio hosts": {
    canary: {
      ...services,
      pingPong,
      trafficRouting: { ...albRouting, istio: { virtualService: { name: "web", routes: ["main"] } } },
    },
    objects: {
      Ingress: ingress("root", { name: "use-annotation" }),
      VirtualService: virtualService({ host: "stable" }, { host: "canary" }),
    },
    shares: (world) => [...albShares(world), ...istioHostShares(world)],
  },
  Traefik: {
    canary: { ...services, trafficRouting: { traefik: { weightedTraefikServiceName: "web" } } },
    objects: { TraefikService: named({ spec: { weighted: { services: pair } } }) },
    ...relative((world) =>
      byService(
        world,
        traefikEntries(world).map(({ name, weight = 1 }) => [name, weight]),
      ),
    ),
    needed: (world) => traefikEntries(world).map(({ name }) => [`entry ${name}`, 1, behind(world, name)]),
  },
  SMI: {
    canary: { ...services, trafficRouting: { smi: {} } },
    objects: {},
    ...relative((world) =>
      byService(
        world,
        world.get("TrafficSplit", "web").spec.backends.map(({ service, weight }) => [service, weight]),
      ),
    ),
  },
  "pod labels": {
    canary: { trafficRouting: { plugins: { "slipway/pod-labels": { service: "web" } } } },
    keepsStableWhole: true,
    objects: { Service: named({ spec: { selector: { app: "web", [TRAFFIC_LABEL]: "enabled" } } }) },
    shares: (world) => byService(world, [["web", 100]]),
  },
};
