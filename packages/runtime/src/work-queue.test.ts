import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { sleep } from "@slipway/async";
import { type PassResult, WorkQueue } from "./work-queue.ts";

const PASS_MS = 100;
const elapse = (ms: number) => jest.advanceTimersByTimeAsync(ms);

beforeEach(() => void jest.useFakeTimers({ now: 0, doNotFake: ["queueMicrotask"] }));
afterEach(() => void jest.useRealTimers());

function queueOf(concurrency: number, outcome: (key: string, nth: number) => PassResult = () => ({})) {
  const started: string[] = [];
  async function run(key: string) {
    const nth = started.push(key);
    await sleep(PASS_MS, undefined);
    return outcome(key, nth);
  }
  return { started, queue: new WorkQueue({ concurrency, retry: { firstMs: 40, maxMs: 10_000 }, run }) };
}

function fail(): never {
  throw new Error("failed");
}

test("collapses wake-ups, and never runs one key twice at once", async () => {
  const { queue, started } = queueOf(4);
  for (let burst = 0; burst < 5; burst++) {
    queue.wake("a");
    queue.wake("a");
    await elapse(10);
  }
  expect(started).toEqual(["a"]);
  await elapse(1000);
  expect(started).toEqual(["a", "a"]);
});

test("runs no more than its concurrency, urgent keys first", async () => {
  const { queue, started } = queueOf(2);
  for (const key of ["a", "b", "c", "d"]) queue.wake(key);
  queue.wake("d", { urgent: true });
  await elapse(50);
  expect([started, queue.depth]).toEqual([["d", "a"], 2]);
});

test("starts an urgent key beside the running passes, up to as many again", async () => {
  const { queue, started } = queueOf(1);
  queue.wake("slow");
  await elapse(10);
  for (const key of ["abort", "another"]) queue.wake(key, { urgent: true });
  await elapse(10);
  expect(started).toEqual(["slow", "abort"]);
});

test("leaves routine keys for last, unless something else wakes them", async () => {
  const { queue, started } = queueOf(1);
  queue.wake("changed");
  for (const key of ["a", "b", "changed"]) queue.wake(key, { routine: true });
  for (const key of ["new", "b"]) queue.wake(key);
  await elapse(1000);
  expect(started).toEqual(["changed", "new", "b", "a"]);
});

test("gives a routine key its turn while others keep coming", async () => {
  const { queue, started } = queueOf(1);
  queue.wake("settled", { routine: true });
  for (let index = 0; index < 20; index++) queue.wake(`busy-${index}`);
  await elapse(1000);
  expect(started.indexOf("settled")).toBe(7);
});

test("keeps an urgent key's retry ahead of the backlog", async () => {
  const { queue, started } = queueOf(1, (_key, nth) => (nth === 1 ? fail() : {}));
  for (const key of ["a", "b", "c"]) queue.wake(key);
  queue.wake("abort", { urgent: true });
  await elapse(1000);
  expect(started).toEqual(["abort", "a", "abort", "b", "c"]);
});

test("backs off a failing key without holding up the others", async () => {
  const { queue, started } = queueOf(1, (key) => (key === "bad" ? fail() : {}));
  for (const key of ["bad", "good"]) queue.wake(key);
  await elapse(8000);
  expect(started.slice(0, 2)).toEqual(["bad", "good"]);
  expect(started).toHaveLength(9);
});

test.each([5000, 2 ** 31 - 1000])("sleeps until the time asked for, %d", async (wakeAt) => {
  const { queue, started } = queueOf(1, (_key, nth) => (nth === 1 ? { wakeAt } : {}));
  queue.wake("a");
  await elapse(wakeAt - 1);
  expect(started).toHaveLength(1);
  await elapse(10);
  expect(started).toHaveLength(2);
});

test("does not spin on a time further off than a timer can hold", async () => {
  const { queue, started } = queueOf(1, () => ({ wakeAt: 2 ** 40 }));
  queue.wake("a");
  await elapse(60_000);
  expect(started).toHaveLength(1);
});

test("drops a timer that a later pass no longer asks for", async () => {
  const { queue, started } = queueOf(1, (_key, nth) => (nth === 1 ? { wakeAt: 5000 } : {}));
  queue.wake("a");
  await elapse(1000);
  queue.wake("a");
  await elapse(10_000);
  expect(started).toHaveLength(2);
});

test("when stopped, waits for running passes and starts no other", async () => {
  const { queue, started } = queueOf(2, fail);
  queue.wake("running");
  await elapse(10);
  queue.wake("about to run");
  await Promise.resolve();
  const stopped = jest.fn();
  void queue.stop().then(stopped);

  await elapse(50);
  expect(stopped).not.toHaveBeenCalled();
  await elapse(10_000);
  expect(stopped).toHaveBeenCalled();
  expect(started).toEqual(["running"]);
});

test("namespaces take turns, however many keys the first has waiting", async () => {
  const { queue, started } = queueOf(1);
  for (const key of ["a/1", "a/2", "a/3", "b/1", "b/2", "c/1"]) queue.wake(key);
  await elapse(1000);
  expect(started).toEqual(["a/1", "b/1", "c/1", "a/2", "b/2", "a/3"]);
});

test.each([{}, { urgent: true }])(
  "a namespace that fills the queue keeps out no other: %j",
  async (options) => {
    const { queue, started } = queueOf(4);
    for (let index = 0; index < 20; index++) queue.wake(`busy/${index}`, options);
    await elapse(10);
    const { length } = started;
    queue.wake("quiet/1", options);
    await elapse(10);
    expect(started.slice(length)).toEqual(["quiet/1"]);
  },
);

test("the reserve has one place for each of that many namespaces", async () => {
  const started: string[] = [];
  const run = (key) => (started.push(key), new Promise<PassResult>(() => {}));
  const queue = new WorkQueue({ concurrency: 1, reserve: 2, retry: { firstMs: 40, maxMs: 40 }, run });
  for (const key of ["a/1", "a/2", "b/1", "b/2", "c/1", "d/1"]) queue.wake(key);
  await elapse(10);
  expect(started).toEqual(["a/1", "b/1", "c/1"]);
});
