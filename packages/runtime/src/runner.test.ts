import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import type { Bus } from "@slipway/bus";
import { ClusterView } from "@slipway/cluster";
import { ApiError, type KubeClient } from "@slipway/kube";
import { ARGO_ROLLOUTS, Rollout } from "@slipway/resources";
import { pino } from "pino";
import { Registry } from "prom-client";
import { prepareReconcilers } from "./runner.ts";
import { Scope } from "./scope.ts";
import { elapse, replicas } from "./sharding/testing/replicas.ts";

beforeEach(() => void jest.useFakeTimers({ doNotFake: ["queueMicrotask"] }));
afterEach(() => void jest.useRealTimers());

/** A replica that runs a reconciler of these Rollouts, without a bus. */
function running(parts, member = replicas().join("a"), names = ["web"]) {
  const server = { frozen: false };
  async function* pages() {
    if (server.frozen) await new Promise(() => {});
    yield {
      items: names.map((name) => ({
        metadata: { namespace: "shop", name, uid: name, resourceVersion: "1" },
      })),
    };
  }
  const [client, log, metrics] = [
    { pages } as unknown as KubeClient,
    pino({ level: "silent" }),
    new Registry(),
  ];
  const cluster = new ClusterView({ client, bus: {} as Bus, log, kinds: [Rollout] });
  const scope = new Scope({
    client,
    replaces: ARGO_ROLLOUTS,
    log,
    instanceId: "slipway",
    unlabelled: "never",
  });
  const reconciler = {
    kind: Rollout,
    dependsOn: [Rollout],
    whileStale: "poll",
    concurrency: 4,
    observe: async () => ({}),
    apply: async () => {},
    ...parts,
  };
  const ended = prepareReconcilers([reconciler], {
    cluster,
    events: {},
    scope,
    ownership: member.ownership,
    log,
    metrics,
  })(member.signal);
  return { server, metrics, member, ended };
}

test("the first write is confirmed each time that a key is gained, and the key is forgotten in between", async () => {
  const story: unknown[] = [];
  let passes = 0;
  let reads = 0;
  const { member } = running({
    observe: async () => ({ reads: ++reads }),
    // The first pass needs no write. A pass that is confirmed observes twice.
    plan: () => ({ effects: [{ writes: passes > 0 }], wakeAt: Date.now() + 1000 }),
    afterPass({ observed }) {
      story.push(observed.reads > 1 ? "confirmed" : "unconfirmed");
      [passes, reads] = [passes + 1, 0];
    },
    forget: (key) => story.push(key),
  });
  await elapse(2500);
  expect(story.slice(0, 3)).toEqual(["unconfirmed", "confirmed", "unconfirmed"]);
  member.link = "refused";
  await elapse(20_000);
  expect(story.slice(-2)).toEqual(["unconfirmed", "shop/web"]);
  member.link = "up";
  await elapse(1000);
  expect(story[story.indexOf("shop/web") + 1]).toBe("confirmed");
});

test("each key is run by one replica, and keys that are shared as one by the same", async () => {
  const { join } = replicas();
  const names = Array.from({ length: 20 }, (_, index) => [`app${index}`, `app${index}-run`]).flat();
  const seen = { a: new Set<string>(), b: new Set<string>() };
  for (const [identity, keys] of Object.entries(seen)) {
    const observe = async ({ key }) => keys.add(key);
    const plan = () => ({ effects: [], wakeAt: Date.now() + 500 });
    running(
      { observe, plan, shareOf: ({ metadata }) => metadata.name.replace("-run", "") },
      join(identity),
      names,
    );
  }
  await elapse(4000);
  for (const keys of Object.values(seen)) keys.clear();
  await elapse(1000);

  expect([...seen.a, ...seen.b].sort()).toEqual(names.map((name) => `shop/${name}`).sort());
  expect(Math.min(seen.a.size, seen.b.size)).toBeGreaterThan(0);
  expect(
    [...seen.a].filter((key) => seen.b.has(`${key}-run`) || seen.b.has(key.replace("-run", ""))),
  ).toEqual([]);
});

test("stops at once on shutdown, even while a list hangs", async () => {
  let passes = 0;
  const { server, member, ended } = running({
    plan() {
      server.frozen = true;
      passes++;
      return { effects: [], wakeAt: Date.now() + 100 };
    },
  });
  await elapse(5050);
  member.stop();
  await Promise.all([ended, elapse(10)]);
  const passesAsOwner = passes;
  await elapse(10_000);
  expect(passes).toBe(passesAsOwner);
}, 5000);

test("retries failures and conflicts, and counts only the failures", async () => {
  const errors = [new ApiError(409, {}), new Error("broken")];
  const { metrics } = running({
    plan() {
      if (errors.length > 0) throw errors.shift();
      return { effects: [] };
    },
  });
  await elapse(500);
  expect(await metrics.metrics()).toContain('slipway_pass_errors_total{kind="Rollout"} 1\n');
});
