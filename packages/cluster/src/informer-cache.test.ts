import { PassThrough } from "node:stream";
import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { ResourceEvent } from "@slipway/api/gateway";
import type { Bus } from "@slipway/bus";
import { type KubeObject, PodTemplate, refOf, Service } from "@slipway/resources";
import { pino } from "pino";
import type { Reader } from "./query.ts";
import { SetAsideObjects } from "./set-aside.ts";
import { KEY, version } from "./testing/objects.ts";

/** Stands in for the kind's stream. Each reading of it starts empty. */
let topic: PassThrough;
jest.unstable_mockModule("../../bus/src/reader.ts", () => ({
  readTopic: () => (topic = new PassThrough({ objectMode: true })),
}));
const { InformerCache } = await import("./informer-cache.ts");

const ref = refOf(KEY);

beforeEach(() => void jest.useFakeTimers({ doNotFake: ["nextTick"] }));
afterEach(() => void jest.useRealTimers());

async function cacheOf(object: KubeObject, kind = Service) {
  const server = { object: object as KubeObject | undefined, clockMs: 0 };
  const live = { get: async () => server.object, list: async () => [server.object ?? []].flat() } as Reader;
  const onFresh = jest.fn();
  const log = pino({ level: "silent" });
  const setAside = new SetAsideObjects(log);
  const bus = { downForMs: 0 };
  const cache = new InformerCache(kind, { bus: bus as Bus, live, log, setAside, onFresh });
  void cache.follow(new AbortController().signal);

  async function replay(deleted = false) {
    topic.write({
      type: "event",
      event: ResourceEvent.fromPartial({ ...object.metadata, deleted, json: JSON.stringify(object) }),
    });
    topic.write({ type: "synced" });
    await beat(1);
  }
  async function beat(times: number) {
    for (let second = 0; second < times; second++) {
      topic.write({
        type: "heartbeat",
        heartbeat: { listing: "one", listingAgeMs: (server.clockMs += 1000) },
      });
      await jest.advanceTimersByTimeAsync(1000);
    }
  }
  await replay();
  return { cache, server, bus, setAside, onFresh, replay, beat };
}

test("reads from the bus while heartbeats come, and live when they stop", async () => {
  const { cache, server, onFresh } = await cacheOf(version(1));
  server.object = version(2);
  expect(await cache.get(ref)).toEqual(version(1));
  await jest.advanceTimersByTimeAsync(5000);
  expect([await cache.get(ref), await cache.list()]).toEqual([version(2), [version(2)]]);
  expect(onFresh).toHaveBeenCalledTimes(1);
});

test("reads a doubted object live, once", async () => {
  const { cache, server } = await cacheOf(version(1));
  server.object = version(2);
  cache.invalidate(ref);
  expect(await cache.list()).toEqual([version(2)]);
  server.object = version(3);
  expect(await cache.get(ref)).toEqual(version(2));
});

test("learns from a replay that an object it wrote has been deleted", async () => {
  const { cache, replay } = await cacheOf(version(1));
  cache.remember(version(2));
  topic.destroy(new Error("a message was lost"));
  await jest.advanceTimersByTimeAsync(100);
  await replay(true);
  expect(cache.peekAt(ref)).toBeUndefined();
});

test.each([
  ["is still there", version(2)],
  ["has gone unseen", undefined],
])("asks the API server about a write that the bus never confirms, whose object %s", async (_name, truth) => {
  const { cache, server, beat } = await cacheOf(version(1));
  cache.remember(version(2));
  server.object = truth;
  await beat(32);
  expect([cache.isFresh, await cache.get(ref)]).toEqual([true, truth]);
});

test("reads again, and turns fresh, after the gateway's clock has stood still", async () => {
  const { cache, beat, replay } = await cacheOf(version(1));
  const firstReading = topic;
  await jest.advanceTimersByTimeAsync(60_000);
  await beat(14);
  expect(cache.isFresh).toBe(false);
  await beat(1);
  expect(topic).not.toBe(firstReading);
  await replay();
  expect(cache.isFresh).toBe(true);
});

test("announces changes found by polling only while the bus is stale", async () => {
  const { cache, server, beat } = await cacheOf(version(1));
  const heard: unknown[] = [];
  cache.onChange(() => {
    throw new Error("a faulty rule must not silence the others");
  });
  cache.onChange(({ after }) => heard.push(after));
  void cache.pollWhileStale(new AbortController().signal);

  server.object = version(2);
  await beat(3);
  expect(heard).toEqual([]);
  await jest.advanceTimersByTimeAsync(10_000);
  expect(heard).toEqual([version(2)]);
});

test.each([
  ["heartbeats are missed", 0, 2000],
  ["the connection is lost", 1, 0],
])("polls early when %s, and reads give what it finds", async (_name, downForMs, waitMs) => {
  const { cache, server, bus, beat } = await cacheOf(version(1));
  const heard: unknown[] = [];
  cache.onChange(({ after }) => heard.push(after));
  void cache.pollWhileStale(new AbortController().signal, { early: true });
  server.object = version(2);
  await beat(3);
  expect(heard).toEqual([]);

  bus.downForMs = downForMs;
  await beat(downForMs);
  await jest.advanceTimersByTimeAsync(waitMs);
  expect([cache.isFresh, heard, await cache.get(ref)]).toEqual([true, [version(2)], version(2)]);
});

test("fetches what the bus leaves out, once for each version", async () => {
  const redacted = { metadata: { ...ref, uid: "a", resourceVersion: "1" } };
  const { cache, server } = await cacheOf(redacted, PodTemplate);
  const whole = (server.object = { ...redacted, template: { spec: "one" } });
  expect(await cache.get(ref)).toBe(whole);

  const metadata = { ...redacted.metadata, resourceVersion: "2" };
  server.object = { metadata, template: { spec: "two" } };
  expect(await cache.get(ref)).toBe(whole);

  topic.write({
    type: "event",
    event: ResourceEvent.fromPartial({ ...metadata, json: JSON.stringify({ metadata }) }),
  });
  await jest.advanceTimersByTimeAsync(0);
  expect(await cache.get(ref)).toBe(server.object);
});

test("names an object that a wake-up rule fails on, until a later version passes", async () => {
  const { cache, setAside } = await cacheOf(version(1));
  cache.onChange(({ object }) => {
    if (object.metadata.resourceVersion === "2") throw new Error("no spec");
  });
  cache.remember(version(2));
  expect(setAside.all).toEqual([{ object: version(2), reason: "a wake-up rule fails on it: no spec" }]);
  cache.remember(version(3));
  expect(setAside.all).toEqual([]);
});

test("an object that an index fails on is named, stops no other, and is never listed as gone", async () => {
  const { cache, setAside } = await cacheOf(version(1));
  const index = ({ metadata }) => [metadata.labels.app];
  const where = { index, values: ["web"] };
  const other = version(2, { namespace: "other", uid: "other", labels: { app: "web" } });
  cache.remember(other);

  expect([cache.peek({ where }), await cache.list({ namespace: "other", where })]).toEqual([
    [other],
    [other],
  ]);
  await expect(cache.list({ namespace: ref.namespace, where })).rejects.toThrow(
    "is set aside: it cannot be indexed",
  );
  expect(setAside.all).toMatchObject([{ object: version(1) }]);

  const mended = version(3, { labels: { app: "web" } });
  cache.remember(mended);
  expect([await cache.list({ namespace: ref.namespace, where }), setAside.all]).toEqual([[mended], []]);
});
