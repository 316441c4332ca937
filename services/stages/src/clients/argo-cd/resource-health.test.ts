import { expect, test } from "@jest/globals";
import { ApiError } from "@slipway/kube";
import { Application, trimmed } from "@slipway/resources";
import { application, object } from "../../model/testing/builders.ts";
import { resourcesWithHealth } from "./resource-health.ts";

const ROLLOUT = { group: "argoproj.io", kind: "Rollout", namespace: "shop", name: "web", status: "Synced" };
const DEPLOYMENT = { ...ROLLOUT, group: "apps", kind: "Deployment" };
const FAR = { server: "https://prod.test" };

const rollout = (status: object, annotations = {}) =>
  object("Rollout", "web", { metadata: { annotations }, status: { observedGeneration: "1", ...status } });
const aborted = (annotations = {}) => rollout({ phase: "Degraded" }, annotations);
const deployment = (status: object) =>
  object("Deployment", "web", {
    spec: { replicas: 1 },
    status: { observedGeneration: 1, replicas: 1, ...status },
  });

async function healthOf(resource: object, live: object, destination = {}, controllerNamespace = "argocd") {
  const read = async () => (live instanceof Error ? Promise.reject(live) : live);
  const client = { homeOf: () => client, get: read, list: async () => [await read()] };
  const degraded = application(
    { health: { status: "Degraded" }, resources: [resource], controllerNamespace },
    { spec: { destination } },
  );
  return (await resourcesWithHealth(trimmed(Application, degraded), client))[0].health?.status;
}

test.each([
  ["an aborted Rollout", ROLLOUT, aborted(), "Degraded"],
  ["a paused Rollout", ROLLOUT, rollout({ phase: "Paused" }), "Suspended"],
  [
    "a Rollout with an old status",
    ROLLOUT,
    rollout({ phase: "Degraded", observedGeneration: "0" }),
    "Progressing",
  ],
  ["an exempt Rollout", ROLLOUT, aborted({ "argocd.argoproj.io/ignore-healthcheck": "true" }), undefined],
  ["a Rollout that may not be read", ROLLOUT, new ApiError(403, {}), undefined],
  [
    "a Rollout whose health Argo CD stores",
    { ...ROLLOUT, health: { status: "Missing" } },
    aborted(),
    "Missing",
  ],
  [
    "a stalled Deployment",
    DEPLOYMENT,
    deployment({ conditions: [{ reason: "ProgressDeadlineExceeded" }] }),
    "Degraded",
  ],
  ["a Deployment in an update", DEPLOYMENT, deployment({ updatedReplicas: 1 }), "Progressing"],
  ["a finished Deployment", DEPLOYMENT, deployment({ updatedReplicas: 1, availableReplicas: 1 }), "Healthy"],
])("the health of %s", async (_name, resource, live, health) => {
  expect(await healthOf(resource, live)).toBe(health);
});

test.each([
  ["web", "Degraded"],
  ["web-staging", undefined],
])("for another destination, a Rollout here that is marked as %s's is %s", async (owner, health) => {
  expect(await healthOf(ROLLOUT, aborted({ "argocd.argoproj.io/tracking-id": `${owner}:x` }), FAR)).toBe(
    health,
  );
});

test.each([
  ["nobody's", undefined, "argocd", undefined],
  ["another Application's", "theirs", "argocd", undefined],
  ["a namesake's in Argo CD's own namespace", "web", "control-plane", undefined],
  ["its own", "web", "argocd", "Degraded"],
  ["its own, outside Argo CD's namespace", "argocd_web", "control-plane", "Degraded"],
])("an OutOfSync Rollout that is marked as %s", async (_name, owner, controllerNamespace, health) => {
  const live = aborted(owner && { "argocd.argoproj.io/tracking-id": `${owner}:x` });
  expect(await healthOf({ ...ROLLOUT, status: "OutOfSync" }, live, {}, controllerNamespace)).toBe(health);
});
