// Apps as people have them before Slipway, for `slipway init`.
const labels = { app: "web" };

export function deployment(spec = {}, name = "web", podLabels = labels) {
  const container = { name: "web", image: "web:v1", resources: { requests: { cpu: "100m" } } };
  const template = {
    metadata: {
      labels: podLabels,
      annotations: { "slipway/sim-latency": "20ms", "slipway/sim-ready-after": "1s" },
    },
    spec: { containers: [container] },
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: { replicas: 4, selector: { matchLabels: podLabels }, template, ...spec },
  };
}

export function service(name = "web", spec = {}, metadata = {}) {
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name, annotations: { "slipway/sim-requests-per-second": "400" }, ...metadata },
    spec: { selector: labels, ports: [{ name: "http", port: 80, targetPort: 8080 }], ...spec },
  };
}

export function ingress(ingressClassName, { name = "site", port = { number: 80 }, annotations = {} } = {}) {
  const path = { path: "/", pathType: "Prefix", backend: { service: { name: "web", port } } };
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name, annotations },
    spec: { ingressClassName, rules: [{ host: "shop.example", http: { paths: [path] } }] },
  };
}

export function httpRoute(rules = [[{ name: "web", port: 80 }]], name = "web", kind = "HTTPRoute") {
  return {
    apiVersion: "gateway.networking.k8s.io/v1",
    kind,
    metadata: { name },
    spec: { parentRefs: [{ name: "edge" }], rules: rules.map((backendRefs) => ({ backendRefs })) },
  };
}

export function virtualService(http = [{ route: [{ destination: { host: "web" } }] }]) {
  const spec = { hosts: ["web"], http };
  return { apiVersion: "networking.istio.io/v1", kind: "VirtualService", metadata: { name: "web" }, spec };
}

/** The Service's 400 requests a second need four pods. */
export const hpa = {
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  metadata: { name: "web" },
  spec: {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
    minReplicas: 2,
    maxReplicas: 8,
    metrics: [
      {
        type: "Resource",
        resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 100 } },
      },
    ],
  },
};

export const budget = {
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  metadata: { name: "web" },
  spec: { maxUnavailable: 1, selector: { matchLabels: labels } },
};
