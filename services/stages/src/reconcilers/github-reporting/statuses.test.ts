import { describe, expect, test } from "@jest/globals";
import { Application, ConfigMap } from "@slipway/resources";
import { errorReply } from "../../clients/hosting/testing/host-stand-in.ts";
import { headlinesOf, NEXT_REVISION, statesOf } from "./testing/applications.ts";
import { LINK, worldForEachTest } from "./testing/world.ts";

const world = worldForEachTest();
const states = () => statesOf(world.deployment);
const lookups = () => world.github.calls.filter(({ route }) => /^GET.*statuses/.test(route));
const absent = () => world.deployment.url.replace(/\d+$/, "99");
const MINUTE = 60_000;

describe("the health of an Application", () => {
  test("is posted only for an update, and only with a deployment URL", async () => {
    await world.run();
    expect(world.github.calls).toEqual([]);
    await world.annotate(undefined).settled("Healthy").run();
    expect(lookups()).toEqual([]);
  });

  test.each([
    ["Healthy", "success"],
    ["Degraded", "failure"],
  ])("is posted when it changes to %s", async (health, state) => {
    await world.settled("Progressing").run();
    await world.health(health).run();
    expect(states()).toEqual(["in_progress", state]);
  });

  test("is posted when a sync succeeds, even if it has not changed", async () => {
    await world.settled("Degraded").run();
    await world.settled("Degraded", { revision: NEXT_REVISION }).run();
    expect(states()).toEqual(["in_progress", "failure", "in_progress", "failure"]);
  });

  test("is not posted once the Application is gone, and a failed read is left to be retried", async () => {
    await world.sync("Succeeded").health("Healthy").run();
    world.cluster.objects.delete(Application);
    await world.wait(MINUTE);
    expect(states()).toEqual(["in_progress"]);

    world.cluster.get = () => Promise.reject(new Error("etcd is away"));
    await expect(world.run()).rejects.toThrow("etcd is away");
  });

  test.each([
    ["is being deleted", () => world.deleting(), ["in_progress", "inactive"]],
    ["has lost its URL", () => world.annotate(undefined), ["in_progress"]],
  ])("is not posted once the Application %s", async (_name, change, expected) => {
    await world.sync("Succeeded").health("Healthy").run();
    await change().run();
    await world.wait(MINUTE);
    expect(states()).toEqual(expected);
  });

  test("is weighed against the deployment's latest status, and no earlier one", async () => {
    world.deployment.statuses.push({ state: "success" }, { state: "pending" });
    await world.settled("Healthy").run();
    expect(states().slice(2)).toEqual(["in_progress", "success"]);
  });

  test("waits for a deployment that does not exist yet, looking every 30 s", async () => {
    await world.annotate(absent()).settled("Healthy").run();
    await world.wait(20_000);
    expect(world.eventsOf("DeploymentNotFound")).toMatchObject([{ type: "Normal" }]);
    const late = world.github.createDeployment(world.repository, 99);
    await world.wait(10_000);
    expect(statesOf(late)).toEqual(["in_progress", "success"]);
  });

  test("stops waiting for it 10 minutes after the sync", async () => {
    await world.annotate(absent()).settled("Healthy").run();
    await world.wait(8.5 * MINUTE);
    expect(world.eventsOf("DeploymentNotFoundRetryTimeout")).toEqual([]);
    await world.wait(MINUTE);
    expect(world.eventsOf("DeploymentNotFoundRetryTimeout")).toMatchObject([{ type: "Warning" }]);
    expect(world.wakeAt).toBe(Infinity);
  });

  test("does not wait for it when there is no operation", async () => {
    world.annotate(absent()).settled("Healthy");
    await world.pass(world.queue);
    await world.change({ status: { operationState: undefined } }).run();
    expect(world.eventsOf("DeploymentNotFound")).toEqual([]);
    expect(world.eventsOf("DeploymentNotFoundRetryTimeout")).toHaveLength(1);
  });

  test("never replaces a success, even when Degraded", async () => {
    await world.settled("Healthy").run();
    await world.health("Degraded").run();
    expect(states()).toEqual(["in_progress", "success"]);
    expect(world.eventsOf("DeploymentAlreadyHealthy")).toMatchObject([{ type: "Normal" }]);
  });

  test.each([500, 403])("is posted although the lookup answers %i", async (status) => {
    await world.settled("Progressing").run();
    world.github.spoil(/^GET.*statuses/, { reply: errorReply(status, "No") });
    await world.health("Healthy").run();
    expect(states()).toEqual(["in_progress", "success"]);
  });

  test.each([
    ["is running", { phase: "Running" }, "queued"],
    ["has failed", { phase: "Failed" }, "failure"],
    ["has no end", { finishedAt: undefined }, "in_progress"],
  ])("is not posted while the sync %s", async (_name, fields, only) => {
    const { operationState } = world.settled("Healthy").application.status;
    await world.change({ status: { operationState: { ...operationState, ...fields } } }).run();
    await world.wait(10 * MINUTE);
    expect(states()).toEqual([only]);
  });

  test("waits out what is left of 30 s after the sync, and no more", async () => {
    const dueAt = world.now + 10_000;
    await world.settled("Healthy", { agoMs: 20_000 }).run();
    expect(world.wakeAt).toBe(dueAt);
    world.now = dueAt - 1;
    await world.run();
    expect(states()).toEqual(["in_progress"]);
    await world.wait(1);
    expect(states()).toEqual(["in_progress", "success"]);
  });

  test("is posted without a link when Argo CD's URL cannot be read, which is only logged", async () => {
    world.cluster.objects.delete(ConfigMap);
    await world.settled("Healthy").run();
    expect(world.deployment.statuses[1]).toEqual({
      id: expect.anything(),
      state: "success",
      description: "Healthy:\n",
    });
    expect(JSON.stringify(world.logs)).toContain("argocd-cm");
    expect(world.events.filter(({ type }) => type === "Warning")).toEqual([]);
  });

  test.each(["Progressing", "Suspended", "Unknown"])("posts nothing when it is %s", async (health) => {
    await world.settled(health).run();
    expect(states()).toEqual(["in_progress"]);
  });

  test("is named by the Event that follows the post, or its failure", async () => {
    await world.settled("Progressing").run();
    world.github.spoil(/^POST.*statuses/, { reply: errorReply(422, "Validation Failed") });
    await world.health("Degraded").run();
    await world.health("Healthy").run();
    expect(world.events.filter(({ source }) => source === "application-health-deployment")).toMatchObject([
      {
        type: "Warning",
        reason: "CreateDeploymentStatusError",
        message: expect.stringContaining("Degraded"),
      },
      { type: "Normal", reason: "CreatedDeploymentStatus", message: expect.stringContaining("Healthy") },
    ]);
  });

  test("has its Events on the Application, which like the ConfigMap is only read", async () => {
    await world.settled("Healthy").run();
    await world.deleting().run();
    expect(world.eventsOf("CreatedDeploymentStatus")).toMatchObject(
      ["phase", "health", "deletion"].map((cause) => ({
        on: "Application",
        source: `application-${cause}-deployment`,
      })),
    );
    expect(new Set(world.cluster.writes)).toEqual(new Set(["ApplicationHealth"]));
  });
});

