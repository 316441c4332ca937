// For each router: its settings, the objects that a user brings, and a reading of the stored objects, written apart
// from the router itself, that says which pod selectors get requests.
import { POD_HASH_LABEL, TRAFFIC_LABEL } from "@slipway/resources";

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

/** `shares` gives `[destination, weight, pod selector]` for every destination. */
export const ROUTED_MODELS = {
  "Gateway API": {
    canary: {
      ...services,
      trafficRouting: { plugins: { "argoproj-labs/gatewayAPI": { httpRoute: "web" } } },
    },
    hasHeaderRoutes: true,
    objects: { HTTPRoute: named({ spec: { rules: [{ backendRefs: pair }] } }) },
    shares: (world) =>
      world
        .get("HTTPRoute", "web")
        .spec.rules.flatMap(({ name: rule, backendRefs }) =>
          backendRefs.map(({ name, weight = 1 }) => [`${rule}/${name}`, weight, behind(world, name)]),
        ),
  },
  "Istio hosts": {
    canary: { ...services, trafficRouting: { istio: { virtualService: { name: "web", routes: ["main"] } } } },
    hasHeaderRoutes: true,
    objects: { VirtualService: virtualService({ host: "stable" }, { host: "canary" }) },
    shares: istioHostShares,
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
      DestinationRule: named({ spec: { host: "web", subsets: [{ name: "stable" }, { name: "canary" }] } }),
    },
    shares: (world) =>
      istioDestinations(world).map(({ rule, subset, weight }) => {
        const { labels } = world
          .get("DestinationRule", "web")
          .spec.subsets.find(({ name }) => name === subset);
        return [`${rule}/${subset}`, weight, { [POD_HASH_LABEL]: labels?.[POD_HASH_LABEL] }];
      }),
  },
  NGINX: {
    canary: { ...services, trafficRouting: { nginx: { stableIngress: "web" } } },
    objects: { Ingress: ingress("stable", { number: 80 }) },
    shares(world) {
      const { annotations = {} } = world.get("Ingress", "web-web-canary")?.metadata ?? {};
      const weight = Number(annotations["nginx.ingress.kubernetes.io/canary-weight"] ?? 0);
      return byService(world, [
        ["stable", 100 - weight],
        ["canary", weight],
      ]);
    },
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
    shares: (world) =>
      byService(
        world,
        world.get("TraefikService", "web").spec.weighted.services.map(({ name, weight }) => [name, weight]),
      ),
  },
  SMI: {
    canary: { ...services, trafficRouting: { smi: {} } },
    objects: {},
    shares: (world) =>
      byService(
        world,
        world.get("TrafficSplit", "web").spec.backends.map(({ service, weight }) => [service, weight]),
      ),
  },
  "pod labels": {
    canary: { trafficRouting: { plugins: { "slipway/pod-labels": { service: "web" } } } },
    keepsStableWhole: true,
    objects: { Service: named({ spec: { selector: { app: "web", [TRAFFIC_LABEL]: "enabled" } } }) },
    shares: (world) => byService(world, [["web", 100]]),
  },
};
