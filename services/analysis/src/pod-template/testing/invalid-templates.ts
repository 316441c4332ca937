import { template } from "./templates.ts";

/** Templates that the API server rejects, each with the path of the invalid field. */
export const INVALID_TEMPLATES: readonly (readonly [field: string, template: unknown])[] = [
  ["spec", { metadata: { labels: { app: "web" } }, spec: [] }],
  ["spec.containers", { metadata: { labels: { app: "web" } } }],
  ["spec.containers", template({}, { containers: [] })],
  ["spec.containers", template({}, { containers: "web" })],
  ["spec.containers[0].name", template({}, { containers: [null] })],
  ["spec.containers[0].name", template({ name: "Web_1" })],
  ["spec.initContainers[0].name", template({}, { initContainers: [{ name: "web", image: "setup" }] })],
  ["spec.initContainers[0].image", template({}, { initContainers: [{ name: "setup" }] })],
  ["spec.containers[0].image", template({ image: "" })],
  ["spec.containers[0].args[1]", template({ args: ["--port", 80] })],
  ["spec.containers[0].env[0].value", template({ env: [{ name: "PORT", value: 80 }] })],
  ["spec.containers[0].env[0].name", template({ env: [null] })],
  ["spec.containers[0].ports[0].containerPort", template({ ports: [{ containerPort: "80" }] })],
  ["spec.containers[0].ports[0].containerPort", template({ ports: [{ containerPort: 65_536 }] })],
  ["spec.containers[0].ports[0].containerPort", template({ ports: [{ containerPort: 80.5 }] })],
  ["spec.containers[0].ports[0].containerPort", template({ ports: [null] })],
  ["spec.containers[0].resources.limits[memory]", template({ resources: { limits: { memory: "1GB" } } })],
  [
    "spec.containers[0].resources.requests[cpu]",
    template({ resources: { requests: { cpu: 1 }, limits: { cpu: "999m" } } }),
  ],
  [
    "spec.containers[0].readinessProbe.httpGet.port",
    template({ readinessProbe: { httpGet: { path: "/" } } }),
  ],
  [
    "spec.containers[0].livenessProbe.periodSeconds",
    template({ livenessProbe: { exec: { command: ["true"] }, periodSeconds: 2 ** 31 } }),
  ],
  [
    "spec.containers[0].volumeMounts[0].name",
    template({ volumeMounts: [{ name: "data", mountPath: "/data" }] }),
  ],
  [
    "spec.containers[0].volumeMounts[0].mountPath",
    template({ volumeMounts: [{ name: "data" }] }, { volumes: [{ name: "data" }] }),
  ],
  ["spec.volumes[1].name", template({}, { volumes: [{ name: "data" }, { name: "data" }] })],
  ["spec.hostNetwork", template({}, { hostNetwork: "true" })],
  ["spec.restartPolicy", template({}, { restartPolicy: "Never" })],
  ["spec.activeDeadlineSeconds", template({}, { activeDeadlineSeconds: 60 })],
  ["spec.ephemeralContainers", template({}, { ephemeralContainers: [{ name: "debug", image: "shell" }] })],
  ["metadata.labels", template({}, {}, { labels: { app: "other" } })],
  ["metadata.labels", template({}, {}, { labels: { app: "web", "a/b/c": "d" } })],
  ["metadata.labels[version]", template({}, {}, { labels: { app: "web", version: 1.2 } })],
  ["metadata.labels[version]", template({}, {}, { labels: { app: "web", version: "1.2+build" } })],
  ["metadata.annotations[scrape]", template({}, {}, { annotations: { scrape: true } })],
];
