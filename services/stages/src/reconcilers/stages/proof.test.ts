import { expect, test } from "@jest/globals";
import { Application, KARGO, trimmed } from "@slipway/resources";
import { plan } from "./plan.ts";
import {
  ago,
  application,
  collection,
  freight,
  healthChecks,
  NOW,
  promotion,
  stage,
} from "../../model/testing/builders.ts";

function pass(
  status: object,
  { history = [], annotations = {}, rolloutIssues = {}, promotions = [], now = NOW } = {},
) {
  const lastPromotion = {
    name: "p",
    finishedAt: ago(0),
    status: { phase: "Succeeded", healthChecks: healthChecks() },
  };
  const { effects, wakeAt } = plan(
    {
      stage: stage({
        metadata: { annotations },
        status: { lastPromotion, freightHistory: [collection("a", ...history)] },
      }),
      applications: [trimmed(Application, application(status))],
      freight: [freight("a")],
      promotions,
      runs: [],
      missingWarehouses: [],
      autoPromotion: false,
      unusedId: "new",
      rolloutIssues,
    },
    now,
  );
  const statusPatch = effects.find(({ kind }) => kind === "patchStatus").patch;
  return {
    health: statusPatch.health.status,
    issue: statusPatch.health.issues?.[0],
    begins: statusPatch.freightHistory !== undefined,
    refreshes: effects.some(({ kind }) => kind === "refreshApplication"),
    admits: statusPatch.currentPromotion !== undefined,
    wakeAt,
  };
}

const drifted = {
  sync: { status: "OutOfSync", revision: "abc" },
  resources: [
    { kind: "Service", namespace: "shop", name: "web", status: "Synced" },
    { kind: "StatefulSet", namespace: "shop", name: "db", status: "OutOfSync" },
    { kind: "ConfigMap", namespace: "shop", name: "old", status: "OutOfSync", requiresPruning: true },
  ],
};
const sameSecond = { operationState: { phase: "Succeeded", finishedAt: ago(0) }, reconciledAt: ago(0) };
const again = { [KARGO.reverify]: "v" };

test("a release that is Synced and Healthy is verified", () => {
  expect(pass({})).toMatchObject({ health: "Healthy", begins: true, refreshes: false });
});

test.each([
  [drifted, {}, "is OutOfSync, not Synced: StatefulSet shop/db, ConfigMap shop/old (needs pruning)"],
  [{ sync: { status: "Unknown" } }, {}, "is Unknown, not Synced"],
  [{ operationState: { phase: "Running" } }, {}, "has not finished syncing"],
  [sameSecond, {}, "has not been assessed since its last sync"],
  [
    {},
    { rolloutIssues: { "argocd/web": ["Rollout shop/web is Paused"] } },
    "is Healthy, but Rollout shop/web is Paused",
  ],
  [drifted, { history: [{ id: "v", phase: "Failed" }], annotations: again }, "is OutOfSync"],
])("a Healthy Application is no proof, and is looked at again: %#", (status, options, issue) => {
  expect(pass(status, options)).toMatchObject({
    begins: false,
    issue: expect.stringContaining(`Application argocd/web ${issue}`),
    wakeAt: NOW + 1000,
  });
});

test("Argo CD is asked to look again once the second in which the sync ended is over", () => {
  expect(pass(sameSecond, { now: NOW + 300 })).toMatchObject({ refreshes: false, wakeAt: NOW + 1000 });
  expect(pass(sameSecond, { now: NOW + 1000 })).toMatchObject({ refreshes: true, begins: false });
});

test.each([
  ["waits for Argo CD's second look", sameSecond, 1000, false],
  ["does not wait long for that", sameSecond, 10_000, true],
  ["does not wait for a Degraded release", { ...sameSecond, health: { status: "Degraded" } }, 1000, true],
  ["does not wait for an OutOfSync one", drifted, 1000, true],
])("the next Promotion %s", (_name, status, delay, admits) => {
  const promotions = [promotion("next", "b", "Pending")];
  expect(pass(status, { promotions, now: NOW + delay })).toMatchObject({ admits, begins: false });
});

test.each([
  ["Successful", {}, false],
  ["Successful", again, true],
  ["Failed", {}, false],
])("drift after a verification that ended %s holds nothing up: %j", (phase, annotations, begins) => {
  expect(pass(drifted, { history: [{ id: "v", phase }], annotations })).toMatchObject({
    health: "Healthy",
    begins,
  });
});
