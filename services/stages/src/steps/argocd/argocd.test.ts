import { expect, test } from "@jest/globals";
import { infoFor } from "./requester.ts";
import { wantedOf } from "./sources.ts";
import { decide, requestPatch } from "./sync.ts";
import { concernsStep } from "./targets.ts";
import { argocdWait, unmetCondition } from "./wait.ts";

const repoURL = "https://git.test/shop.git";
const metadata = { namespace: "argocd", name: "shop", labels: { env: "test" } };
const app = (more = {}) => ({ metadata, spec: { source: { repoURL } }, ...more });
const by = (promotion: string, rank?: string) => ({
  info: [
    { name: "kargo.akuity.io/promotion", value: promotion },
    ...(rank ? [{ name: "slipway/update-step", value: rank }] : []),
  ],
});
const ran = (operation, phase: string, revision?: string) =>
  app({ status: { operationState: { operation, phase, syncResult: revision && { revision } } } });

test.each([
  ["never synced", app(), "request"],
  ["our request, not yet picked up", app({ operation: by("p") }), "wait"],
  ["another's request", app({ operation: {} }), "wait"],
  ["another's running sync", ran({}, "Running"), "wait"],
  ["another's finished sync", ran(by("q"), "Succeeded", "new"), "request"],
  ["our terminating sync", ran(by("p"), "Terminating"), "wait"],
  ["our sync without a result", ran(by("p"), "Succeeded"), "request"],
  ["our sync at another revision", ran(by("p"), "Succeeded", "old"), "request"],
  ["our failed sync at another revision", ran(by("p"), "Failed", "old"), "request"],
  ["our failed sync", ran(by("p"), "Failed", "new"), "failed"],
  ["our sync that could not begin", ran(by("p"), "Error"), "failed"],
  ["our sync", ran(by("p"), "Succeeded", "new"), "done"],
  ["the sync of a later step of ours", ran(by("p", "1"), "Succeeded", "newer"), "done"],
])("%s: %#", (_name, application, kind) => {
  const wanted = wantedOf(application, [{ repoURL, desiredRevision: "new" }]);
  expect(decide(application, wanted, { promotion: "p", rank: 0 }, 0).kind).toBe(kind);
});

const P = { promotion: "p", rank: 0 };
const SELF_HEAL = { initiatedBy: { automated: true }, sync: { prune: true } };
const missed = (why: string) => ({ kind: "failed", why });

test.each([
  ["our first sync, at a later commit", ran(by("p"), "Succeeded", "later"), 1, { kind: "request", tries: 2 }],
  [
    "the same, after a crash lost the count",
    ran(by("p"), "Succeeded", "later"),
    0,
    { kind: "request", tries: 2 },
  ],
  [
    "our second sync, at a later commit",
    ran(by("p"), "Succeeded", "later"),
    2,
    missed("synced later, wanted new"),
  ],
  [
    "the same, failed",
    ran(by("p"), "Failed", "later"),
    2,
    missed("synced later, wanted new, and failed to sync: Failed"),
  ],
  ["self-heal after our sync", ran(SELF_HEAL, "Succeeded", "new"), 1, { kind: "done" }],
  [
    "self-heal after our second miss",
    ran(SELF_HEAL, "Succeeded", "later"),
    2,
    missed("synced later, wanted new"),
  ],
  ["self-heal before our sync", ran(SELF_HEAL, "Succeeded", "new"), 0, { kind: "request", tries: 1 }],
  ["a person's sync after ours", ran({}, "Succeeded", "new"), 1, { kind: "request", tries: 2 }],
])("%s", (_name, application, tries, decision) => {
  const wanted = wantedOf(application, [{ repoURL, desiredRevision: "new" }]);
  expect(decide(application, wanted, P, tries)).toEqual(decision);
});

test("an automated sync of sources that somebody has changed back is not taken for the step's", () => {
  const application = ran(SELF_HEAL, "Succeeded", "new");
  const wanted = wantedOf(application, [{ repoURL, helm: { images: [{ key: "a", value: "b" }] } }]);
  expect([1, 2].map((tries) => decide(application, wanted, P, tries).kind)).toEqual(["request", "failed"]);
});

const OLD = { kind: "Service", namespace: "shop", name: "old" };
const [extra, kept] = [
  { ...OLD, status: "OutOfSync", requiresPruning: true },
  { name: "web", status: "Synced" },
];
const REFUSED = { kind: "Service", name: "new", status: "SyncFailed" };
const failedOn = (...resources) => ({
  state: { phase: "Failed", syncResult: { revision: "new", resources } },
});
const syncFailed = missed(expect.stringContaining("failed to sync"));
const pruning = { kind: "prune", sync: { prune: true, revision: "new" } };

