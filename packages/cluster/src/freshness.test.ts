import { expect, test } from "@jest/globals";
import { Freshness } from "./freshness.ts";

type Heard = [listingAgeMs: number, now: number, listing?: string];

function after(heard: Heard[]) {
  const freshness = new Freshness();
  for (const [listingAgeMs, now, listing = "one"] of heard)
    freshness.onHeartbeat({ epoch: "", installed: true, listing, listingAgeMs }, now);
  return freshness;
}

const first: Heard = [0, 100_000];
const slowClock = Array.from({ length: 20_000 }, (_, second): Heard => [second * 999.5, second * 1000]);

test.each<[string, Heard[], number, boolean]>([
  ["stale before any heartbeat", [], 0, false],
  ["fresh for just under 5 s", [first], 104_999, true],
  ["stale after 5 s", [first], 105_000, false],
  ["stale when a heartbeat was held up on its way", [first, [1000, 107_000]], 107_000, false],
  ["fresh once the backlog is read", [first, [1000, 107_000], [7000, 107_001]], 107_001, true],
  ["fresh after a new listing", [first, [0, 200_000, "two"]], 200_000, true],
  ["fresh for hours behind a gateway whose clock is a little slow", slowClock, 20_000_000, true],
])("a kind is %s", (_name, heard, now, fresh) => {
  expect(after(heard).isFresh(now)).toBe(fresh);
});
