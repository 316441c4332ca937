import { generateKeyPairSync } from "node:crypto";
import { describe, expect, test } from "@jest/globals";
import { Application, ApplicationHealth, GITHUB_REPORTS } from "@slipway/resources";
import { GITHUB_LIMITS, startGitHubStandIn } from "../../clients/github/testing/stand-in.ts";
import { errorReply } from "../../clients/hosting/testing/host-stand-in.ts";
import { headlinesOf, NEXT_REVISION, statesOf } from "./testing/applications.ts";
import { worldForEachTest } from "./testing/world.ts";

const world = worldForEachTest();
const states = () => statesOf(world.deployment);
const BAD_GATEWAY = { reply: errorReply(502, "Bad Gateway") };
const HOUR = 3_600_000;

async function release() {
  await world.sync("Running").run();
  await world.settled("Healthy").run();
}

function expectReleaseReported() {
  expect(states()).toEqual(["queued", "in_progress", "success"]);
  expect(headlinesOf(world.pull)).toEqual(["Syncing", "Synced", "Healthy"]);
}

function spoil(times, route, fault) {
  for (let count = 0; count < times; count++) world.github.spoil(route, fault);
}

describe("nothing is lost, repeated or out of order", () => {
  const faults = {
    "a 502": (route) => spoil(2, route, BAD_GATEWAY),
    "a 502 after the write took effect": (route) => world.github.failLate.push(route),
    "a connection dropped before the write": (route) => spoil(2, route, { hangUp: "early" }),
    "a connection dropped after the write": (route) => spoil(1, route, { hangUp: "late" }),
    "a token that is refused for a while": (route) =>
      spoil(2, route, { reply: errorReply(401, "Bad credentials") }),
  };

  test.each(
    Object.keys(faults).flatMap((fault) => [
      [fault, "no"],
      [fault, "a"],
    ]),
  )("through %s, and %s restart", async (fault, restart) => {
    for (const route of [/^POST.*statuses/, /^POST.*comments/]) faults[fault](route);
    await world.sync("Running").run();
    if (restart === "a") world.restart();
    await world.settled("Healthy").run();
    await world.wait(60_000);
    expectReleaseReported();
  });

  test("when a process dies between posting and recording", async () => {
    await world.sync("Running").pass(world.queue);
    const unrecorded = world.record;
    await world.run();
    world.cluster.put(ApplicationHealth, unrecorded);
    world.restart();
    await world.settled("Healthy").run();
    expectReleaseReported();
  });

  test("when the earlier comment is on a later page, or cannot be looked for", async () => {
    const chatter = Array.from({ length: 150 }, () => ({ body: "Note: chatter" }));
    world.pull.comments.push(...chatter);
    world.github.failLate.push(/^POST.*comments/);
    await world.sync("Running").run();
    spoil(2, /^GET.*comments/, BAD_GATEWAY);
    await world.wait(60_000);
    expect(headlinesOf(world.pull).slice(150)).toEqual(["Syncing"]);
  });

  test("when a new replica's cache still shows what the last one delivered", async () => {
    await world.sync("Running").pass(world.queue);
    const stale = world.record;
    await world.sync("Failed").run();
    world.restart();
    const { get } = world.cluster;
    Object.assign(world.cluster, {
      refresh: get,
      get: async (kind) => (kind === ApplicationHealth ? stale : get(kind)),
    });
    await world.pass(world.sender);
    expect(states()).toEqual(["queued", "failure"]);
  });

  test("when the Application moves on during a slow post", async () => {
    world.github.spoil(/^POST/, { before: () => world.settled("Healthy").pass(world.queue) });
    await world.sync("Running").run();
    expectReleaseReported();
  });

  test("when the Application is gone before its last status is out", async () => {
    await release();
    await world.deleting().pass(world.queue);
    world.cluster.objects.delete(Application);
    world.cluster.collect(ApplicationHealth);
    await world.run();
    expect(states().slice(3)).toEqual(["inactive"]);
    expect(world.record).toBeUndefined();
  });

  test("when a foreground deletion takes the record first", async () => {
    await release();
    world.deleting();
    for (let round = 0; round < 3; round++) {
      world.cluster.collect(ApplicationHealth);
      await world.run();
    }
    expect(states().slice(3)).toEqual(["inactive"]);
    expect(world.record.metadata.deletionTimestamp).toBeDefined();
    world.cluster.objects.delete(Application);
    await world.run();
    expect(world.record).toBeUndefined();
  });
});