describe("a status", () => {
  const resources = [
    { namespace: "web", name: "api", status: "SyncFailed", message: "denied" },
    { namespace: "web", name: "old", status: "PruneSkipped", message: "ignored" },
  ];

  test.each([
    ["Running", "queued", ""],
    ["Succeeded", "in_progress", "Succeeded:\nweb/api: denied\n"],
    ["Failed", "failure", "Failed:\nweb/api: denied\n"],
    ["Error", "failure", "Error:\nweb/api: denied\n"],
  ])("follows the phase %s", async (phase, state, description) => {
    await world.sync(phase, { resources }).run();
    expect(world.deployment.statuses).toMatchObject([{ state, description, log_url: LINK }]);
  });

  test("lists the resources that are Degraded or Missing", async () => {
    const all = ["Degraded", "Progressing", "Missing"].map((status, index) => ({
      namespace: "web",
      name: `r${index}`,
      health: { status, message: "why" },
    }));
    await world.settled("Degraded").health("Degraded", all).run();
    expect(world.deployment.statuses[1].description).toBe(
      "Degraded:\nweb/r0: Degraded: why\nweb/r2: Missing: why\n",
    );
  });

  test("is cut at 140 characters, and between two of them", async () => {
    await world.sync("Failed", { resources: [{ ...resources[0], message: "😀".repeat(200) }] }).run();
    expect(world.deployment.statuses[0].description).toBe(`Failed:\nweb/api: ${"😀".repeat(123)}`);
  });

  test.each([
    ["https://shop.example.com", "https://shop.example.com"],
    ["Shop|https://shop.example.com/a", "https://shop.example.com/a"],
    ["javascript:alert(1)", undefined],
  ])("takes its environment from the external URL %s, unless inactive", async (external, expected) => {
    await world
      .change({ status: { summary: { externalURLs: [external, "https://b.example.com"] } } })
      .sync("Running")
      .run();
    await world.deleting().run();
    expect(world.deployment.statuses.map((each) => each.environment_url)).toEqual([expected, undefined]);
  });

  test("of inactive, from before the first sync, is replaced by the later ones", async () => {
    await world.health("Missing").run();
    await world.sync("Running").run();
    await world.settled("Healthy").run();
    expect(states()).toEqual(["inactive", "queued", "in_progress", "success"]);
  });

  test("of inactive replaces a success, and gives way when the resources are back", async () => {
    await world.settled("Healthy").run();
    await world.health("Missing").run();
    await world.health("Healthy").run();
    expect(states()).toEqual(["in_progress", "success", "inactive", "success"]);
  });
});

