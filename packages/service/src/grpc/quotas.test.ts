import { afterEach, expect, jest, test } from "@jest/globals";
import { QUOTAS, RateLimiter, Streams } from "./quotas.ts";

afterEach(() => void jest.useRealTimers());

test("an allowance gives its burst at once, then its rate, and to each key alone", () => {
  const allowances = new RateLimiter({ perSecond: 10, burst: 3 });
  const take = (key, now) => allowances.hasAny(key, now) && (allowances.spend(key, now), true);
  expect([0, 0, 0, 0, 99, 100, 100].map((now) => take("a", now))).toEqual([
    true,
    true,
    true,
    false,
    false,
    true,
    false,
  ]);
  expect(take("b", 100)).toBe(true);
  expect([1, 2, 3, 4].map(() => take("a", 60_000))).toEqual([true, true, true, false]);
});

function endless(streams, user = "ada") {
  const source = { isOpen: true };
  const messages = streams.admit(user, new AbortController().signal, async function* () {
    try {
      for (let count = 0; ; count++) yield count;
    } finally {
      source.isOpen = false;
    }
  });
  return { source, messages };
}

test("a stream that is left unread is closed at its source, and its reader is told", async () => {
  jest.useFakeTimers();
  const { source, messages } = endless(new Streams());
  for (const value of [0, 1]) {
    expect(await messages.next()).toEqual({ value, done: false });
    await jest.advanceTimersByTimeAsync(QUOTAS.unreadMs - 1);
  }
  expect(source.isOpen).toBe(true);
  await jest.advanceTimersByTimeAsync(1);
  expect(source.isOpen).toBe(false);
  await expect(messages.next()).rejects.toThrow("not read for 30 s");
});

test("a user's streams are counted until they end", async () => {
  jest.useFakeTimers();
  const streams = new Streams();
  const open = Array.from({ length: QUOTAS.streams }, () => endless(streams).messages);
  await Promise.all(open.map((each) => each.next()));
  await expect(endless(streams).messages.next()).rejects.toThrow("500 streams open");
  expect((await endless(streams, "bob").messages.next()).value).toBe(0);
  await open[0].return();
  expect((await endless(streams).messages.next()).value).toBe(0);
});
