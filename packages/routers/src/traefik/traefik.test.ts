import { describe, expect, test } from "@jest/globals";
import { readerOf, splitAt, stored, written } from "../testing/stored.ts";
import { cleanupOf } from "./cleanup.ts";
import { traefik } from "./index.ts";
import { ContainousTraefikService, TraefikService } from "./kinds.ts";
import { planTraefik } from "./plan.ts";

const routing = { traefik: { weightedTraefikServiceName: "web" } };
const listing = (services) => stored("TraefikService", "web", { weighted: { services } });
const namesake = { name: "canary", namespace: "other", weight: 3 };
const inGit = listing([
  { name: "canary", port: "http", weight: 0 },
  namesake,
  { name: "stable", namespace: "shop", port: 80, weight: 100 },
]);

const [v1, v2] = ["v1", "v2"].map((hash) => ({ hash, hasEndpoints: true }));
const empty = (backend) => ({ ...backend, hasEndpoints: false });
const atRest = splitAt(0, routing, { canary: { serviceName: "canary", podTemplateHash: "v1", weight: 0 } });

function after(object, split, stable, canary) {
  const { changes } = planTraefik(split, TraefikService, object, { stable, canary });
  return changes.length === 0 ? object : written(changes[0].write);
}

const weightsIn = ({ spec }) =>
  Object.fromEntries(
    spec.weighted.services
      .filter((each) => each.namespace !== "other")
      .map(({ name, weight }) => [name, weight]),
  );

test.each([
  ["both, at rest", atRest, v1, v1, { stable: 100, canary: 0 }],
  ["both, at zero replicas", atRest, empty(v1), empty(v1), { stable: 100, canary: 0 }],
  ["both, with their weights", splitAt(30, routing), v1, v2, { stable: 70, canary: 30 }],
  ["no idle canary that is about to get its own pods", splitAt(0, routing), v1, v1, { stable: 100 }],
  ["no idle canary that still has its own pods", atRest, v1, v2, { stable: 100 }],
  ["no canary whose endpoints have not followed", atRest, v1, empty(v1), { stable: 100 }],
  ["no canary that has crashed", splitAt(100, routing), v1, empty(v2), { stable: 100 }],
  ["no stable that has crashed", splitAt(30, routing), empty(v1), v2, { canary: 100 }],
  ["no idle canary in place of a crashed stable", splitAt(0, routing), empty(v1), v2, { stable: 100 }],
  ["an idle stable that keeps its pods", splitAt(100, routing), v1, v2, { stable: 0, canary: 100 }],
  [
    "no idle stable that is to lose them",
    splitAt(100, routing, { dynamicStableScale: true }),
    v1,
    v2,
    { canary: 100 },
  ],
])("lists %s, and ends as its owner wrote it", (_name, split, stable, canary, weights) => {
  const changed = after(inGit, split, stable, canary);
  expect(weightsIn(changed)).toEqual(weights);
  expect(after(changed, split, stable, canary)).toBe(changed);
  const { spec, metadata } = after(changed, atRest, v1, v1);
  expect([spec, metadata.annotations ?? {}]).toEqual([inGit.spec, {}]);
});

test("a weight is not in effect while the canary is left out", () => {
  const plan = planTraefik(splitAt(30, routing), TraefikService, inGit, { stable: v1, canary: empty(v2) });
  expect(plan).toMatchObject({
    verified: false,
    pending: { message: expect.stringContaining("no ready endpoint") },
  });
});

test("an entry that its owner applies again replaces the one that was put aside", () => {
  const aside = after(inGit, splitAt(0, routing), v1, v2);
  const edited = { ...aside, spec: listing([{ name: "stable" }, { name: "canary", port: 81 }]).spec };
  expect(after(after(edited, splitAt(0, routing), v1, v2), atRest, v1, v1).spec.weighted.services).toEqual([
    { name: "stable", weight: 100 },
    { name: "canary", port: 81, weight: 0 },
  ]);
});

describe("a canary that was left out", () => {
  const aside = after(inGit, splitAt(0, routing), v1, v2);
  const cleanup = cleanupOf(TraefikService);
  const unrouted = (currentPodHash) => ({
    spec: { strategy: { canary: { canaryService: "canary" } } },
    status: { stableRS: "v1", currentPodHash },
  });

  test.each([
    ["the Rollout is deleted", undefined],
    ["an update goes on without the router", unrouted("v2")],
  ])("stays out when %s", (_name, rollout) => {
    expect(cleanup.release(aside, { name: "web", rollout })).toBeUndefined();
  });

  test("is put back after that update, or for another controller", () => {
    expect(written(cleanup.release(aside, { name: "web", rollout: unrouted("v1") })).spec).toEqual(
      inGit.spec,
    );
    expect(written(cleanup.handOver(aside, "web")).spec).toEqual(inGit.spec);
  });
});

test.each([[[TraefikService]], [[ContainousTraefikService]], [[TraefikService, ContainousTraefikService]]])(
  "writes the TraefikService of each group that has one (%#)",
  async (kinds) => {
    const reader = { ...readerOf([]), get: async (kind) => (kinds.includes(kind) ? inGit : undefined) };
    const { changes } = await traefik.plan(splitAt(30, routing), reader);
    expect(changes.map(({ write }) => write.kind)).toEqual(kinds);
  },
);

test.each([
  [[], '"web": TraefikService not found'],
  [[stored("TraefikService", "web", { mirroring: {} })], 'no entry for Service "stable"'],
  [[listing([{ name: "stable" }, namesake])], 'no entry for Service "canary"'],
  [
    [listing([{ name: "stable" }, { name: "canary", kind: "TraefikService" }])],
    'no entry for Service "canary"',
  ],
])("rejects %j", async (objects, message) => {
  await expect(traefik.plan(splitAt(30, routing), readerOf(objects))).rejects.toThrow(message);
});