test.each([
  ["a leftover", {}, { ...pruning, sync: { ...pruning.sync, resources: [{ ...OLD, group: "" }] } }],
  ["a leftover, and a resource of its kind that was refused", failedOn(REFUSED), pruning],
  ["a leftover, and one of another kind that was refused", failedOn({ ...REFUSED, kind: "Job" }), syncFailed],
  ["a leftover, and a hook that was refused", failedOn({ ...REFUSED, hookType: "PreSync" }), syncFailed],
  ["a leftover, a refusal and a failed hook", failedOn(REFUSED, { hookPhase: "Failed" }), syncFailed],
  [
    "a comparison that failed, and so shows no leftover",
    { sync: { status: "Unknown" }, conditions: [{ type: "ComparisonError", message: "git is down" }] },
    { kind: "wait", why: expect.stringContaining("git is down") },
  ],
  ["a leftover, and a hook that failed", { state: { phase: "Failed" } }, missed("failed to sync: Failed")],
  ["only leftovers", { resources: [extra] }, missed(expect.stringContaining("allowEmpty"))],
  ["a hook's leftover", { resources: [kept, { hook: true, requiresPruning: true }] }, { kind: "done" }],
  [
    "a leftover that it would not prune",
    { state: { operation: { ...by("p"), sync: { prune: true } } } },
    { kind: "done" },
  ],
  ["a leftover of a later commit", { sync: { revision: "later" } }, { kind: "done" }],
  ["an old comparison", { reconciledAt: "2026-01-01T00:00:00Z" }, { kind: "wait", why: expect.any(String) }],
  ["automated sync switched off", { automated: { prune: true, enabled: false } }, { kind: "done" }],
  ["pruning switched off", { automated: {} }, { kind: "done" }],
])("after a sync with %s", (_name, { automated = { prune: true }, state, ...status }, decision) => {
  const finishedAt = "2026-01-01T00:00:01Z";
  const application = app({
    spec: { source: { repoURL }, syncPolicy: { automated } },
    status: {
      operationState: {
        operation: by("p"),
        phase: "Succeeded",
        syncResult: { revision: "new" },
        finishedAt,
        ...state,
      },
      sync: { revision: "new" },
      reconciledAt: finishedAt,
      resources: [kept, extra],
      ...status,
    },
  });
  expect(decide(application, wantedOf(application, []), P, 1)).toEqual(decision);
});

test.each([
  [{ prune: true }, undefined],
  [{ prune: true, allowEmpty: true }, true],
  [{ allowEmpty: true }, undefined],
])("under %j, the first sync prunes: %j", (automated, prune) => {
  const application = app({ spec: { source: { repoURL }, syncPolicy: { automated } } });
  expect(requestPatch(application, wantedOf(application, []), P, undefined).operation.sync.prune).toBe(prune);
});

const at = (fields: object) => ({ repoURL, targetRevision: "old", ...fields });
const [values, policies] = [at({ ref: "values" }), at({ path: "policies" })];
const reader = at({ path: "web", helm: { valueFiles: ["$values/prod.yaml"] } });

test.each([
  ["another path", [at({ path: "web" }), policies], [0]],
  ["the ref that it reads", [reader, policies, values], [0, 2]],
  [
    "a ref in a file parameter",
    [
      at({ path: "web", helm: { fileParameters: [{ path: "$values/a" }] } }),
      { ...values, targetRevision: "0ld" },
    ],
    [0, 1],
  ],
  ["what reads it as a ref", [values, policies, reader], [0, 2]],
  ["another reader of its ref", [reader, { ...reader, path: "api" }, values], [0, 1, 2]],
  ["a ref in another repository", [reader, { ...values, repoURL: "https://git.test/other" }], [0]],
  ["the ref of another source", [policies, values, { ...reader, repoURL: "charts.test", chart: "db" }], [0]],
  ["refs that nothing reads", [policies, values, at({ ref: "pinned", targetRevision: "v3" })], [0, 1]],
])("updateTargetRevision, beside %s", (_name, sources, moved) => {
  const wanted = wantedOf(app({ spec: { sources } }), [
    { repoURL, desiredRevision: "new", updateTargetRevision: true },
  ]);
  expect(wanted).toEqual({
    sources: sources.map((each, index) =>
      moved.includes(index) ? { ...each, targetRevision: "new" } : each,
    ),
    revisions: sources.map((_, index) => (moved.includes(index) ? "new" : "")),
  });
});