describe("a first start", () => {
  test("announces no history, but all that follows", async () => {
    world.settled("Healthy");
    world.firstStart = world.now += HOUR;
    await world.run();
    expect([world.github.calls, world.events]).toEqual([[], []]);
    await world.sync("Running", { revision: NEXT_REVISION }).run();
    expect(states()).toEqual(["queued"]);
  });

  test("reports the rest of a sync that is under way", async () => {
    world.sync("Running");
    world.firstStart = world.now += HOUR;
    await world.run();
    await world.settled("Healthy").run();
    expect(states()).toEqual(["in_progress", "success"]);
  });

  test.each([
    ["a known Application", () => world.run()],
    ["an Application created meanwhile", async () => {}],
  ])("is not a restart, which reports what happened to %s", async (_name, before) => {
    await before();
    world.settled("Healthy").now += HOUR;
    world.restart();
    await world.run();
    expect(states()).toEqual(["in_progress", "success"]);
    expect(headlinesOf(world.pull)).toEqual(["Synced", "Healthy"]);
  });

  test("is what a damaged state falls back to", async () => {
    await release();
    world.cluster.put(ApplicationHealth, {
      metadata: { ...world.record.metadata, annotations: { [GITHUB_REPORTS]: "{" } },
    });
    await world.run();
    await world.sync("Failed").run();
    expect(headlinesOf(world.pull)).toEqual(["Syncing", "Synced", "Healthy", "Failed"]);
  });
});

describe("calls to GitHub are limited", () => {
  test("by a settled Application, which causes no call and no write", async () => {
    await release();
    const counts = () => [world.github.calls.length, world.cluster.writes.length];
    const before = counts();
    world.restart();
    await world.change({ status: { reconciledAt: "2030-01-01T00:00:00Z" } }).run();
    expect(counts()).toEqual(before);
  });

  test("by an Application that is another controller's", async () => {
    world.isHandled = false;
    await release();
    expect([world.github.calls, world.cluster.writes]).toEqual([[], []]);
  });

  test("by writes that are 1 s apart", async () => {
    await release();
    const { createdAt } = world.github;
    expect(createdAt.map((time) => time - createdAt[0])).toEqual([0, 1000, 2000, 3000, 4000, 5000]);
  });

  test("by a back-off that doubles, and that no wake-up cuts short", async () => {
    world.pull.files = [];
    spoil(6, /^POST/, BAD_GATEWAY);
    await world.sync("Running").run();
    for (const [attempt, longest] of [1000, 2000, 4000, 8000, 16_000, 32_000].entries()) {
      await world.run();
      expect(world.posts).toHaveLength(attempt + 1);
      expect(world.wakeAt - world.now).toBeGreaterThanOrEqual(0.75 * longest - 1);
      expect(world.wakeAt - world.now).toBeLessThanOrEqual(longest + 1);
      world.now = world.wakeAt;
    }
    await world.run();
    expect(states()).toEqual(["queued"]);
  });

  test.each([
    ["a primary limit", GITHUB_LIMITS.primary, 600, 590],
    ["a secondary limit", GITHUB_LIMITS.secondary, 300, 290],
    ["a limit that names no time", GITHUB_LIMITS.secondary, undefined, 50],
  ])("for as long as %s asks", async (_name, limit, seconds, atLeast) => {
    world.github.spoil(/./, { reply: limit(seconds) });
    await world.sync("Running").run();
    expect(world.github.calls).toHaveLength(1);
    expect(world.wakeAt - world.now).toBeGreaterThan(atLeast * 1000);
  });

  test("once its 500 comments and statuses an hour are used", async () => {
    world.github.createdAt.push(...Array(499).fill(world.now - HOUR / 2));
    await world.sync("Running").run();
    expect([states(), world.pull.comments]).toEqual([["queued"], []]);
    expect(world.wakeAt - world.now).toBeGreaterThan(HOUR / 2 - 60_000);
  });
});

