import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import type { Bus } from "@slipway/bus";
import { ClusterView } from "@slipway/cluster";
import { ApiError, type KubeClient } from "@slipway/kube";
import { ARGO_ROLLOUTS, Rollout } from "@slipway/resources";
import { pino } from "pino";
import { Registry } from "prom-client";
import type { Controller } from "./controller.ts";
import { prepareControllers } from "./runner.ts";
import { Scope } from "./scope.ts";
import { elapse, replicas } from "./sharding/testing/replicas.ts";

beforeEach(() => void jest.useFakeTimers({ doNotFake: ["queueMicrotask"] }));
afterEach(() => void jest.useRealTimers());

/** A replica that runs a controller of these Rollouts, without a bus. */
function running(parts: Partial<Controller>, member = replicas().join("a"), names = ["web"]) {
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
  const controller = {
    kind: Rollout,
    dependsOn: [Rollout],
    worksWithoutBus: true,
    concurrency: 4,
    watch() {},
    ...parts,
  };
  const ended = prepareControllers([controller], {
    cluster,
    scope,
    ownership: member.ownership,
    log,
    metrics,
  })(member.signal);
  return { server, metrics, member, ended };
}

test("a key counts as just gained until its first write of each term, and is forgotten in between", async () => {
  const story: unknown[] = [];
  const { member } = running({
    reconcile: async (_key, { justGained }) => ({
      wrote: story.push(justGained) === 2,
      wakeAt: Date.now() + 1000,
    }),
    forget: (key) => story.push(key),
  });
  await elapse(2500);
  expect(story.slice(0, 3)).toEqual([true, true, false]);
  member.link = "refused";
  await elapse(20_000);
  expect(story.slice(-2)).toEqual([false, "shop/web"]);
  member.link = "up";
  await elapse(1000);
  expect(story.at(-1)).toBe(true);
});

test("each key is run by one replica, and keys that are shared as one by the same", async () => {
  const { join } = replicas();
  const names = Array.from({ length: 20 }, (_, index) => [`app${index}`, `app${index}-run`]).flat();
  const seen = { a: new Set<string>(), b: new Set<string>() };
  for (const [identity, keys] of Object.entries(seen)) {
    const reconcile = async (key) => (keys.add(key), { wakeAt: Date.now() + 500 });
    running(
      { reconcile, shareOf: ({ metadata }) => metadata.name.replace("-run", "") },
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
    async reconcile() {
      server.frozen = true;
      passes++;
      return { wakeAt: Date.now() + 100 };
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
    async reconcile() {
      if (errors.length > 0) throw errors.shift();
      return {};
    },
  });
  await elapse(500);
  expect(await metrics.metrics()).toContain('slipway_pass_errors_total{kind="Rollout"} 1\n');
});
