const NANOSECONDS_PER_UNIT = new Map([
  ["ns", 1n],
  ["us", 1_000n],
  ["\u00b5s", 1_000n],
  ["\u03bcs", 1_000n],
  ["ms", 1_000_000n],
  ["s", 1_000_000_000n],
  ["m", 60_000_000_000n],
  ["h", 3_600_000_000_000n],
]);

const HOURS_PER_UNIT = new Map([
  ["d", 24],
  ["w", 168],
]);
const HOUR_MS = 3_600_000;

const TERM = /(\d*)(?:\.(\d*))?([^\d.]*)/g;
const MAX_NANOSECONDS = 2n ** 63n - 1n;
const MAX_DIGITS = 19;

/** Milliseconds, possibly fractional or negative, in a Go duration such as `90s`, `1h30m` or `-1.5h`. */
export function parseDuration(text: string): number {
  const outcome = parseNanoseconds(text);
  if (typeof outcome === "string") throw new Error(outcome);
  return toMilliseconds(outcome);
}

/** Like {@link parseDuration}, but undefined when the text is not a duration. */
export function tryParseDuration(text: string): number | undefined {
  const outcome = parseNanoseconds(text);
  return typeof outcome === "string" ? undefined : toMilliseconds(outcome);
}

/** Like {@link tryParseDuration}, and also takes days and weeks, as Prometheus does. */
export function tryParseLongDuration(text: string): number | undefined {
  return tryParseDuration(
    text.replace(TERM, (term, whole: string, fraction: string | undefined, unit: string) => {
      const hours = HOURS_PER_UNIT.get(unit);
      return hours && (whole || fraction) ? `${Number(`0${whole}.${fraction ?? ""}`) * hours}h` : term;
    }),
  );
}

/** Why the text is no Go duration of zero or more, as the rest of a sentence that starts with the field's name. */
export function durationError(text: string): string | undefined {
  const ms = tryParseLongDuration(text);
  if (ms === undefined)
    return `must be a duration such as 90s, 10m or 1h30m${/^\d+$/.test(text) ? "; this has no unit" : ""}`;
  if (ms < 0) return "must not be negative";
  return tryParseDuration(text) === undefined
    ? `must be a duration in h, m or s, since there is no unit for days or weeks; write ${ms / HOUR_MS}h`
    : undefined;
}

/** The exact length of a duration, or a message that says why the text is not one. */
export function parseNanoseconds(text: string): bigint | string {
  const quoted = JSON.stringify(text);
  const invalid = `time: invalid duration ${quoted}`;
  const negative = text.startsWith("-");
  const terms = text.replace(/^[-+]/, "");
  if (terms === "0") return 0n;
  if (terms === "") return invalid;

  let total = 0n;
  for (const [term, whole = "", fraction = "", unit = ""] of terms.matchAll(TERM)) {
    if (term === "") break;
    if (whole + fraction === "" || whole.replace(/^0+/, "").length > MAX_DIGITS) return invalid;
    if (unit === "") return `time: missing unit in duration ${quoted}`;
    const scale = NANOSECONDS_PER_UNIT.get(unit);
    if (scale === undefined) return `time: unknown unit ${JSON.stringify(unit)} in duration ${quoted}`;

    const decimals = fraction.slice(0, MAX_DIGITS);
    total += (BigInt(whole + decimals) * scale) / 10n ** BigInt(decimals.length);
    if (total > MAX_NANOSECONDS + (negative ? 1n : 0n)) return invalid;
  }
  return negative ? -total : total;
}

function toMilliseconds(nanoseconds: bigint): number {
  return Number(nanoseconds / 1_000_000n) + Number(nanoseconds % 1_000_000n) / 1e6;
}
