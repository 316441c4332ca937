import { expect, test } from "@jest/globals";
import { ApplicationHealth, ConfigMap } from "@slipway/resources";
import { errorReply } from "../../clients/hosting/testing/host-stand-in.ts";
import {
  bodiesOf,
  headlinesOf,
  mergedPull,
  NEXT_REVISION,
  REVISION,
  statesOf,
} from "./testing/applications.ts";
import { LINK, worldForEachTest } from "./testing/world.ts";

const world = worldForEachTest();
const bodies = () => bodiesOf(world.pull.comments);
const SHOP = `[shop](${LINK})`;
const failure = (message) => ({ namespace: "web", name: "api", status: "SyncFailed", message });
const LIST = "\n- SyncFailed `web/api`: it was denied\n- PruneSkipped `/old`: ignored";

test.each([
  ["Running", `:warning: Syncing ${SHOP} to ${REVISION}`],
  ["Succeeded", `:white_check_mark: Synced ${SHOP} to ${REVISION}`],
  ["Failed", `## :x: Failed to sync ${SHOP} to ${REVISION}${LIST}`],
  ["Error", `## :x: Sync error ${SHOP} at ${REVISION}${LIST}`],
])("comments on the phase %s, with no annotation", async (phase, body) => {
  const resources = [
    failure("it was denied"),
    { name: "old", status: "PruneSkipped", message: "ignored" },
    { name: "fine", status: "Pruned" },
  ];
  await world.annotate(undefined).sync(phase, { resources }).run();
  expect(bodies()).toEqual([body]);
  expect(world.events).toMatchObject([{ reason: "CreatedComment", source: "application-phase-comment" }]);
});

test("comments on health until the revision has been healthy", async () => {
  const resources = [
    { namespace: "web", name: "api", health: { status: "Degraded", message: "it crashed" } },
  ];
  await world.settled("Degraded").health("Degraded", resources).run();
  for (const health of ["Progressing", "Degraded", "Healthy", "Degraded", "Healthy"])
    await world.health(health).run();
  expect(bodies().slice(1)).toEqual([
    `## :x: Degraded ${SHOP} at ${REVISION}:\n- Degraded \`web/api\`: it crashed`,
    `:white_check_mark: Healthy ${SHOP} at ${REVISION}`,
  ]);
  expect(world.record).toMatchObject({
    metadata: { name: "shop", ownerReferences: [{ uid: world.application.metadata.uid }], finalizers: [] },
    status: { lastHealthyRevision: REVISION },
  });
  expect(world.eventsOf("UpdatedLastHealthyRevision")).toMatchObject([
    { source: "application-health-comment" },
  ]);
});

test("a sync of the same revision is reported only if it ends otherwise than the one before", async () => {
  const syncs = async (...ends) => {
    for (const end of ends) {
      await world.sync("Running").run();
      await world.sync(end).health("Healthy").run();
      await world.wait(60_000);
      world.restart();
    }
    return [headlinesOf(world.pull), statesOf(world.deployment)];
  };
  expect(await syncs("Succeeded", "Succeeded", "Succeeded")).toEqual([
    ["Syncing", "Synced", "Healthy"],
    ["queued", "in_progress", "success"],
  ]);
  expect((await syncs("Failed", "Failed", "Succeeded"))[0].slice(3)).toEqual(["Failed", "Synced"]);
});

test("a new deployment of the same revision hears how its sync ends", async () => {
  await world.sync("Failed").run();
  const next = world.github.createDeployment(world.repository);
  await world.annotate(next.url).sync("Running").run();
  await world.sync("Failed").run();
  expect([statesOf(next), headlinesOf(world.pull)]).toEqual([["queued", "failure"], ["Failed"]]);
});

test("comments on a sync of a branch once that names its commit, and never on a dry run", async () => {
  const put = (fields) =>
    world
      .change({ status: { operationState: { ...world.application.status.operationState, ...fields } } })
      .run();
  world.sync("Succeeded");
  await put({ operation: { sync: { dryRun: true } } });
  world.sync("Running");
  await put({ operation: { sync: {} } });
  await put({ syncResult: { revision: REVISION } });
  expect([headlinesOf(world.pull), statesOf(world.deployment)]).toEqual([["Syncing"], ["queued"]]);
});

test("a dry run does not hide what then becomes of the release", async () => {
  await world.settled("Progressing").run();
  const operationState = {
    ...world.application.status.operationState,
    operation: { sync: { dryRun: true, revision: NEXT_REVISION } },
    syncResult: { revision: NEXT_REVISION },
  };
  await world.change({ status: { operationState } }).run();
  await world.health("Degraded").run();
  expect([headlinesOf(world.pull), statesOf(world.deployment)]).toEqual([
    ["Synced", "Degraded"],
    ["in_progress", "failure"],
  ]);
});

test("names a hook that failed, and a resource that degraded in its wave", async () => {
  const applied = { namespace: "web", status: "Synced", hookPhase: "Failed", message: "it fell over" };
  const resources = [
    { ...applied, name: "migrate", hookType: "PreSync" },
    { ...applied, name: "api" },
    { ...applied, name: "fine", hookPhase: "Succeeded" },
  ];
  await world.sync("Failed", { resources }).run();
  expect(bodies()[0].split("\n").slice(1)).toEqual([
    "- PreSync hook failed `web/migrate`: it fell over",
    "- Failed `web/api`: it fell over",
  ]);
  expect(world.deployment.statuses[0].description).toContain("web/migrate: it fell over");
});

