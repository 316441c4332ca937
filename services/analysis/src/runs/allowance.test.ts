import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { sleep } from "@slipway/async";
import { Allowance } from "./allowance.ts";

const { signal } = new AbortController();
beforeEach(() => void jest.useFakeTimers({ now: 0 }));
afterEach(() => void jest.useRealTimers());

test("a namespace rests after a large write, and the others do not", async () => {
  const allowance = new Allowance();
  const started = [];
  const write = (namespace) =>
    allowance.largeWrite(
      namespace,
      () => (started.push([namespace, Date.now()]), sleep(100, signal)),
      signal,
    );
  const writes = Promise.all(["a", "a", "b"].map(write));
  await jest.advanceTimersByTimeAsync(1000);
  await writes;
  expect(started).toEqual([
    ["a", 0],
    ["b", 0],
    ["a", 500],
  ]);
});

test("a namespace holds two large replies at once, each until its measurement ends", async () => {
  const allowance = new Allowance();
  const held = [];
  const ends = ["a1", "a2", "a3", "b1"].map((name) => {
    const end = new AbortController();
    void allowance.holdLargeReply(name[0], end.signal).then(() => held.push(name));
    return end;
  });
  await jest.advanceTimersByTimeAsync(1);
  expect(held).toEqual(["a1", "a2", "b1"]);
  ends[0].abort();
  await jest.advanceTimersByTimeAsync(1);
  expect(held).toEqual(["a1", "a2", "b1", "a3"]);
});
