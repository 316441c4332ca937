import { describe, expect, test } from "@jest/globals";
import { KARGO, timestamp } from "@slipway/resources";
import { evaluateBare, freightFunctions } from "../../expressions/index.ts";
import { freightId } from "../../model/freight-identity.ts";
import { patched } from "../../model/testing/builders.ts";
import { JUDGE_CRITERIA } from "./criteria.ts";
import { plan } from "./plan.ts";
import { parseSpec } from "./spec.ts";

const NOW = Date.parse("2025-03-01T00:00:00Z");
const [IMAGE, GIT] = ["example.com/web", "https://example.com/web"];
const origin = { kind: "Warehouse", name: "web" };
const artifacts = {
  git: [
    {
      repoURL: GIT,
      commits: [{ id: "c2", tag: "2.0.0", subject: "Fix", creatorDate: timestamp(NOW) }, { id: "c1" }],
    },
  ],
  images: [
    { repoURL: IMAGE, references: [{ tag: "2.0.0", digest: "d2", createdAt: timestamp(NOW - 1000) }] },
  ],
};
const contents = {
  commits: [{ repoURL: GIT, id: "c2", tag: "2.0.0", message: "Fix" }],
  images: [{ repoURL: IMAGE, tag: "2.0.0", digest: "d2" }],
};
const ID = freightId(origin, contents);

function planned({ spec = {}, status, generation = 1, refresh, at = NOW, ...rest } = {}) {
  const metadata = { namespace: "shop", name: "web", generation, annotations: { [KARGO.refresh]: refresh } };
  const subscriptions = [{ image: { repoURL: IMAGE } }, { git: { repoURL: GIT } }];
  const warehouse = { metadata, spec: { subscriptions, ...spec }, status };
  const expression = spec.freightCreationCriteria?.expression;
  if (expression)
    rest.discovery.verdict = JUDGE_CRITERIA.run({ expression, artifacts: rest.discovery.artifacts, now: at });
  const { effects, wakeAt, irreversible } = plan(
    { warehouse, spec: parseSpec(warehouse.spec), freight: [], alias: "calm-otter", ...rest },
    at,
  );
  const find = (wanted) => effects.find(({ kind }) => kind === wanted);
  return {
    status: patched(status, find("patchStatus")?.patch ?? {}),
    create: find("createFreight")?.draft,
    discover: find("discover"),
    wakeAt,
    irreversible,
  };
}

const found = (changes = {}) => ({ state: "found", artifacts: { ...artifacts, ...changes } });
const reasons = ({ status }) => status.conditions.map((each) => `${each.status} ${each.reason}`).join(", ");
const settled = planned({ discovery: found() }).status;
const SUCCESS = "True ArtifactsDiscovered, True ReconciliationSucceeded";

describe("when to discover", () => {
  test("a settled Warehouse sleeps until its interval ends", () => {
    expect(planned({ status: settled, at: NOW + 299_999 })).toEqual({
      status: settled,
      wakeAt: NOW + 300_000,
    });
  });

  test.each([
    ["the interval", { at: NOW + 300_000 }],
    ["a refresh", { refresh: "a" }],
  ])("%s starts one without a write", (_name, change) => {
    const { status, discover } = planned({ status: settled, ...change });
    expect([status, discover.before]).toEqual([settled, settled.discoveredArtifacts]);
  });

  test("a new spec shows progress, and builds on nothing", () => {
    const result = planned({ status: settled, generation: 2 });
    expect(reasons(result)).toBe("False DiscoveryInProgress, Unknown Pending");
    expect(result.discover).toHaveProperty("before", undefined);
  });

  test("a refresh that came during a discovery gets another", () => {
    expect(planned({ status: settled, refresh: "b", discovery: { state: "running" } })).toEqual({
      status: settled,
    });
    const { status } = planned({ refresh: "b", discovery: { ...found(), refresh: "a" } });
    expect(status.lastHandledRefresh).toBe("a");
    expect(planned({ status, refresh: "b" }).discover.refresh).toBe("b");
  });

  test("a failure keeps what was found, and is retried at its time, on a refresh or after a restart", () => {
    const discovery = { state: "failed", message: "down", retryAt: NOW + 5 };
    const result = planned({ status: settled, discovery });
    const { status } = result;
    expect(reasons(result)).toBe("False DiscoveryFailure, False DiscoveryFailed");
    expect(status.discoveredArtifacts).toEqual(settled.discoveredArtifacts);
    expect(planned({ status, discovery, at: NOW + 4 })).toEqual({ status, wakeAt: NOW + 5 });
    for (const change of [{ discovery, at: NOW + 5 }, { discovery, refresh: "a" }, {}])
      expect(planned({ status, ...change }).discover).toHaveProperty("before", undefined);
  });

  test.each([
    ["InvalidSpec", { spec: { interval: "soon" } }],
    ["NotInProject", { membershipError: "no label" }],
  ])("%s stops it, and settles", (reason, change) => {
    const { status } = planned(change);
    expect(reasons({ status })).toBe(`False ${reason}, False ${reason}`);
    expect(planned({ ...change, status, at: NOW + 9000 })).toEqual({ status });
  });
});