test("images go to the source that is rendered, and not to its ref", () => {
  const update = { repoURL, helm: { images: [{ key: "tag", value: "2" }] } };
  expect(wantedOf(app({ spec: { sources: [values, reader] } }), [update]).sources).toEqual([
    values,
    { ...reader, helm: { ...reader.helm, parameters: [{ name: "tag", value: "2" }] } },
  ]);
});

test("a sync is not adopted from another Promotion of the same name, or from an earlier step that failed", () => {
  const identity = { cluster: "c", project: "shop", uid: "1" };
  const kindFor = (phase, requester) => {
    const application = ran({ info: infoFor({ promotion: "p", rank: 0, identity }) }, phase);
    return decide(
      application,
      wantedOf(application, []),
      { promotion: "p", rank: 0, identity, ...requester },
      0,
    ).kind;
  };
  expect(kindFor("Succeeded", {})).toBe("done");
  expect(kindFor("Succeeded", { identity: { ...identity, uid: "2" } })).toBe("request");
  expect(kindFor("Failed", { rank: 1 })).toBe("request");
});

test("a second step syncs again only if it changes a source", () => {
  const application = ran(by("p"), "Succeeded", "new");
  const kindFor = (updates) =>
    decide(application, wantedOf(application, updates), { promotion: "p", rank: 1 }, 0).kind;
  expect([kindFor([]), kindFor([{ repoURL, helm: { images: [{ key: "a", value: "b" }] } }])]).toEqual([
    "done",
    "request",
  ]);
});

test("sources change where they match, and keep the rest", () => {
  const chart = {
    repoURL: "charts.test",
    chart: "db",
    helm: { values: "x", parameters: [{ name: "tag", value: "1", forceString: true }] },
  };
  const sources = [
    chart,
    { repoURL, kustomize: { namePrefix: "p", images: ["old:1"] } },
    { repoURL: "https://git.test/other" },
  ];
  const wanted = wantedOf(app({ spec: { sources } }), [
    {
      repoURL: "charts.test",
      chart: "db",
      desiredRevision: "2",
      updateTargetRevision: true,
      helm: {
        images: [
          { key: "tag", value: "2" },
          { key: "new", value: "3" },
        ],
      },
    },
    {
      repoURL: "https://git.test/Shop",
      kustomize: {
        images: [
          { repoURL: "a", tag: "1" },
          { repoURL: "b", newName: "c", digest: "sha256:0" },
        ],
      },
    },
  ]);
  expect(wanted).toEqual({
    revisions: ["2", "", ""],
    sources: [
      {
        ...chart,
        targetRevision: "2",
        helm: {
          values: "x",
          parameters: [
            { name: "tag", value: "2", forceString: true },
            { name: "new", value: "3" },
          ],
        },
      },
      { repoURL, kustomize: { namePrefix: "p", images: ["a:1", "b=c@sha256:0"] } },
      sources[2],
    ],
  });
  expect(() => wantedOf(app({ spec: { sources } }), [{ repoURL: "charts.test" }])).toThrow(
    "no source for charts.test",
  );
});

const sound = {
  health: { status: "Healthy" },
  sync: { status: "Synced" },
  reconciledAt: "2026-01-01T00:00:05Z",
};
const all = ["health", "sync", "operation"];

test.each([
  [sound, all, undefined],
  [{ ...sound, operationState: { phase: "Running" } }, all, "is syncing"],
  [
    { ...sound, operationState: { phase: "Succeeded", finishedAt: "2026-01-01T00:00:06Z" } },
    all,
    "has not been assessed since its last sync",
  ],
  [{ ...sound, sync: { status: "OutOfSync" } }, all, "is OutOfSync, not Synced"],
  [{ health: { status: "Suspended" } }, ["health", "suspended"], undefined],
  [{ health: { status: "Progressing" } }, ["health", "degraded"], "is Progressing, not Healthy or Degraded"],
  [{}, ["operation"], undefined],
  [{ ...sound, operationState: { phase: "Running" } }, ["health"], "is syncing"],
  [{ health: { status: "Suspended" }, operationState: { phase: "Running" } }, ["suspended"], undefined],
])("%j, waited for %j", (status, waitFor, why) => {
  expect(unmetCondition(app({ status }), waitFor)).toBe(why);
});

