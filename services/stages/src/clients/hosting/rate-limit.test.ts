import { expect, test } from "@jest/globals";
import { RateLimits, rateLimitWait } from "./rate-limit.ts";

const NOW = 2_000_000_000_000;
const at = (ms) => new Date(ms).toUTCString();
const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "2000000090" };

test.each([
  ["retry-after comes first", 403, { ...spent, "retry-after": "7" }, 7000],
  ["retry-after may be a date", 429, { "retry-after": at(NOW + 5000) }, 5000],
  ["GitHub's reset", 403, spent, 90_000],
  ["GitLab's reset", 429, { "ratelimit-remaining": "0", "ratelimit-reset": "2000000020" }, 20_000],
  ["a reset is read by the host's clock", 403, { ...spent, date: at(NOW + 60_000) }, 30_000],
  ["a reset in the past is a second", 403, { ...spent, "x-ratelimit-reset": "1" }, 1000],
  ["no wait is over an hour", 429, { "retry-after": "999999" }, 3_600_000],
  ["no advice is a minute", 429, { ...spent, "x-ratelimit-remaining": "9" }, 60_000],
  ["a plain 403 is no limit", 403, { "x-ratelimit-remaining": "9" }, undefined],
  ["the last allowed call is no limit", 200, spent, undefined],
])("%s", (_name, status, headers, expected) => {
  expect(rateLimitWait({ status, headers, body: "" }, 0, NOW)).toBe(expected);
});

test("a secondary limit doubles until a call gets through, for that caller alone", () => {
  const limits = new RateLimits();
  const limited = { status: 403, headers: {}, body: "You have exceeded a secondary rate limit" };
  const waitAfter = (reply, now) => {
    limits.record("a", reply, now);
    return limits.waitOf("a", now);
  };
  expect([waitAfter(limited, 0), waitAfter(limited, 60_000)]).toEqual([60_000, 120_000]);
  expect(limits.waitOf("b", 60_000)).toBe(0);
  expect([waitAfter({ ...limited, status: 200 }, NOW), waitAfter(limited, NOW)]).toEqual([0, 60_000]);
});
