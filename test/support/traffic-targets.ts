import { readFileSync } from "node:fs";
import { expect } from "@jest/globals";
import {
  Cluster,
  Deployment,
  Pod,
  Secret,
  Service,
  SHIPPER_NAMESPACE,
  TRAFFIC_LABEL,
  TrafficTarget,
} from "@slipway/resources";
import { Namespace } from "./namespace.ts";
import type { TestSandbox } from "./sandbox.ts";
import { eventually } from "./wait.ts";

/** A Cluster in `home` that leads to `remote`, through an account with only the rights that the manual asks for. */
export async function joinCluster(home: TestSandbox, name: string, remote: TestSandbox) {
  const account = `slipway-${name}`;
  const rules = [
    { apiGroups: [""], resources: ["pods", "services"], verbs: ["get", "list", "watch"] },
    { apiGroups: [""], resources: ["pods"], verbs: ["patch"] },
    { apiGroups: ["discovery.k8s.io"], resources: ["endpointslices"], verbs: ["list", "watch"] },
    { apiGroups: ["argoproj.io"], resources: ["rollouts"], verbs: ["get"] },
  ];
  const post = (path: string, body: object) => remote.client.call({ method: "POST", path, body });
  const [metadata, rbac, accounts] = [
    { name: account },
    "/apis/rbac.authorization.k8s.io/v1",
    "/api/v1/namespaces/default/serviceaccounts",
  ];
  await post(accounts, { metadata });
  await post(`${rbac}/clusterroles`, { metadata, rules });
  await post(`${rbac}/clusterrolebindings`, {
    metadata,
    roleRef: { kind: "ClusterRole", name: account },
    subjects: [{ kind: "ServiceAccount", namespace: "default", name: account }],
  });
  const { token } = (await post(`${accounts}/${account}/token`, { spec: {} })).status;

  const secrets = new Namespace(home, SHIPPER_NAMESPACE);
  const apiMaster = `https://127.0.0.1:${remote.process("kube-apiserver").ports.https}`;
  const stringData = { token: `${token}\n`, "ca.crt": readFileSync(remote.env.SLIPWAY_CA_FILE, "utf8") };
  await secrets.create(Secret, { metadata: { name }, stringData });
  await secrets.create(Cluster, { metadata: { name }, spec: { apiMaster, region: "test" } });
  return { name, token, apiMaster, secrets, leave: () => secrets.delete(Cluster, name) };
}

export const labelsOf = (release: string) => ({ "shipper-app": "web", "shipper-release": release });

export const podSpec = { containers: [{ name: "app", image: "app:1" }] };

export function createService(ns: Namespace) {
  return ns.create(Service, {
    metadata: { name: "web", labels: { "shipper-app": "web", "shipper-lb": "production" } },
    spec: { selector: { "shipper-app": "web", [TRAFFIC_LABEL]: "enabled" }, ports: [{ port: 80 }] },
  });
}

/** The app `web`: its Service, and so many ready pods of each release. */
export async function deployApp(ns: Namespace, releases: Record<string, number>, timeoutMs?: number) {
  await createService(ns);
  await Promise.all(
    Object.entries(releases).map(async ([name, replicas]) => {
      const labels = labelsOf(name);
      const spec = {
        replicas,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: podSpec },
      };
      await ns.create(Deployment, { metadata: { name }, spec });
      await ns.expectToReach(Deployment, name, { status: { readyReplicas: replicas } }, timeoutMs);
    }),
  );
}

export function createTarget(
  ns: Namespace,
  release: string,
  weights: Record<string, number>,
  name = release,
) {
  const clusters = Object.entries(weights).map(([cluster, weight]) => ({ name: cluster, weight }));
  return ns.create(TrafficTarget, { metadata: { name, labels: labelsOf(release) }, spec: { clusters } });
}

/** How many pods of each release are labelled to serve. */
export async function enabledIn(ns: Namespace) {
  const counts: Record<string, number> = {};
  for (const { metadata } of await ns.list(Pod, `${TRAFFIC_LABEL}=enabled`)) {
    const release = metadata.labels!["shipper-release"]!;
    counts[release] = (counts[release] ?? 0) + 1;
  }
  return counts;
}

/** Waits until the TrafficTarget is Ready at its latest generation, with this traffic in each cluster. */
export function expectReady(ns: Namespace, name: string, achieved: number[], timeoutMs?: number) {
  return eventually(async () => {
    const { metadata, status } = (await ns.get(TrafficTarget, name))!;
    expect(status).toMatchObject({
      observedGeneration: metadata.generation,
      conditions: [
        { type: "Operational", status: "True" },
        { type: "Ready", status: "True" },
      ],
      clusters: achieved.map((achievedTraffic) => ({ achievedTraffic })),
    });
  }, timeoutMs);
}

/** A cluster's status when its traffic cannot be shifted. */
export const notReadyStatus = (name: string, message: string | RegExp) => ({
  name,
  achievedTraffic: 0,
  conditions: [
    {
      type: "Operational",
      status: "False",
      reason: "InternalError",
      message: expect.stringMatching(message),
    },
    { type: "Ready", status: "Unknown" },
  ],
});