test("names the degraded Rollout, though Argo CD stores no resource's health", async () => {
  const metadata = { namespace: "web", name: "api", generation: 1 };
  world.rollouts.push({
    metadata,
    status: { phase: "Degraded", message: "it was aborted", observedGeneration: "1" },
  });
  await world
    .settled("Degraded")
    .health("Degraded", [{ group: "argoproj.io", kind: "Rollout", status: "Synced", ...metadata }])
    .run();
  expect(bodies()[1]).toContain("\n- Degraded `web/api`: it was aborted");
  expect(world.deployment.statuses.at(-1).description).toContain("web/api: Degraded: it was aborted");
});

test("notes a healthy revision only once its comment is posted", async () => {
  await world.settled("Progressing").run();
  world.github.spoil(/^POST.*comments/, { reply: errorReply(502, "Bad Gateway") });
  await world.health("Healthy").run();
  expect(world.record.status).toBeUndefined();
  await world.wait(1000);
  expect(world.record.status).toEqual({ lastHealthyRevision: REVISION });
});

test("honours the healthy revision that argocd-commenter left", async () => {
  world.cluster.put(ApplicationHealth, {
    metadata: { name: "shop" },
    status: { lastHealthyRevision: REVISION },
  });
  await world.settled("Progressing").run();
  await world.health("Degraded").run();
  expect(bodies()).toEqual([]);
});

test("pairs each source with its revision, and remembers them all", async () => {
  const { url: repoURL } = world.repository;
  const sources = [
    { repoURL: "https://charts.example.com", chart: "shop" },
    { repoURL, path: "apps/shop" },
  ];
  const next = mergedPull(world.repository, ["apps/shop/a"], NEXT_REVISION);
  await world
    .change({ spec: { sources } })
    .settled("Healthy", { revision: ["1.0.0", REVISION] })
    .run();
  await world.settled("Healthy", { revision: ["1.0.0", NEXT_REVISION] }).run();
  for (const pull of [world.pull, next]) expect(headlinesOf(pull)).toEqual(["Synced", "Healthy"]);
});

test("comments once for two sources at one commit", async () => {
  const sources = ["apps", "apps/shop"].map((path) => ({ repoURL: world.repository.url, path }));
  await world
    .change({ spec: { sources } })
    .sync("Running", { revision: [REVISION, REVISION] })
    .run();
  expect(bodies()).toHaveLength(1);
});

test("finds the commit of a sync that asked for a branch", async () => {
  const { operationState } = world.sync("Succeeded").application.status;
  operationState.operation.sync.revision = "main";
  await world.change({ status: { operationState } }).run();
  expect(bodies()).toEqual([expect.stringContaining(REVISION)]);
});

test.each([
  ["apps/shop10/a", "", false],
  ["apps/shop", "", true],
  [{ filename: "attic/a", previous_filename: "apps/shop/a" }, "", true],
  ["base/a", "/base", true],
  ["apps/base/a", ";; ../base ;", true],
  ["base/a", "../base", false],
  ["other/a", ";", false],
  ["other/a", "/", true],
])("a change to %j, with the generate paths %j, is related: %j", async (file, paths, isRelated) => {
  world.pull.files = [file];
  await world.annotate(paths, "argocd.argoproj.io/manifest-generate-paths").sync("Running").run();
  expect(bodies()).toHaveLength(Number(isRelated));
  expect(world.eventsOf("CreatedComment")).toHaveLength(Number(isRelated));
});

test("reads every page of pull requests, and of files up to GitHub's 3,000", async () => {
  const withOursAt = (index) =>
    Array.from({ length: 3001 }, (_, at) => (at === index ? "apps/shop/a" : `other/${at}`));
  for (let count = 0; count < 100; count++) mergedPull(world.repository, []);
  const [last, beyond] = [2999, 3000].map((index) => mergedPull(world.repository, withOursAt(index)));
  await world.sync("Running").run();
  expect([last, beyond].map(headlinesOf)).toEqual([["Syncing"], []]);
});

test.each([
  ["true", [], 1],
  ["true", ["apps/shop/a"], 0],
  [undefined, [], 0],
])("with commit comments %j and a pull request of %j, the commit gets %i", async (feature, files, count) => {
  world.restart({ GITHUB_TOKEN: world.github.password, FEATURE_CREATE_COMMIT_COMMENT: feature });
  world.pull.files = files;
  world.github.failLate.push(/^POST.*commits/);
  await world.sync("Running").run();
  await world.wait(5000);
  expect(world.repository.commitComments?.[REVISION] ?? []).toHaveLength(count);
});

test("a locked pull request gets a warning, and stops no other", async () => {
  world.pull.locked = true;
  const other = mergedPull(world.repository, ["apps/shop/a"]);
  await world.sync("Running").run();
  expect(headlinesOf(other)).toEqual(["Syncing"]);
  expect(world.eventsOf("CreateCommentError")).toMatchObject([
    { type: "Warning", message: expect.stringContaining("locked") },
  ]);
  expect(world.wakeAt).toBe(Infinity);
});

test("says nothing of an Application that is being deleted", async () => {
  await world.deleting().settled("Healthy").run();
  expect(bodies()).toEqual([]);
});

test("omits the link when Argo CD has no URL", async () => {
  world.cluster.put(ConfigMap, { data: {} });
  await world.sync("Running").run();
  expect(bodies()).toEqual([`:warning: Syncing shop to ${REVISION}`]);
});

test("counts the errors that do not fit in a comment", async () => {
  await world.sync("Failed", { resources: Array(100).fill(failure("x".repeat(70_000))) }).run();
  expect(bodies()[0].split("\n").slice(6)).toEqual(["- and 95 more"]);
});

test("keeps a message from the cluster as text", async () => {
  await world
    .sync("Failed", { resources: [{ ...failure("`\n\n@all see #1 <img src=x>"), name: "`@me" }] })
    .run();
  expect(bodies()[0].split("\n").slice(1)).toEqual(["- SyncFailed `web/'@me`: `' @all see #1 <img src=x>`"]);
});
