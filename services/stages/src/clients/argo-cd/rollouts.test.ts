import { expect, test } from "@jest/globals";
import { ApiError } from "@slipway/kube";
import { Application, trimmed } from "@slipway/resources";
import { application, object } from "../../model/testing/builders.ts";
import { rolloutIssues } from "./rollouts.ts";

const ROLLOUT = { group: "argoproj.io", kind: "Rollout", namespace: "shop", name: "web", status: "Synced" };
const DEPLOYMENT = { ...ROLLOUT, group: "apps", kind: "Deployment" };
const FAR = { server: "https://prod.test" };
const tracked = (id: string) => ({
  annotations: { "argocd.argoproj.io/tracking-id": `${id}:argoproj.io/Rollout:shop/web` },
});

const rollout = (status = {}, metadata = {}) =>
  object("Rollout", "web", {
    metadata,
    spec: { workloadRef: { kind: "Deployment", name: "web" } },
    status: { phase: "Healthy", observedGeneration: "1", workloadObservedGeneration: "2", ...status },
  });
const behind = (metadata = {}) => rollout({ workloadObservedGeneration: "1" }, metadata);
const BEHIND = "Rollout shop/web has not seen generation 2 of Deployment web";

/** Stands in for a cluster whose Deployment is at generation 2, and which answers a list with `rollouts`. */
function clusterWith(rollouts, argoCdCluster?) {
  const client = {
    list: async () => (Array.isArray(rollouts) ? rollouts : Promise.reject(rollouts)),
    get: async (_kind, { name }) => object("Deployment", name, { metadata: { generation: 2 } }),
    homeOf: () => argoCdCluster ?? client,
  };
  return client as never;
}

/** As it comes from the bus. */
const deploying = (resources: object[], destination: object = { server: "https://kubernetes.default.svc" }) =>
  trimmed(Application, application({ resources }, { spec: { destination } }));

test.each([
  ["is up to date", [rollout()], []],
  ["has not seen its workload change", [behind()], [BEHIND]],
  [
    "has not seen its own change",
    [rollout({}, { generation: 3 })],
    ["Rollout shop/web has not seen its generation 3"],
  ],
  [
    "has never been reconciled",
    [rollout({ observedGeneration: undefined })],
    ["Rollout shop/web has not seen its generation 1"],
  ],
  ["is at a pause", [rollout({ phase: "Paused" })], ["Rollout shop/web is Paused"]],
  ["is missing", [], ["Rollout shop/web does not exist"]],
  ["cannot be read", new ApiError(403, {}), ["the Rollouts in shop cannot be read (HTTP 403)"]],
  [
    "is exempt from health checks",
    [behind({ annotations: { "argocd.argoproj.io/ignore-healthcheck": "true" } })],
    [],
  ],
])("an Application whose Rollout %s", async (_name, rollouts, issues) => {
  expect(await rolloutIssues(deploying([ROLLOUT]), clusterWith(rollouts))).toEqual(issues);
});

test.each([
  ["only the workload", deploying([DEPLOYMENT]), [behind()], [BEHIND]],
  ["another workload", deploying([{ ...DEPLOYMENT, name: "api" }]), [behind()], []],
  ["a workload, in a cluster without Rollouts", deploying([DEPLOYMENT]), new ApiError(404, {}), []],
  ["to another cluster", deploying([ROLLOUT], FAR), [], []],
  ["a namesake to another cluster", deploying([ROLLOUT], FAR), [behind(tracked("web-staging"))], []],
  ["to this cluster by another address", deploying([ROLLOUT], FAR), [behind(tracked("web"))], [BEHIND]],
])("an Application that deploys %s", async (_name, app, rollouts, issues) => {
  expect(await rolloutIssues(app, clusterWith(rollouts))).toEqual(issues);
});

test.each([
  [
    "another tenant's Rollout",
    ROLLOUT,
    [behind(tracked("theirs"))],
    ["Rollout shop/web has not been deployed"],
  ],
  ["a Rollout that does not exist", ROLLOUT, [], ["Rollout shop/web has not been deployed"]],
  ["the workload of another tenant's Rollout", DEPLOYMENT, [behind(tracked("theirs"))], []],
  ["its own Rollout", ROLLOUT, [behind(tracked("web"))], [BEHIND]],
])("an Application that names %s, and is OutOfSync with it", async (_name, resource, rollouts, issues) => {
  const app = deploying([{ ...resource, status: "OutOfSync" }]);
  expect(await rolloutIssues(app, clusterWith(rollouts))).toEqual(issues);
});

test.each([
  [[behind()], [BEHIND]],
  [new ApiError(403, {}), []],
])(
  "where Argo CD has a cluster of its own, Rollouts are read there if that is allowed: %#",
  async (there, issues) => {
    expect(await rolloutIssues(deploying([ROLLOUT]), clusterWith([], clusterWith(there)))).toEqual(issues);
  },
);
