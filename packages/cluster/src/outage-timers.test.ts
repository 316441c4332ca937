import { expect, test } from "@jest/globals";
import { outageTimers } from "./outage-timers.ts";

const scaledBy = (scale?: string) => outageTimers({ SLIPWAY_OUTAGE_TIMER_SCALE: scale });

test.each([
  [undefined, { staleMs: 5000, renewDeadlineMs: 9000, impairedMs: 10_000, leaseSeconds: 12 }],
  ["0.5", { staleMs: 2500, renewDeadlineMs: 4500, impairedMs: 5000, leaseSeconds: 6 }],
])("a scale of %s gives %j", (scale, timers) => {
  expect(scaledBy(scale)).toMatchObject(timers);
});

test.each(["0.25", "0.35", "1", "4"])(
  "at a scale of %s, a Lease is whole seconds and outlasts its work",
  (scale) => {
    const { leaseSeconds, renewDeadlineMs, windDownMs } = scaledBy(scale);
    expect(Number.isInteger(leaseSeconds)).toBe(true);
    expect(leaseSeconds * 1000).toBeGreaterThanOrEqual(renewDeadlineMs + windDownMs);
  },
);

test.each(["0", "-1", "5", "fast"])("a scale of %s is an error", (scale) => {
  expect(() => scaledBy(scale)).toThrow(`must be a number from 0.25 to 4, not "${scale}"`);
});
