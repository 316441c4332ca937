import { parseNanoseconds } from "../duration.ts";
import { ExprError, quote } from "../error.ts";
import { define, type FunctionTable } from "../functions.ts";
import { optional, text } from "../parameters.ts";
import { parseTime, RFC_3339 } from "../time/layout.ts";
import { Duration } from "../time/time.ts";
import { Zone } from "../time/zone.ts";
import { DURATION, TIME, TIMEZONE } from "../types.ts";

const DURATION_STEPS_PER_CHARACTER = 4;

const COMMON_LAYOUTS = [
  RFC_3339,
  "2006-01-02",
  "2006-01-02 15:04:05",
  "15:04:05",
  "02 Jan 06 15:04 MST",
  "Monday, 02-Jan-06 15:04:05 MST",
  "Mon, 02 Jan 2006 15:04:05 MST",
];

export const TIMES: FunctionTable = {
  now: define([], TIME, (_, { now }) => now),
  timezone: define([text], TIMEZONE, ([name], { budget }) => Zone.named(name, budget)),

  duration: define([text], DURATION, ([written], { budget }) => {
    budget.step(written.length * DURATION_STEPS_PER_CHARACTER);
    const nanoseconds = parseNanoseconds(written);
    if (typeof nanoseconds === "string") throw new ExprError(`not a duration: ${quote(written)}`);
    return new Duration(nanoseconds);
  }),

  date: define(
    [text, optional(text), optional(text)],
    TIME,
    ([written, layout, zoneName = "UTC"], { budget }) => {
      const zone = Zone.named(zoneName, budget);
      for (const candidate of layout === undefined ? COMMON_LAYOUTS : [layout]) {
        const time = parseTime(written, candidate, zone, budget);
        if (time) return time;
      }
      throw new ExprError(`not a date: ${quote(written)}`);
    },
  ),
};
