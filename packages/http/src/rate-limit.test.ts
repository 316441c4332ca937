import { expect, test } from "@jest/globals";
import { retryAfterMs } from "./rate-limit.ts";

test.each([
  ["120", 120_000],
  ["Thu, 01 Jan 1970 00:01:00 GMT", 50_000],
  ["Thu, 01 Jan 1970 00:00:01 GMT", 0],
  ["soon", undefined],
])("Retry-After %s is %s ms", (header, expected) => {
  expect(retryAfterMs({ "retry-after": header }, 10_000)).toBe(expected);
});

test.each([
  ["seconds until the reset", { "x-ratelimit-reset": "3" }, 3000],
  ["the time of the reset", { "ratelimit-remaining": "0", "ratelimit-reset": "2000000005" }, 5000],
  ["a quota that is not used up", { "x-ratelimit-remaining": "9", "x-ratelimit-reset": "3" }, undefined],
  ["Retry-After before the reset", { "retry-after": "1", "x-ratelimit-reset": "3" }, 1000],
])("%s", (_name, headers, expected) => {
  expect(retryAfterMs(headers, 2e12)).toBe(expected);
});
