import { expect, test } from "@jest/globals";
import { AnalysisRun, EPHEMERAL_METADATA_ANNOTATION, ReplicaSet, RoutedPod } from "@slipway/resources";
import { watchRolloutInputs } from "./wake.ts";

const ownedBy = (kind: string, name: string) => ({
  namespace: "shop",
  ownerReferences: [{ apiVersion: "argoproj.io/v1alpha1", kind, name, controller: true }],
});
const holding = (type: string) => ({ conditions: [{ type, status: "True" }] });
const starting = { metadata: ownedBy("ReplicaSet", "web-1") };
const ready = { ...starting, status: holding("Ready") };
const gated = { ...starting, spec: { readinessGates: [{}] }, status: holding("ContainersReady") };
const leaving = { ...ready, metadata: { ...ready.metadata, deletionTimestamp: "2026-01-01T00:00:00Z" } };
const injecting = { [EPHEMERAL_METADATA_ANNOTATION]: "{}" };

test.each([
  ["is created", undefined, starting, {}, false],
  ["is created where pods are relabelled", undefined, starting, injecting, true],
  ["turns ready", starting, ready, {}, true],
  ["is first seen ready", undefined, ready, {}, true],
  ["waits only for its readiness gate", starting, gated, {}, true],
  ["turns unready", ready, starting, {}, true],
  ["begins to leave", ready, leaving, {}, true],
  ["has left", leaving, undefined, {}, false],
  ["vanishes while ready", ready, undefined, {}, true],
])("a pod with the traffic label that %s", (_name, before, after, annotations, wakes) => {
  const [listeners, woken] = [new Map(), []];
  const cluster = {
    onChange: (kind, listener) => listeners.set(kind, listener),
    peekAt: () => ({ metadata: { ...ownedBy("Rollout", "web"), annotations } }),
  };
  watchRolloutInputs(cluster, (key) => woken.push(key));
  listeners.get(RoutedPod)({ object: after ?? before, before, after });
  expect(woken).toEqual(wakes ? ["shop/web"] : []);
});

test.each([
  ["its first good measurement", {}, { successful: 1 }, ["shop/web"]],
  ["later ones", { successful: 1 }, { successful: 2 }, []],
  ["the end of its Errors", { consecutiveError: 1 }, {}, ["shop/web"]],
])("a background run and %s", (_name, from, to, expected) => {
  const [listeners, woken] = [new Map(), []];
  const run = (result) => ({
    metadata: { ...ownedBy("Rollout", "web"), labels: { "rollout-type": "Background" } },
    spec: {},
    status: { phase: "Running", metricResults: [result] },
  });
  watchRolloutInputs({ onChange: (kind, listener) => listeners.set(kind, listener) }, (key) =>
    woken.push(key),
  );
  listeners.get(AnalysisRun)({ object: run(to), before: run(from), after: run(to) });
  expect(woken).toEqual(expected);
});

test.each([
  ["is resized", { metadata: { generation: 2 } }, true],
  ["gets an annotation", { metadata: { annotations: { a: "b" } } }, true],
  ["is being deleted", { metadata: { deletionTimestamp: "2026-01-01T00:00:00Z" } }, true],
  ["has another ready pod", { status: { readyReplicas: 2 } }, true],
  ["has a pod that lacks a label", { status: { fullyLabeledReplicas: 1 } }, true],
  ["cannot create pods", { status: { conditions: [{ type: "ReplicaFailure", status: "True" }] } }, true],
  ["has one terminating pod fewer", { status: { terminatingReplicas: 0 } }, false],
  ["has only a new version", {}, false],
])("a ReplicaSet that %s", (_name, change, wakes) => {
  const [rules, woken] = [[], new Set()];
  const set = ({ metadata, status }, resourceVersion) => ({
    metadata: { ...ownedBy("Rollout", "web"), generation: 1, resourceVersion, ...metadata },
    status: { replicas: 2, fullyLabeledReplicas: 2, readyReplicas: 1, terminatingReplicas: 1, ...status },
  });
  const cluster = { onChange: (kind, rule) => kind === ReplicaSet && rules.push(rule), peek: () => [] };
  watchRolloutInputs(cluster, (key) => woken.add(key));
  for (const rule of rules) rule({ object: set(change, "2"), before: set({}, "1"), after: set(change, "2") });
  expect([...woken]).toEqual(wakes ? ["shop/web"] : []);
});
