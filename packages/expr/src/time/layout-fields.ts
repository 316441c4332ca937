import type { Reading, WallClock } from "./time.ts";

export const MONTHS: readonly string[] =
  "January February March April May June July August September October November December".split(" ");
export const WEEKDAYS: readonly string[] = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(
  " ",
);

/** The parts of a time that have been parsed from a text. */
export interface ParsedFields extends Partial<WallClock> {
  readonly afternoon?: boolean;
  readonly yearDay?: number;
  readonly offsetSeconds?: number;
  readonly zoneName?: string;
}

/** One placeholder of a layout. Its pattern admits only values that are in range. */
export interface Field {
  readonly pattern: RegExp;
  readonly read: (text: string) => ParsedFields;
  readonly write: (reading: Reading, zoneName: string) => string;
}

function pad(value: number, width: number, filler = "0"): string {
  return value < 0 ? `-${pad(-value, width, filler)}` : String(value).padStart(width, filler);
}

function numeric(key: keyof WallClock | "yearDay", pattern: RegExp, width: number, filler = "0"): Field {
  return {
    pattern,
    read: (text) => ({ [key]: Number(text) }),
    write: (time) => pad(time[key], width, filler),
  };
}

function twelveHour(pattern: RegExp, width: number): Field {
  return { ...numeric("hour", pattern, width), write: ({ hour }) => pad(hour % 12 || 12, width) };
}

function meridiem(morning: string, afternoon: string): Field {
  return {
    pattern: new RegExp(`${morning}|${afternoon}`, "y"),
    read: (text) => ({ afternoon: text === afternoon }),
    write: ({ hour }) => (hour < 12 ? morning : afternoon),
  };
}

function monthName(names: readonly string[]): Field {
  return {
    pattern: new RegExp(names.join("|"), "iy"),
    read: (text) => ({ month: names.findIndex((name) => name.toLowerCase() === text.toLowerCase()) + 1 }),
    write: ({ month }) => names[month - 1] ?? "",
  };
}

function weekdayName(names: readonly string[]): Field {
  return {
    pattern: new RegExp(names.join("|"), "iy"),
    read: () => ({}),
    write: (time) => names[time.weekday] ?? "",
  };
}

function abbreviated(names: readonly string[]): string[] {
  return names.map((name) => name.slice(0, 3));
}

function offset(placeholder: string): Field {
  const zulu = placeholder.startsWith("Z");
  const shape = placeholder.slice(1);
  const digits = shape.replaceAll("00", "[0-5]\\d").replace("07", "(?:[01]\\d|2[0-4])");
  return {
    pattern: new RegExp(`${zulu ? "Z|" : ""}[-+]${digits}`, "y"),
    read(text) {
      if (text === "Z") return { offsetSeconds: 0, zoneName: "UTC" };
      const [hours = 0, minutes = 0, seconds = 0] = (text.match(/\d\d/g) ?? []).map(Number);
      return { offsetSeconds: (text.startsWith("-") ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds) };
    },
    write({ offsetSeconds }) {
      if (zulu && offsetSeconds === 0) return "Z";
      const size = Math.abs(offsetSeconds);
      const parts = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60];
      return (offsetSeconds < 0 ? "-" : "+") + shape.replace(/\d\d/g, () => pad(parts.shift() ?? 0, 2));
    },
  };
}

/** `.000` is that many digits; `.999` is at most that many, without trailing zeros. */
export function fraction(placeholder: string): Field {
  const width = placeholder.length - 1;
  const trimmed = placeholder.endsWith("9");
  return {
    pattern: trimmed ? /(?:[.,]\d+)?/y : new RegExp(`[.,]\\d{${width}}`, "y"),
    read: (text) => ({ nanosecond: Number(text.slice(1, 10).padEnd(9, "0")) }),
    write({ nanosecond }) {
      const text = placeholder.charAt(0) + pad(nanosecond, 9).slice(0, width);
      return trimmed ? text.replace(/[.,]?0*$/, "") : text;
    },
  };
}

const shortYear: Field = {
  pattern: /\d\d/y,
  read: (text) => ({ year: Number(text) + (Number(text) < 69 ? 2000 : 1900) }),
  write: ({ year }) => pad(year % 100, 2),
};

const numericZone = offset("-0700");
const zoneAbbreviation: Field = {
  pattern: /[A-Z]{3,5}/y,
  read: (zoneName) => ({ zoneName }),
  write: (time, zoneName) => (/^[A-Z]{3,5}$/.test(zoneName) ? zoneName : numericZone.write(time, zoneName)),
};

const OFFSETS = ["07:00:00", "070000", "07:00", "0700", "07"].flatMap((shape) => [`-${shape}`, `Z${shape}`]);

export const FIELDS: ReadonlyMap<string, Field> = new Map([
  ["2006", numeric("year", /\d{4}/y, 4)],
  ["06", shortYear],
  ["January", monthName(MONTHS)],
  ["Jan", monthName(abbreviated(MONTHS))],
  ["01", numeric("month", /0[1-9]|1[0-2]/y, 2)],
  ["1", numeric("month", /1[0-2]|0?[1-9]/y, 1)],
  ["Monday", weekdayName(WEEKDAYS)],
  ["Mon", weekdayName(abbreviated(WEEKDAYS))],
  ["02", numeric("day", /\d\d/y, 2)],
  ["_2", numeric("day", / ?\d\d?/y, 2, " ")],
  ["2", numeric("day", /\d\d?/y, 1)],
  ["002", numeric("yearDay", /\d{3}/y, 3)],
  ["__2", numeric("yearDay", / {0,2}\d{1,3}/y, 3, " ")],
  ["15", numeric("hour", /2[0-3]|[01]?\d/y, 2)],
  ["03", twelveHour(/0\d|1[0-2]/y, 2)],
  ["3", twelveHour(/1[0-2]|0?\d/y, 1)],
  ["04", numeric("minute", /[0-5]\d/y, 2)],
  ["4", numeric("minute", /[0-5]?\d/y, 1)],
  ["05", numeric("second", /[0-5]\d/y, 2)],
  ["5", numeric("second", /[0-5]?\d/y, 1)],
  ["PM", meridiem("AM", "PM")],
  ["pm", meridiem("am", "pm")],
  ["MST", zoneAbbreviation],
  ...OFFSETS.map((placeholder) => [placeholder, offset(placeholder)] as const),
]);
