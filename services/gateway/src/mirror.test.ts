import { PassThrough } from "node:stream";
import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { type Bus, Publisher } from "@slipway/bus";
import type { KubeClient } from "@slipway/kube";
import { Pod } from "@slipway/resources";
import type { Logger } from "@slipway/service";
import { Mirror } from "./mirror.ts";

const elapse = (ms: number) => jest.advanceTimersByTimeAsync(ms);
const nothing = async () => {};

beforeEach(() => void jest.useFakeTimers({ doNotFake: ["nextTick"] }));
afterEach(() => void jest.useRealTimers().restoreAllMocks());

/** A mirror between stand-ins for the API server and the stream. Each watch opens only when the test says. */
function mirrorOf(endListing = nothing) {
  const counts = { heartbeats: 0, listings: 0 };
  const publisher = {
    beginListing: () => counts.listings++,
    heartbeat: async () => counts.heartbeats++,
    endListing,
    expireTombstones: nothing,
    close() {},
  };
  jest.spyOn(Publisher, "open").mockResolvedValue(publisher as unknown as Publisher);

  let answerWatch: (body: PassThrough) => void;
  const client = {
    callKind: async () => ({ metadata: { resourceVersion: "1" } }),
    served: () => Pod,
    pages: () => [{ items: [], resourceVersion: "1" }],
    stream: () => new Promise((resolve) => (answerWatch = resolve)),
  } as unknown as KubeClient;
  const log = { info() {}, warn() {}, child: () => log } as unknown as Logger;
  const mirror = new Mirror(Pod, { client, bus: {} as Bus, log, watchSeconds: () => 300 });
  void mirror.run(new AbortController().signal);

  async function openWatch() {
    const body = new PassThrough();
    await elapse(1000);
    answerWatch(body);
    await elapse(1000);
    return body;
  }

  /** Whether a probe sent so long ago, and answered now, leads to a heartbeat. */
  async function vouches(sentMsAgo = 0) {
    const before = counts.heartbeats;
    mirror.beat(performance.now() - sentMsAgo);
    await elapse(0);
    return counts.heartbeats > before;
  }
  return { mirror, counts, openWatch, vouches };
}

test("vouches only while a watch is open", async () => {
  const { openWatch, vouches } = mirrorOf();
  await elapse(0);
  expect(await vouches()).toBe(false);
  const watch = await openWatch();
  expect(await vouches()).toBe(true);
  watch.end();
  await elapse(0);
  expect(await vouches()).toBe(false);
});

test("vouches for a resumed watch only after a probe that followed it", async () => {
  const { counts, openWatch, vouches } = mirrorOf();
  (await openWatch()).destroy(new Error("reset"));
  await openWatch();
  expect(counts).toEqual({ listings: 1, heartbeats: 1 });
  expect([await vouches(1500), await vouches(500)]).toEqual([false, true]);
});

test("is no longer current once probes go unanswered", async () => {
  const { mirror, openWatch } = mirrorOf();
  await openWatch();
  expect(mirror.isCurrent).toBe(true);
  await elapse(5000);
  expect(mirror.isCurrent).toBe(false);
});

test("spares the API server while NATS refuses what is listed", async () => {
  const { counts } = mirrorOf(() => Promise.reject(new Error("insufficient resources")));
  await elapse(120_000);
  expect(counts.listings).toBeGreaterThan(5);
  expect(counts.listings).toBeLessThan(15);
});
