import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { retry } from "./retry.ts";

beforeEach(() => void jest.useFakeTimers({ now: 0 }));
afterEach(() => void jest.useRealTimers());

const policy = { isRetryable: () => true, backoff: ({ failures }) => failures * 100 };

test.each([
  ["until it succeeds", {}, undefined, [0, 100, 300, 600], "done"],
  ["no error that is final", { isRetryable: () => false }, undefined, [0], "error 1"],
  ["up to a number of attempts", { maxAttempts: 2 }, undefined, [0, 100], "error 2"],
  ["while the next attempt is in time", { maxElapsedMs: 599 }, undefined, [0, 100, 300], "error 3"],
  ["no sooner than the server asks", {}, 250, [0, 250, 500, 800], "done"],
  ["not if the server asks for too long a wait", { maxWaitMs: 249 }, 250, [0], "error 1"],
])("retries %s", async (_name, limits, retryAfterMs, expectedTimes, expected) => {
  const times = [];
  async function attempt(number) {
    if (times.push(Date.now()) === 4) return "done";
    throw Object.assign(new Error(`error ${number}`), { retryAfterMs });
  }
  const result = retry(attempt, { ...policy, ...limits }, undefined).catch(({ message }) => message);
  await jest.runAllTimersAsync();
  expect([times, await result]).toEqual([expectedTimes, expected]);
});

test("an abort ends the wait, with no further attempt", async () => {
  const controller = new AbortController();
  const attempt = jest.fn(() => Promise.reject(new Error("down")));
  const result = retry(attempt, policy, controller.signal).catch((reason) => reason);
  await jest.advanceTimersByTimeAsync(50);
  controller.abort("stopped");
  expect(await result).toBe("stopped");
  expect(attempt).toHaveBeenCalledTimes(1);
});