describe("a slow cluster", () => {
  async function syncWhileHealthy() {
    await world.health("Healthy").sync("Running").run();
    await world.sync("Succeeded").run();
  }

  test("is not called healthy on the strength of the release before", async () => {
    await syncWhileHealthy();
    await world.wait(10_000);
    await world.health("Progressing").run();
    await world.wait(40_000);
    await world.health("Degraded").run();
    await world.wait(10 * MINUTE);
    expect(states()).toEqual(["queued", "in_progress", "failure"]);
    expect(headlinesOf(world.pull)).toEqual(["Syncing", "Synced", "Degraded"]);
  });

  test("that stays healthy is called so once, 30 s after the sync", async () => {
    await syncWhileHealthy();
    await world.wait(10 * MINUTE);
    expect(states()).toEqual(["queued", "in_progress", "success"]);
    const finishedAt = Date.parse(world.application.status.operationState.finishedAt);
    expect(world.github.createdAt[world.deployment.statuses[2].id - 1]).toBe(finishedAt + 30_000);
  });
});

describe("a deployment URL", () => {
  test("that is corrected after the sync gets one success, and the wrong one nothing", async () => {
    await world.annotate(absent()).sync("Running").run();
    await world.sync("Succeeded").health("Healthy").run();
    await world.wait(2 * MINUTE);
    expect(world.eventsOf("DeploymentNotFound").length).toBeGreaterThan(3);
    expect(headlinesOf(world.pull)).toEqual(["Syncing", "Synced", "Healthy"]);

    await world.annotate(world.deployment.url).run();
    expect(states()).toEqual(["success"]);
    await world.wait(20 * MINUTE);
    expect(world.posts.flatMap(({ path }) => path.deployment_id ?? [])).toEqual(["1"]);
    expect(world.eventsOf("DeploymentNotFoundRetryTimeout")).toEqual([]);
  });

  async function replaceAfterSuccess(changes = {}) {
    await world.settled("Healthy").run();
    const next = world.github.createDeployment(world.repository);
    await world.annotate(next.url).change(changes).run();
    return next;
  }

  test("that replaces a real one gets the present state if no sync follows", async () => {
    const next = await replaceAfterSuccess();
    await world.wait(30_000);
    expect(statesOf(next)).toEqual(["success"]);
  });

  test.each([
    ["starts within 30 s", {}, 29_000],
    ["is due", { status: { sync: { status: "OutOfSync" } } }, 5 * MINUTE],
    [
      "waits for Argo CD's next look at git",
      { status: { reconciledAt: "2000-01-01T00:00:00Z" } },
      3 * MINUTE,
    ],
    ["is requested", { operation: { sync: {} } }, 5 * MINUTE],
  ])("does not inherit the last release's success when a sync %s", async (_name, changes, waitMs) => {
    const next = await replaceAfterSuccess(changes);
    await world.wait(waitMs);
    await world.sync("Running", { revision: NEXT_REVISION }).run();
    await world.sync("Failed", { revision: NEXT_REVISION }).run();
    expect(statesOf(next)).toEqual(["queued", "failure"]);
  });

  test("that comes late is told of a sync that failed, although the Application stays OutOfSync", async () => {
    await world.annotate(absent()).sync("Failed", { revision: NEXT_REVISION }).run();
    await world.change({ status: { sync: { status: "OutOfSync", revision: NEXT_REVISION } } }).run();
    await world.annotate(world.deployment.url).run();
    await world.wait(30_000);
    expect(states()).toEqual(["failure"]);
  });

  test("that is malformed gets one warning, which does not quote it", async () => {
    await world.annotate("https://me:hunter2@example.com/x").sync("Running").run();
    await world.settled("Healthy").run();
    expect(world.eventsOf("InvalidDeploymentURL")).toMatchObject([{ type: "Warning" }]);
    expect(JSON.stringify(world.events)).not.toContain("hunter2");
    expect(lookups()).toEqual([]);
  });
});
