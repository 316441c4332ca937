import type { Budget } from "../budget.ts";
import { Cursor } from "../syntax/cursor.ts";
import { FIELDS, fraction, type ParsedFields, type Field } from "./layout-fields.ts";
import { Time } from "./time.ts";
import { Zone } from "./zone.ts";

// Layouts are Go's: they show how 15:04:05 on Monday 2 January 2006, at offset -0700, would be written.
export const RFC_3339 = "2006-01-02T15:04:05.999999999Z07:00";

const STEPS_PER_CHARACTER = 10;
const FRACTION = /[.,](?:0{1,9}|9{1,9})(?!\d)/;
const LONGEST_FIRST = [...FIELDS.keys()].toSorted((a, b) => b.length - a.length);
// `_2006` is an underscore and a year, not a padded day.
const PLACEHOLDER = new RegExp(`(${FRACTION.source}|(?!_2006)(?:${LONGEST_FIRST.join("|")}))`);
const OPTIONAL_FRACTION = fraction(".9");

/** Literal text and placeholders in turn, so that the placeholders are at the odd positions. */
function piecesOf(layout: string, budget: Budget): string[] {
  budget.step(layout.length * STEPS_PER_CHARACTER);
  return layout.split(PLACEHOLDER);
}

function fieldFor(placeholder: string): Field {
  return FIELDS.get(placeholder) ?? fraction(placeholder);
}

export function formatTime(time: Time, layout: string, budget: Budget): string {
  const reading = time.read();
  return piecesOf(layout, budget)
    .map((piece, index) => (index % 2 === 0 ? piece : fieldFor(piece).write(reading, time.zone.name)))
    .join("");
}

/** Undefined if the text does not fit the layout. `zone` applies unless the text names its own. */
export function parseTime(text: string, layout: string, zone: Zone, budget: Budget): Time | undefined {
  const parsed = parseFields(new Cursor(text), piecesOf(layout, budget));
  return parsed && timeFrom(parsed, zone);
}

function parseFields(cursor: Cursor, pieces: readonly string[]): ParsedFields | undefined {
  const parsed: ParsedFields = {};
  const gather = ({ pattern, read }: Field): boolean => {
    const text = cursor.take(pattern);
    if (text) Object.assign(parsed, read(text));
    return text !== undefined;
  };

  for (const [index, piece] of pieces.entries()) {
    const fits = index % 2 === 0 ? cursor.take(piece) !== undefined : gather(fieldFor(piece));
    if (!fits) return undefined;
    // Seconds may carry a fraction that the layout does not mention.
    if ((piece === "05" || piece === "5") && !FRACTION.test(pieces[index + 2] ?? ""))
      gather(OPTIONAL_FRACTION);
  }
  return cursor.done ? parsed : undefined;
}

function timeFrom(parsed: ParsedFields, fallback: Zone): Time | undefined {
  const { year = 0, month = 1, day = 1, hour = 0, minute = 0, second = 0, nanosecond = 0 } = parsed;
  const { afternoon, yearDay } = parsed;
  const clock = {
    year,
    ...(yearDay === undefined ? { month, day } : { month: 1, day: yearDay }),
    hour: afternoon === undefined ? hour : (hour % 12) + (afternoon ? 12 : 0),
    minute,
    second,
    nanosecond,
  };
  const landed = Time.fromWallClock(clock, Zone.UTC).read();
  const dayExists = yearDay === undefined ? landed.day === day : landed.yearDay === yearDay;
  return dayExists ? Time.fromWallClock(clock, zoneFrom(parsed, fallback)) : undefined;
}

/** Abbreviations are ambiguous, so one is taken to mean the zone that the caller gave. */
function zoneFrom({ offsetSeconds, zoneName }: ParsedFields, fallback: Zone): Zone {
  if (offsetSeconds !== undefined) return Zone.fixed(offsetSeconds, zoneName);
  if (zoneName === undefined) return fallback;
  return fallback === Zone.UTC || zoneName === "UTC" || zoneName === "GMT"
    ? Zone.fixed(0, zoneName)
    : fallback;
}