describe("what becomes Freight", () => {
  const criteria = (expression) => ({ spec: { freightCreationCriteria: { expression } } });

  test.each([
    ["with no criteria", {}],
    ["when tags agree", criteria(`imageFrom("${IMAGE}").Tag == commitFrom("${GIT}.git").Tag`)],
    [
      "by fields that only finds have",
      criteria(`commitFrom("${GIT}").Subject == "Fix" && imageFrom("${IMAGE}").CreatedAt < now()`),
    ],
  ])("the newest of each, %s", (_name, change) => {
    const result = planned({ discovery: found(), ...change });
    const { alias } = result.create;
    expect(result.irreversible).toBe(true);
    const metadata = { namespace: "shop", name: ID, labels: { [KARGO.alias]: alias } };
    expect(result.create).toEqual({ metadata, origin, alias, discoveredAt: timestamp(NOW), ...contents });
    expect([reasons(result), result.status.lastFreightID]).toEqual([
      `${SUCCESS}, True CriteriaSatisfied, True NewFreight`,
      ID,
    ]);
  });

  const BAD_CRITERIA = "False CriteriaEvaluationFailed, False CriteriaEvaluationFailed";
  test.each([
    ["the policy is Manual", { spec: { freightCreationPolicy: "Manual" } }, SUCCESS],
    [
      "the criteria fail",
      criteria(`imageFrom("${IMAGE}").Tag == "1"`),
      `${SUCCESS}, False CriteriaNotSatisfied`,
    ],
    ["the criteria do not parse", criteria("1 +"), BAD_CRITERIA],
    ["the criteria are not boolean", criteria(`imageFrom("${IMAGE}").Tag`), BAD_CRITERIA],
    [
      "there is no commit",
      { discovery: found({ git: [{ repoURL: GIT }] }) },
      "False MissingCommits, False NoCommitsDiscovered",
    ],
    [
      "there is no image",
      { discovery: found({ images: [{ repoURL: IMAGE, references: [] }] }) },
      "False MissingImageReferences, False NoImageReferencesDiscovered",
    ],
    [
      "there is no chart",
      { discovery: found({ charts: [{ repoURL: GIT, versions: [] }] }) },
      "False MissingChartVersions, False NoChartVersionsDiscovered",
    ],
    [
      "the API server refuses it",
      { rejection: "quota" },
      "False FreightCreationFailure, False FreightCreationFailed",
    ],
  ])("nothing until the next interval when %s", (_name, change, expected) => {
    const result = planned({ discovery: found(), ...change });
    expect([result.create, reasons(result)]).toEqual([undefined, expected]);
    expect(planned({ status: result.status }).wakeAt).toBe(NOW + 300_000);
  });

  test("nothing when the same contents exist under another name", () => {
    const result = planned({
      discovery: found(),
      freight: [{ metadata: { name: "by-hand" }, origin, ...contents }],
    });
    expect([result.create, result.status.lastFreightID]).toEqual([undefined, "by-hand"]);
    expect(reasons(result)).toContain("False AlreadyExists");
  });

  test("new Freight is later than Freight of the same second", () => {
    const earlier = { metadata: { name: "earlier" }, origin, discoveredAt: timestamp(NOW) };
    const { create } = planned({ discovery: found(), freight: [earlier] });
    expect(create.discoveredAt).toBe(timestamp(NOW + 1000));
  });
});

test("a subscription's name reaches the Freight and the expressions", () => {
  const images = [{ ...artifacts.images[0], subscriptionName: "app" }];
  const expression = `imageFrom("${IMAGE}").SubscriptionName == "app" && commitFrom("${GIT}").SubscriptionName == ""`;
  const { create } = planned({
    spec: { freightCreationCriteria: { expression } },
    discovery: found({ images }),
  });
  expect(create.images).toEqual([{ ...contents.images[0], subscriptionName: "app" }]);
  expect(create.metadata.name).not.toBe(ID);
  expect(evaluateBare(expression, {}, { functions: freightFunctions([create]), now: NOW })).toBe(true);
});

test("a tie for the newest image makes no Freight, names the tags, and waits for the interval", () => {
  const result = planned({
    discovery: { ...found(), ties: [{ repoURL: IMAGE, tags: "a b c d e f g".split(" ") }] },
  });
  const { status, create } = result;
  expect([create, reasons(result)]).toEqual([undefined, "False NewestBuildTied, False NewestBuildTied"]);
  expect(status.conditions[0].message).toContain(`${IMAGE}: a, b, c, d, e and 2 more are different images`);
  expect(planned({ status })).toEqual({ status, wakeAt: NOW + 300_000 });
});
