import { expect, test } from "@jest/globals";
import { infoFor } from "./requester.ts";
import { wantedOf } from "./sources.ts";
import { decide } from "./sync.ts";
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
  expect(decide(application, wanted, { promotion: "p", rank: 0 }).kind).toBe(kind);
});

test("a sync is not adopted from another Promotion of the same name, or from an earlier step that failed", () => {
  const identity = { cluster: "c", project: "shop", uid: "1" };
  const kindFor = (phase, requester) => {
    const application = ran({ info: infoFor({ promotion: "p", rank: 0, identity }) }, phase);
    return decide(application, wantedOf(application, []), { promotion: "p", rank: 0, identity, ...requester })
      .kind;
  };
  expect(kindFor("Succeeded", {})).toBe("done");
  expect(kindFor("Succeeded", { identity: { ...identity, uid: "2" } })).toBe("request");
  expect(kindFor("Failed", { rank: 1 })).toBe("request");
});

test("a second step syncs again only if it changes a source", () => {
  const application = ran(by("p"), "Succeeded", "new");
  const kindFor = (updates) =>
    decide(application, wantedOf(application, updates), { promotion: "p", rank: 1 }).kind;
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
    const resources = [{ group: "argoproj.io", kind: "Rollout", ...ref }];
    const client = { homeOf: () => client, list: async () => [rollout] };
    const cluster = { live: { get: async () => app({ status: { ...sound, resources } }) } };
    const config = { apps: [{ ...metadata, waitFor: all }] };
    expect(await argocdWait.run(config, { client, cluster, wakeOn() {} })).toMatchObject(outcome);
  },
);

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
