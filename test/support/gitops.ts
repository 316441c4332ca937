// What the tests with the real Argo CD and Argo Rollouts share with those that play their parts.
import { readFileSync } from "node:fs";
import { expect } from "@jest/globals";
import { Ingress } from "@slipway/resources";
import { parse } from "yaml";
import type { Namespace } from "./namespace.ts";
import { eventually } from "./wait.ts";

const labels = { app: "web" };

/** The part of an Application's spec that a page of the docs gives. */
export function adviceIn(page: string) {
  const text = readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), "utf8");
  return parse(/```yaml\n(spec:\n {2}ignoreDifferences:.*?)```/s.exec(text)[1]).spec;
}

/** Pod specs that Go writes differently once it has decoded them, each with the canonical form of its container. */
export const UNCANONICAL = {
  "no resources": [{}, { resources: {} }],
  "a number for a quantity": [{ resources: { limits: { cpu: 1 } } }, { resources: { limits: { cpu: "1" } } }],
  "a quantity with a shorter spelling": [
    { resources: { requests: { cpu: "0.5", memory: "1024Mi" } } },
    { resources: { requests: { cpu: "500m", memory: "1Gi" } } },
  ],
  "zero values": [
    { resources: {}, args: [], tty: false, env: [{ name: "A", value: "" }] },
    { resources: {}, env: [{ name: "A" }] },
  ],
  "a resource field with no divisor": [
    { resources: {}, env: [{ name: "A", valueFrom: { resourceFieldRef: { resource: "limits.cpu" } } }] },
    {
      resources: {},
      env: [{ name: "A", valueFrom: { resourceFieldRef: { resource: "limits.cpu", divisor: "0" } } }],
    },
  ],
  "a gRPC probe with no service": [
    { resources: {}, livenessProbe: { grpc: { port: 9000 } } },
    { resources: {}, livenessProbe: { grpc: { port: 9000, service: null } } },
  ],
};

export function rolloutInGit(version: string, { container = {}, pod = {}, canary = {}, spec = {} } = {}) {
  const containers = [{ name: "web", image: `web:${version}`, ...container }];
  return {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Rollout",
    metadata: { name: "web" },
    spec: {
      replicas: 1,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers, ...pod } },
      strategy: { canary },
      ...spec,
    },
  };
}

export const ALB_ACTION = "alb.ingress.kubernetes.io/actions.stable";

export const albCanary = (...steps: object[]) => ({
  canary: {
    stableService: "stable",
    canaryService: "canary",
    trafficRouting: { alb: { ingress: "site", servicePort: 80 } },
    steps,
  },
});

export function albIngress(service = "stable") {
  const backend = { service: { name: service, port: { name: "use-annotation" } } };
  return {
    metadata: { name: "site" },
    spec: {
      ingressClassName: "alb",
      rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }],
    },
  };
}

export function albWeightOf(ingress, action = ALB_ACTION): number {
  const groups = JSON.parse(ingress.metadata.annotations?.[action] ?? "{}").ForwardConfig?.TargetGroups ?? [];
  return groups.find(({ ServiceName }) => ServiceName.endsWith("canary"))?.Weight ?? 0;
}

export function expectAlbWeight(ns: Namespace, weight: number) {
  return eventually(async () => expect(albWeightOf(await ns.get(Ingress, "site"))).toBe(weight));
}
