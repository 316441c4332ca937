import { beforeEach, expect, test } from "@jest/globals";
import { ApplicationHealth, GITHUB_REPORTS } from "@slipway/resources";
import { readConfig } from "./config.ts";
import { mergedPull, statesOf } from "./testing/applications.ts";
import { worldForEachTest } from "./testing/world.ts";

const world = worldForEachTest();
let theirs, deployment, pull;
beforeEach(async () => {
  theirs = await world.github.createRepository("acme/theirs");
  deployment = world.github.createDeployment(theirs);
  pull = mergedPull(theirs, ["apps/shop/values.yaml"]);
});

const allowing = (list) =>
  world.restart({ GITHUB_TOKEN: world.github.password, GITHUB_ALLOWED_REPOSITORIES: list });
const sourceIn = ({ url }) => ({ repoURL: url, path: "apps/shop" });
const comparedTo = (sources) => ({ status: { sync: { status: "Synced", comparedTo: sources } } });
const release = async () => {
  await world.sync("Running").run();
  await world.settled("Healthy").run();
};

test("a deployment in another repository gets no call, and the Application one warning", async () => {
  world.annotate(deployment.url);
  await release();
  await world.deleting().run();
  expect(world.github.calls.filter(({ route }) => route.includes("deployments"))).toEqual([]);
  expect(world.eventsOf("DeploymentNotAllowed")).toMatchObject([
    { type: "Warning", message: expect.stringMatching(/acme\/theirs.*GITHUB_ALLOWED_REPOSITORIES/) },
  ]);
  expect(world.pull.comments).toHaveLength(3);
});

test("any of several sources counts, whatever its case", async () => {
  const sources = [sourceIn(world.repository), { repoURL: theirs.url.replace("theirs", "Theirs") }];
  world.annotate(deployment.url).change({ spec: { sources }, ...comparedTo({ sources }) });
  await release();
  expect(statesOf(deployment)).toEqual(["queued", "in_progress", "success"]);
});

test.each([
  ["argocd/shop=acme/theirs", true],
  ["a/b=c/d, argocd/sh*=ACME/*", true],
  ["argocd/blog=acme/theirs", false],
  ["mine/shop=acme/theirs", false],
  ["argocd/shop=acme/their", false],
])("the operator's list %s allows it: %s", async (list, isAllowed) => {
  world.annotate(deployment.url);
  await release();
  allowing(list);
  await world.run();
  expect(statesOf(deployment)).toEqual(isAllowed ? ["success"] : []);
});

test.each(["shop=acme/theirs", "argocd/shop", "argocd/shop=theirs", "argocd/[=acme/theirs"])(
  "the list %s is a fault in the settings",
  (GITHUB_ALLOWED_REPOSITORIES) => {
    expect(() => readConfig({ GITHUB_TOKEN: "t", GITHUB_ALLOWED_REPOSITORIES })).toThrow(
      "GITHUB_ALLOWED_REPOSITORIES",
    );
  },
);

test("a source counts, for statuses and comments, only once Argo CD has accepted it", async () => {
  world.annotate(deployment.url).change({ spec: { source: sourceIn(theirs) } });
  world.change(comparedTo({ source: sourceIn(world.repository) }));
  await release();
  expect([world.posts, pull.comments, world.eventsOf("DeploymentNotAllowed")]).toEqual([[], [], []]);

  await world.change(comparedTo({ source: sourceIn(theirs) })).run();
  expect(statesOf(deployment)).toEqual(["success"]);
});

test("an Application that Argo CD has never accepted cannot end a deployment by being deleted", async () => {
  const status = { sync: { status: "Unknown" }, health: { status: "Unknown" } };
  await world
    .annotate(deployment.url)
    .change({ spec: { source: sourceIn(theirs) }, status })
    .run();
  await world.deleting().run();
  expect(statesOf(deployment)).toEqual([]);
});

test("a stored report for another repository is dropped", async () => {
  await world.sync("Running").pass(world.queue);
  const { metadata } = world.record;
  const annotations = {
    [GITHUB_REPORTS]: metadata.annotations[GITHUB_REPORTS].replaceAll('"repo":"config"', '"repo":"theirs"'),
  };
  world.cluster.put(ApplicationHealth, { ...world.record, metadata: { ...metadata, annotations } });
  await world.run();
  expect(world.github.calls).toEqual([]);
  expect(world.events.map(({ reason }) => reason)).toEqual([
    "CreateDeploymentStatusError",
    "CreateCommentError",
  ]);
  expect(JSON.parse(world.record.metadata.annotations[GITHUB_REPORTS]).outbox).toEqual([]);
});
