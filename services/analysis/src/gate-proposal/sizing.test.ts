import { expect, test } from "@jest/globals";
import { judgeSettings } from "../runs/providers/judge/settings.ts";
import { sizingFor, spelt } from "./sizing.ts";

test.each([
  ["a busy app gets twenty blocks of two scrapes", 500, 15.001, undefined, "10m", "30s", true],
  ["slower scrapes make longer blocks", 500, 60, undefined, "40m", "2m", true],
  [
    "a quiet app is watched until it has twice the requests that are needed",
    5,
    15,
    undefined,
    "33m30s",
    "30s",
    true,
  ],
  ["but for an hour at most", 2, 15, undefined, "60m", "30s", true],
  ["an app that an hour would not do for is not held that long", 1, 15, undefined, "10m", "30s", false],
  ["an idle app has no scrape interval to go by", 0, undefined, undefined, "20m", "1m", false],
  ["a given duration is rounded up to whole blocks", 500, 15, 130_000, "2m30s", "30s", true],
  ["a very long one gets longer blocks", 500, 1, 86_400_000, "1440m16s", "44s", true],
])("%s", (_name, perSecond, scrapeSeconds, wantedMs, duration, block, isEnough) => {
  const sizing = sizingFor({ perSecond, scrapeSeconds }, 0.2, wantedMs);
  expect([spelt(sizing.duration), spelt(sizing.block), sizing.isEnough]).toEqual([duration, block, isEnough]);
  const settings = { canary: "a", baseline: "b", latency: { histogram: "h" }, duration, block };
  expect(judgeSettings.safeParse(settings).error).toBeUndefined();
});
