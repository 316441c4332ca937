import { expect } from "@jest/globals";
import { Deployment, HorizontalPodAutoscaler, Ingress, Rollout, Service } from "@slipway/resources";
import { App, podTemplate, rolloutManifest } from "./app.ts";
import type { TestSandbox } from "./sandbox.ts";
import { eventually } from "./wait.ts";

export const perPodRequests = {
  type: "External",
  external: {
    metric: { name: "http_requests_per_second" },
    target: { type: "AverageValue", averageValue: "100" },
  },
};

export function routed(settings) {
  const trafficRouting = { nginx: { stableIngress: "site" } };
  return { canary: { stableService: "stable", canaryService: "canary", trafficRouting, ...settings } };
}

/** A pod asks for 100m of CPU, which 100 requests a second use up. */
export function scalableTemplate(version: string, annotations = {}) {
  const { metadata, spec } = podTemplate(version, annotations);
  return {
    metadata,
    spec: { containers: [{ ...spec.containers[0], resources: { requests: { cpu: "100m" } } }] },
  };
}

/** Resolves when v1 is healthy with 10 replicas. */
export async function deployScalable(sandbox: TestSandbox, strategy, podAnnotations = {}) {
  const app = await App.prepare(sandbox, strategy);
  const backend = { service: { name: "stable", port: { number: 80 } } };
  await app.ns.create(Ingress, {
    metadata: { name: "site" },
    spec: { rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }] },
  });
  const template = scalableTemplate("v1", podAnnotations);
  await app.ns.create(Rollout, rolloutManifest(strategy, { replicas: 10, template }));
  await app.expectStatus({ phase: "Healthy" });
  return app;
}

/** An autoscaler that follows its metric at once, in both directions. */
export function autoscale(app: App, metric, target = {}, minReplicas = 1) {
  const scaleTargetRef = { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", name: "web", ...target };
  const behavior = { scaleDown: { stabilizationWindowSeconds: 0 } };
  const spec = { scaleTargetRef, minReplicas, maxReplicas: 30, metrics: [metric], behavior };
  return app.ns.create(HorizontalPodAutoscaler, { metadata: { name: "web" }, spec });
}

/**
 * Puts the Rollout under an autoscaler and each load in turn, in requests a second, which the Services share as given.
 * Returns the values that `replicas` took. Each load must differ from the last, to show that the autoscaler has seen it.
 */
export async function autoscaledReplicas(app: App, metric, shares: Record<string, number>, loads: number[]) {
  const stopRecording = await app.record(Rollout);
  let seen;
  for (const load of loads) {
    for (const [name, share] of Object.entries(shares)) {
      const annotations = { "slipway/sim-requests-per-second": String(Math.round(load * share)) };
      await app.ns.patch(Service, name, { metadata: { annotations } });
    }
    if (seen === undefined) await autoscale(app, metric);
    seen = await eventually(async () => {
      const { status } = await app.ns.expectToReach(HorizontalPodAutoscaler, "web", {
        status: { currentMetrics: [{ type: metric.type }] },
      });
      expect(status.currentMetrics).not.toEqual(seen);
      return status.currentMetrics;
    });
  }
  await app.ns.delete(HorizontalPodAutoscaler, "web");
  return [...new Set((await stopRecording()).map(({ spec }) => spec.replicas))];
}

/** The Deployment `old` with 8 available pods, and then a Rollout without `replicas` that is to replace it. */
export async function handOver(
  sandbox: TestSandbox,
  podAnnotations = {},
  beforeRollout = async (_app: App) => {},
) {
  const app = new App(await sandbox.namespace());
  const { selector, template } = rolloutManifest({}, { template: podTemplate("v1", podAnnotations) }).spec;
  await app.ns.create(Deployment, { metadata: { name: "old" }, spec: { replicas: 8, selector, template } });
  await app.ns.expectToReach(Deployment, "old", { status: { availableReplicas: 8 } });
  await beforeRollout(app);
  const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "old", scaleDown: "progressively" };
  await app.ns.create(Rollout, {
    metadata: { name: "web" },
    spec: { workloadRef, strategy: { canary: {} } },
  });
  return app;
}