test.each([
  ["1", { status: "Running", message: expect.stringContaining("Rollout shop/web has not seen") }],
  ["2", { status: "Succeeded" }],
])(
  "waiting for health, with a Rollout that has seen generation %s of 2",
  async (observedGeneration, outcome) => {
    const ref = { namespace: "shop", name: "web" };
    const rollout = {
      metadata: { ...ref, generation: 2 },
      spec: {},
      status: { phase: "Healthy", observedGeneration },
    };
    const resources = [{ group: "argoproj.io", kind: "Rollout", status: "Synced", ...ref }];
    const client = { homeOf: () => client, list: async () => [rollout] };
    const cluster = { live: { get: async () => app({ status: { ...sound, resources } }) } };
    const config = { apps: [{ ...metadata, waitFor: all }] };
    const earlierOutput = { healthStatus: { "argocd/shop": "Healthy" } };
    expect(await argocdWait.run(config, { client, cluster, earlierOutput, wakeOn() {} })).toMatchObject(
      outcome,
    );
  },
);

const refreshing = app({
  metadata: { ...metadata, annotations: { "argocd.argoproj.io/refresh": "hard" } },
  status: sound,
});
const healthIs = (status: string, more = {}) => app({ status: { ...sound, health: { status }, ...more } });
const healthy = healthIs("Healthy");
const broken = healthIs("Healthy", { conditions: [{ type: "ComparisonError", message: "bad YAML" }] });
const hookFailed = healthIs("Healthy", {
  sync: { status: "OutOfSync" },
  operationState: {
    phase: "Failed",
    syncResult: { resources: [{ kind: "Job", name: "migrate", hookType: "PreSync", hookPhase: "Failed" }] },
  },
});

test.each([
  ["believes nothing before a refresh", [healthy, refreshing, healthy], "Succeeded", undefined],
  ["does not count a refresh from before it began", [refreshing, healthy, healthy], "Succeeded", undefined],
  [
    "fails on a ComparisonError",
    [healthy, broken],
    "Failed",
    expect.stringContaining("ComparisonError: bad YAML"),
  ],
  ["does not fail on one from before", [broken, healthy], "Succeeded", undefined],
  [
    "fails on a release that degrades",
    [healthy, healthIs("Degraded")],
    "Failed",
    expect.stringContaining("became Degraded"),
  ],
  [
    "does not fail on the health during a sync",
    [healthy, healthIs("Degraded", { operationState: { phase: "Running" } }), healthy],
    "Succeeded",
    undefined,
  ],
  [
    "names a hook that failed",
    [healthy, hookFailed],
    "Running",
    expect.stringContaining("failed to sync: PreSync Job migrate failed"),
  ],
])("argocd-wait %s", async (_name, states, status, message) => {
  const patches = [];
  const outcomes = [];
  for (const state of states) {
    const cluster = {
      live: { get: async () => state },
      patch: async (_kind, _object, patch) => patches.push(patch),
    };
    const context = { cluster, earlierOutput: outcomes.at(-1)?.output, wakeOn() {} };
    outcomes.push(await argocdWait.run({ apps: [{ ...metadata, waitFor: all }] }, context));
  }
  expect(outcomes.map((each) => each.status)).toEqual([...states.slice(1).map(() => "Running"), status]);
  expect(outcomes.at(-1).message).toEqual(message);
  expect(patches).toHaveLength(1);
});

test.each([
  ["PreSync failed", ["health"], { status: "OutOfSync", revision: "new" }, "Running"],
  ["PostSync failed", all, { status: "Synced", revision: "new" }, "Running"],
  ["the commit that failed was reverted", all, { status: "Synced", revision: "revert" }, "Succeeded"],
  ["the sync failed", ["operation"], { status: "OutOfSync", revision: "new" }, "Succeeded"],
])("argocd-wait on a Healthy Application after %s, for %j", async (_name, waitFor, sync, status) => {
  const operationState = { phase: "Failed", syncResult: { revision: "new" } };
  const cluster = { live: { get: async () => healthIs("Healthy", { sync, operationState }) } };
  const context = { cluster, earlierOutput: { healthStatus: { "argocd/shop": "Healthy" } }, wakeOn() {} };
  const outcome = await argocdWait.run({ apps: [{ ...metadata, waitFor }] }, context);
  expect(outcome.status).toBe(status);
  expect(outcome.message?.includes("failed to sync") ?? false).toBe(status === "Running");
});

test.each([
  ["a change of health", app(), app({ status: sound }), true],
  ["its creation", undefined, app(), true],
  ["losing the label", app(), app({ metadata: { ...metadata, labels: {} } }), true],
  ["a change of source", app(), app({ spec: {} }), false],
  ["another namespace", undefined, app({ metadata: { ...metadata, namespace: "other" } }), false],
])("%s wakes a waiting step: %#", (_name, before, after, wakes) => {
  expect(
    concernsStep({ before, after }, [{ namespace: "argocd", selector: { matchLabels: { env: "test" } } }]),
  ).toBe(wakes);
});
