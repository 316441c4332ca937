import { order } from "../compare.ts";
import { ExprError, quote } from "../error.ts";
import { define, type FunctionDefinition, type FunctionTable } from "../functions.ts";
import { anything, count, duration, text, time, zone } from "../parameters.ts";
import { toText } from "../print.ts";
import { MONTHS, WEEKDAYS } from "../time/layout-fields.ts";
import { formatTime } from "../time/layout.ts";
import {
  Duration,
  HOUR,
  MICROSECOND,
  MILLISECOND,
  MINUTE,
  modulo,
  SECOND,
  Time,
  type Reading,
} from "../time/time.ts";
import { Zone } from "../time/zone.ts";
import { ANY, BOOL, DURATION, FLOAT, INT, STRING, TIME, TIMEZONE, type Kind, type Type } from "../types.ts";
import { Enum, expectString, kindOf, Struct, wrap, type Value } from "../values.ts";

const CALENDAR_STEPS = 10;
/** Go's zero time, from which it also counts when it rounds. */
const YEAR_ONE = -62_135_596_800n * SECOND;

const asText = define([anything], STRING, ([value], { budget }) => toText(value, budget));
const inUtc = define([time], TIME, ([at]) => new Time(at.nanoseconds, Zone.UTC));

const TIME_METHODS: FunctionTable = {
  Year: reading(INT, ({ year }) => BigInt(year)),
  Month: reading(
    { kind: "enum", name: "month" },
    ({ month }) => new Enum(MONTHS[month - 1] ?? "", BigInt(month)),
  ),
  Day: reading(INT, ({ day }) => BigInt(day)),
  Hour: reading(INT, ({ hour }) => BigInt(hour)),
  Minute: reading(INT, ({ minute }) => BigInt(minute)),
  Second: reading(INT, ({ second }) => BigInt(second)),
  Nanosecond: reading(INT, ({ nanosecond }) => BigInt(nanosecond)),
  YearDay: reading(INT, ({ yearDay }) => BigInt(yearDay)),
  Weekday: reading(
    { kind: "enum", name: "weekday" },
    ({ weekday }) => new Enum(WEEKDAYS[weekday] ?? "", BigInt(weekday)),
  ),

  Unix: define([time], INT, ([at]) => at.epoch(SECOND)),
  UnixMilli: define([time], INT, ([at]) => at.epoch(MILLISECOND)),
  UnixMicro: define([time], INT, ([at]) => at.epoch(MICROSECOND)),
  UnixNano: define([time], INT, ([at]) => wrap(at.nanoseconds)),

  Before: define([time, time], BOOL, ([at, other]) => at.nanoseconds < other.nanoseconds),
  After: define([time, time], BOOL, ([at, other]) => at.nanoseconds > other.nanoseconds),
  Equal: define([time, time], BOOL, ([at, other]) => at.nanoseconds === other.nanoseconds),
  Compare: define([time, time], INT, ([at, other], { budget }) => BigInt(order(at, other, budget))),
  IsZero: define([time], BOOL, ([at]) => at.nanoseconds === YEAR_ONE),

  Add: define([time, duration], TIME, ([at, length]) => at.plus(length.nanoseconds)),
  Sub: define([time, time], DURATION, ([at, earlier]) => at.since(earlier)),
  AddDate: define([time, count, count, count], TIME, ([at, years, months, days], { budget }) => {
    budget.step(CALENDAR_STEPS);
    const clock = at.read();
    const moved = { ...clock, year: clock.year + years, month: clock.month + months, day: clock.day + days };
    return Time.fromWallClock(moved, at.zone);
  }),
  Truncate: define([time, duration], TIME, ([at, unit]) => snap(at, unit, roundDown)),
  Round: define([time, duration], TIME, ([at, unit]) => snap(at, unit, roundHalfUp)),

  In: define([time, zone], TIME, ([at, wanted]) => new Time(at.nanoseconds, wanted)),
  UTC: inUtc,
  Local: inUtc,
  Location: define([time], TIMEZONE, ([at]) => at.zone),
  Format: define([time, text], STRING, ([at, layout], { budget }) =>
    budget.text(formatTime(at, layout, budget)),
  ),
  String: asText,
};

const DURATION_METHODS: FunctionTable = {
  Hours: define([duration], FLOAT, ([length]) => length.in(HOUR)),
  Minutes: define([duration], FLOAT, ([length]) => length.in(MINUTE)),
  Seconds: define([duration], FLOAT, ([length]) => length.in(SECOND)),
  Milliseconds: define([duration], INT, ([length]) => length.nanoseconds / MILLISECOND),
  Microseconds: define([duration], INT, ([length]) => length.nanoseconds / MICROSECOND),
  Nanoseconds: define([duration], INT, ([length]) => length.nanoseconds),
  Abs: define([duration], DURATION, ([length]) => new Duration(length.nanoseconds * signOf(length))),
  Truncate: define([duration, duration], DURATION, ([length, unit]) => resize(length, unit, roundDown)),
  Round: define([duration, duration], DURATION, ([length, unit]) => resize(length, unit, roundHalfUp)),
  String: asText,
};

const METHODS: Readonly<Partial<Record<Kind, FunctionTable>>> = {
  time: TIME_METHODS,
  duration: DURATION_METHODS,
  timezone: { String: asText },
  enum: { String: asText },
};

/** A method is a function whose first parameter is its receiver. */
export function methodOf(receiver: Kind, name: string): FunctionDefinition {
  const methods = METHODS[receiver];
  const method = methods && Object.hasOwn(methods, name) ? methods[name] : undefined;
  if (!method) throw new ExprError(`${receiver} has no method ${quote(name)}`);
  return method;
}

export function methodOn(receiver: Value, name: string): FunctionDefinition {
  const methods = receiver instanceof Struct ? receiver.behaviour?.methods : undefined;
  const own = methods && Object.hasOwn(methods, name) ? methods[name] : undefined;
  if (!own) return methodOf(kindOf(receiver), name);
  return own.length === 0
    ? define([anything], ANY, () => own(""))
    : define([anything, anything], ANY, ([, argument]) => own(textOf(argument)));
}

function textOf(argument: Value): string {
  return (argument instanceof Struct ? argument.behaviour?.text : undefined) ?? expectString(argument);
}

function reading(returns: Type, pick: (reading: Reading) => Value): FunctionDefinition {
  return define([time], returns, ([at], { budget }) => {
    budget.step(CALENDAR_STEPS);
    return pick(at.read());
  });
}

type Rounding = (amount: bigint, unit: bigint) => bigint;

function roundDown(amount: bigint, unit: bigint): bigint {
  return unit > 0n ? amount - modulo(amount, unit) : amount;
}

function roundHalfUp(amount: bigint, unit: bigint): bigint {
  return unit > 0n ? roundDown(amount + unit / 2n, unit) : amount;
}

function snap(at: Time, unit: Duration, round: Rounding): Time {
  return new Time(YEAR_ONE + round(at.nanoseconds - YEAR_ONE, unit.nanoseconds), at.zone);
}

function resize(length: Duration, unit: Duration, round: Rounding): Duration {
  const sign = signOf(length);
  return new Duration(sign * round(sign * length.nanoseconds, unit.nanoseconds));
}

function signOf({ nanoseconds }: Duration): bigint {
  return nanoseconds < 0n ? -1n : 1n;
}
