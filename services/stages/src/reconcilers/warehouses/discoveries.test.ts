import { setMaxListeners } from "node:events";
import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { RateLimitedError } from "@slipway/http";
import { Discoveries } from "./discoveries.ts";

beforeEach(() => void jest.useFakeTimers({ now: 0 }));
afterEach(() => void jest.useRealTimers());

const never = () => new Promise(() => {});

function setUp() {
  const [ended, owned] = [[], new AbortController()];
  setMaxListeners(0, owned.signal);
  const discoveries = new Discoveries((key) => ended.push(key));
  function start(key, run) {
    discoveries.start(key, { revision: "1", intervalMs: 10_000, run }, owned.signal);
    return jest.advanceTimersByTimeAsync(0);
  }
  return { discoveries, ended, owned, start };
}

test("a burst is spread out, but slow discoveries give way", async () => {
  const { ended, start } = setUp();
  for (let index = 0; index < 8; index++) await start(`shop/slow-${index}`, never);
  await start("shop/quick", async () => ({}));
  expect(ended).toEqual([]);
  await jest.advanceTimersByTimeAsync(2000);
  expect(ended).toEqual(["shop/quick"]);
});

test("a namespace runs a limited number at once, and delays no other", async () => {
  const { ended, start } = setUp();
  const slow = jest.fn(never);
  for (let index = 0; index < 200; index++) await start(`shop/slow-${index}`, slow);
  await start("bank/first", async () => ({}));
  await jest.advanceTimersByTimeAsync(60_000);
  await start("bank/second", async () => ({}));
  expect([slow.mock.calls.length, ended]).toEqual([32, ["bank/first", "bank/second"]]);
});

test("finds that cannot be stored become a failure, which is tried again", async () => {
  const { discoveries, ended, start } = setUp();
  await start("web", async () => ({}));
  discoveries.reject("web", "too large");
  expect(discoveries.latest("web", "1")).toMatchObject({
    state: "failed",
    message: "too large",
    retryAt: 300_000,
  });
  expect(ended).toEqual(["web", "web"]);
});

test("retries slow down as far as the interval, and further if the server asks", async () => {
  const { discoveries, start } = setUp();
  async function waitAfter(cause?) {
    await start("web", () => Promise.reject(new Error("down", { cause })));
    return discoveries.latest("web", "1").retryAt;
  }
  expect(await waitAfter()).toBeLessThanOrEqual(1000);
  for (let failures = 0; failures < 3; failures++) await waitAfter();
  expect(await waitAfter()).toBe(10_000);
  expect(await waitAfter(new RateLimitedError("rate limited", 90_000))).toBe(90_000);
});

test("a new revision cancels a discovery", async () => {
  const { discoveries, start } = setUp();
  const run = jest.fn(never);
  await start("web", run);
  expect(discoveries.latest("web", "2")).toBeUndefined();
  expect(run.mock.calls[0][0].aborted).toBe(true);
});

test("losing ownership is no failure of the repository", async () => {
  const { discoveries, owned, start } = setUp();
  await start("web", never);
  owned.abort();
  await jest.advanceTimersByTimeAsync(0);
  expect(discoveries.latest("web", "1")).toBeUndefined();
});
