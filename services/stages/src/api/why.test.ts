import { describe, expect, test } from "@jest/globals";
import {
  ago,
  application,
  collection,
  freight,
  healthChecks,
  NOW,
  object,
  promotion,
  stage,
} from "../model/testing/builders.ts";
import { explainPromotion } from "../reconcilers/promotions/why.ts";
import { explainApplication } from "../reconcilers/stages/why-application.ts";
import { explainStage } from "../reconcilers/stages/why.ts";
import { WINDOWS_ANNOTATION, windowsAt } from "../reconcilers/stages/windows.ts";
import { explainWarehouse } from "../reconcilers/warehouses/why.ts";

/** The state and message, then each object that comes next, then each command. */
const linesOf = ({ state, message, next = [], remedies = [] }) => [
  `${state}: ${message}`,
  ...next.map(({ kind, name }) => `${kind}/${name}`),
  ...remedies.map(({ command }) => command.replace(" -n shop", "")),
];

const sources = { stages: ["test"], requiredSoakTime: "1h" };
const windows = JSON.stringify([{ kind: "deny", schedule: "* * * * *", duration: "1h" }]);
const closed = { metadata: { annotations: { [WINDOWS_ANNOTATION]: windows } } };
const succeeded = { name: "ship", status: { phase: "Succeeded" } };
const failed = { name: "ship", freight: { name: "a" }, status: { phase: "Failed" } };
const verification = (phase) => ({ id: "v", phase, analysisRun: { name: "run" } });
const a = { freight: [freight("a")] };

test.each([
  ["no Freight", {}, {}, ["Waiting: has no Freight to take yet", "Warehouse/app"]],
  [
    "Freight that nobody has promoted",
    {},
    a,
    [
      "Waiting: waits for somebody to promote Freight a, because auto-promotion is off",
      "slipway stage promote prod a",
    ],
  ],
  [
    "Freight that is not verified upstream",
    { sources },
    a,
    ["Waiting: waits for Freight a to be verified in test", "Stage/test", "slipway stage approve prod a"],
  ],
  [
    "Freight that has to soak",
    { sources },
    { freight: [freight("a", { verifiedIn: { test: {} }, currentlyIn: { test: { since: ago(600) } } })] },
    [
      "Waiting: waits for Freight a to soak in test until 2026-01-01T12:50:00Z",
      "slipway stage approve prod a",
    ],
  ],
  [
    "Freight behind a closed window",
    closed,
    a,
    [
      "Waiting: holds Freight a, because the promotion windows are closed, and no opening is in sight",
      "kubectl annotate stage prod slipway/promotion-windows-",
    ],
  ],
  [
    "a Promotion behind a closed window",
    closed,
    { ...a, promotions: [promotion("ship", "a", "Pending")] },
    [
      "Waiting: holds the Promotion ship, because the promotion windows are closed, and no opening is in sight",
      "kubectl annotate stage prod slipway/promotion-windows-",
    ],
  ],
  [
    "a running Promotion",
    { status: { currentPromotion: { name: "ship" } } },
    a,
    ["Moving: is being promoted to", "Promotion/ship"],
  ],
  [
    "a failed Promotion",
    { status: { lastPromotion: failed } },
    a,
    ["Stuck: was not promoted to: its last Promotion ended Failed", "Promotion/ship"],
  ],
  [
    "newer Freight after a failed Promotion",
    { status: { lastPromotion: failed } },
    { freight: [freight("a"), freight("b")] },
    [
      "Waiting: waits for somebody to promote Freight b, because auto-promotion is off; it was not promoted to: its last Promotion ended Failed",
      "slipway stage promote prod b",
    ],
  ],
  [
    "a running verification",
    { status: { lastPromotion: succeeded, freightHistory: [collection("a", verification("Running"))] } },
    a,
    ["Moving: is verifying its Freight", "AnalysisRun/run", "slipway stage abort prod"],
  ],
  [
    "a failed verification",
    { status: { lastPromotion: succeeded, freightHistory: [collection("a", verification("Failed"))] } },
    a,
    ["Stuck: has Freight whose verification ended Failed", "AnalysisRun/run", "slipway stage reverify prod"],
  ],
  [
    "an unhealthy Application",
    {
      status: {
        lastPromotion: { name: "ship", status: { phase: "Succeeded", healthChecks: healthChecks() } },
        health: { status: "Unhealthy", issues: ["web is Degraded"] },
      },
    },
    {},
    ["Stuck: is not healthy: web is Degraded", "Application/web"],
  ],
])("a Stage with %s", (_name, fields, seen, expected) => {
  const observed = { promotions: [], freight: [], missingWarehouses: [], autoPromotion: false, ...seen };
  const windows = windowsAt(fields.metadata?.annotations?.[WINDOWS_ANNOTATION] ?? "", NOW);
  expect(linesOf(explainStage({ ...observed, windows, stage: stage(fields) }, NOW))).toEqual(expected);
});