describe("given up, with a warning", () => {
  test("is a report that has failed for a day", async () => {
    world.pull.files = [];
    spoil(2, /^POST/, BAD_GATEWAY);
    await world.sync("Running").run();
    world.now += 24 * HOUR;
    await world.sync("Failed").run();
    expect(states()).toEqual(["failure"]);
    expect(world.eventsOf("CreateDeploymentStatusError").at(-1).message).toContain("dropped");
  });

  test("are the oldest reports, when more wait than an annotation holds", async () => {
    const resources = Array(5).fill({ status: "SyncFailed", message: "語".repeat(2000) });
    for (let count = 0; count < 10; count++)
      await world.sync(count % 2 ? "Failed" : "Error", { resources }).pass(world.queue);
    expect(Buffer.byteLength(world.record.metadata.annotations[GITHUB_REPORTS])).toBeLessThan(256 * 1024);
    await world.run();
    expect([world.pull.comments.length, world.eventsOf("CreateCommentError").length]).toEqual([4, 6]);
  });
});

describe("a GitHub App", () => {
  const { privateKey: key } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const privateKey = key.export({ type: "pkcs1", format: "pem" });
  const exchanges = () => world.posts.filter(({ route }) => route.endsWith("access_tokens"));

  function install(installation = "42") {
    world.github.app = { id: "7", installation, privateKey };
    world.restart({
      GITHUB_APP_ID: "7",
      GITHUB_APP_INSTALLATION_ID: "42\n",
      GITHUB_APP_PRIVATE_KEY: privateKey,
    });
  }

  test("uses one token until it nears its end", async () => {
    install();
    await release();
    expectReleaseReported();
    expect(exchanges()).toHaveLength(1);
    world.now += 0.95 * HOUR;
    await world.deleting().run();
    expect(exchanges()).toHaveLength(2);
  });

  test("replaces a token that was revoked", async () => {
    install();
    await world.sync("Running").run();
    world.github.tokens.length = 0;
    await world.settled("Healthy").run();
    await world.wait(60_000);
    expectReleaseReported();
  });

  test("keeps its reports until it is installed", async () => {
    install("43");
    await release();
    world.github.app.installation = "42";
    await world.wait(60_000);
    expectReleaseReported();
  });
});

describe("the token", () => {
  async function withOtherHost(body) {
    const other = await startGitHubStandIn();
    try {
      await body(other);
      return other.calls;
    } finally {
      await other.close();
    }
  }

  test("does not go to a host that an annotation, a source or a next page names", async () => {
    const calls = await withOtherHost(async ({ url }) => {
      const link = `<${url}/api/v3/repos/acme/config/commits/a/pulls>; rel="next"`;
      world.github.spoil(/pulls$/, { reply: { body: [], headers: { link } } });
      world.change({ spec: { source: { repoURL: `${url}/acme/config`, path: "." } } });
      await world.annotate(`${url}/api/v3/repos/acme/config/deployments/1`).sync("Running").run();
    });
    expect(calls).toEqual([]);
    expect(world.eventsOf("CreateCommentError")[0].message).toContain("another host");
  });

  test.each([302, 307])("does not follow a %i to another host", async (status) => {
    const calls = await withOtherHost(async ({ url }) => {
      const location = `${url}/api/v3/repos/acme/config/deployments/1/statuses`;
      spoil(2, /statuses/, { reply: { status, headers: { location } } });
      await world.sync("Running").run();
    });
    expect(calls.map(({ token }) => token)).toEqual([undefined, undefined]);
  });

  test("reaches no log, Event or record, even when GitHub repeats it", async () => {
    const { password } = world.github;
    for (const status of [401, 403, 422, 500])
      spoil(1, /^POST/, { reply: errorReply(status, `Not ${password}`) });
    await release();
    await world.wait(60_000);
    const told = JSON.stringify([world.logs, world.events, world.record]);
    expect(told).toContain("Not *****");
    expect(told).not.toContain(password);
  });
});