describe("with several Freight upstream, a Stage tells the story of one", () => {
  const all = ["a", "b", "c"].map((name) => freight(name));
  const explain = (fields, stories = {}) =>
    explainStage(
      { promotions: [], freight: all, missingWarehouses: [], autoPromotion: false, stage: stage(fields) },
      NOW,
      new Map(Object.entries(stories)),
    );

  test.each([
    ["is promoting", { currentPromotion: { name: "ship", freight: { name: "b" } } }, "b"],
    ["has failed with the newest", { lastPromotion: { ...failed, freight: { name: "c" } } }, "c"],
    ["can take newer Freight", { lastPromotion: failed }, "c"],
  ])("one that %s", (_name, status, about) => {
    expect(explain({ status }).about).toBe(about);
  });

  test.each([
    [{ test: "b", qa: "b" }, "b", ["Stage/test", "Stage/qa"]],
    [{ test: "a", qa: "b" }, "b", ["Stage/qa"]],
    [{ test: "of another Warehouse" }, "c", ["Stage/test", "Stage/qa"]],
  ])("one below %j", (stories, name, next) => {
    expect(linesOf(explain({ sources: { stages: ["test", "qa"] } }, stories))).toEqual([
      `Waiting: waits for Freight ${name} to be verified in test, qa`,
      ...next,
      `slipway stage approve prod ${name}`,
    ]);
  });
});

const [abort, again] = ["slipway promotion abort ship", "slipway stage promote prod a"];

test.each([
  ["Pending", "fail", "", ["Waiting: is waiting for its turn", "Stage/prod", abort]],
  ["Succeeded", "git-push", "", ["Settled: has succeeded"]],
  [
    "Running",
    "git-wait-for-pr",
    "waiting for #1 to be merged",
    ["Waiting: is at step 2 of 2 (git-wait-for-pr): waiting for #1 to be merged", abort],
  ],
  ["Running", "argocd-update", "", ["Moving: is at step 2 of 2 (argocd-update)", "Application/web", abort]],
  ["Aborted", "argocd-update", "", ["Stuck: ended Aborted at step 2 of 2 (argocd-update)", again]],
  ["Failed", "fail", "no room", ["Stuck: ended Failed at step 2 of 2 (fail): no room", again]],
])("a Promotion that is %s in %s", (phase, uses, message, expected) => {
  const runs = [
    { status: "Succeeded", finishedAt: ago(5) },
    { status: phase, message },
  ];
  const ship = object("Promotion", "ship", {
    spec: { stage: "prod", freight: "a", steps: [{ uses: "git-clone" }, { uses }] },
    status: { phase, stepExecutionMetadata: runs },
  });
  expect(linesOf(explainPromotion(ship, [{ kind: "Application", name: "web" }]))).toEqual(expected);
});

const degraded = (resource) => ({
  health: { status: "Degraded" },
  resources: [{ ...resource, health: { status: "Degraded", message: "it fell over" } }],
});

test.each([
  ["a sync", { operationState: { phase: "Running" } }, ["Moving: is syncing"]],
  [
    "an automated sync whose hook failed",
    {
      conditions: [{ type: "SyncError", message: "Failed last sync attempt" }],
      operationState: {
        phase: "Failed",
        message: "a task failed",
        syncResult: {
          resources: [
            {
              kind: "Job",
              name: "migrate",
              status: "Synced",
              hookType: "PreSync",
              hookPhase: "Failed",
              message: "exit 1",
            },
          ],
        },
      },
    },
    [
      "Stuck: failed to sync: PreSync Job migrate failed (exit 1); a task failed",
      "argocd app get argocd/web",
    ],
  ],
  [
    "a degraded Job",
    degraded({ group: "batch", kind: "Job", name: "migrate" }),
    ["Stuck: is Degraded: Job migrate is Degraded (it fell over)", "argocd app get argocd/web"],
  ],
  [
    "a degraded Rollout",
    degraded({ group: "argoproj.io", kind: "Rollout", name: "web" }),
    ["Stuck: is Degraded: Rollout web is Degraded (it fell over)", "Rollout/web"],
  ],
])("an Application with %s", (_name, status, expected) => {
  expect(linesOf(explainApplication(application(status), status.resources ?? []))).toEqual(expected);
});

test("an Application does not repeat a message that only its Rollout has", () => {
  const rollout = { group: "argoproj.io", kind: "Rollout", name: "web" };
  const stored = application({ health: { status: "Degraded" }, resources: [rollout] });
  expect(linesOf(explainApplication(stored, degraded(rollout).resources))).toEqual([
    "Stuck: is Degraded: Rollout web is Degraded",
    "Rollout/web",
  ]);
});

test("a Warehouse whose registry cannot be reached", () => {
  const conditions = [{ type: "Ready", status: "False", message: "connect ECONNREFUSED" }];
  expect(linesOf(explainWarehouse(object("Warehouse", "app", { status: { conditions } })))).toEqual([
    "Stuck: makes no Freight: connect ECONNREFUSED",
    "slipway warehouse refresh app",
  ]);
});
