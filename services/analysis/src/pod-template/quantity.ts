import { NANO } from "@slipway/resources/layouts";

/** `digits × 10^exponent`, with no trailing zero in the digits, so that equal amounts are equal values. */
interface Amount {
  readonly digits: bigint;
  readonly exponent: number;
}

export interface Quantity {
  readonly amount: Amount;
  /** The spelling that Kubernetes writes back. */
  readonly canonical: string;
}

const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|[eE]([+-]?\d{1,9})|([numkMGTPE]?))$/;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const MAX_INT64 = 2n ** 63n - 1n;
const INT64_DIGITS = 18;

/** Reads `100m`, `1.5Gi`, `1e3` or a number. Undefined for anything that Kubernetes would not read. */
export function parseQuantity(value: unknown): Quantity | undefined {
  const text = typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
  const match = text === "" ? null : SYNTAX.exec(text);
  if (match === null) return undefined;

  const [, sign, whole = "", fraction = "", binary, power, decimal = ""] = match;
  const digits = BigInt(whole + fraction) * (sign === "-" ? -1n : 1n);
  if (binary !== undefined) return binaryQuantity(digits, -fraction.length, binary);

  const scale = power === undefined ? DECIMAL_SUFFIXES.indexOf(decimal) * 3 + NANO : Number(power);
  const exponent = scale - fraction.length;
  const amount = roundUp({ digits, exponent }, NANO);
  const keepsSpelling = looksCanonical(whole, fraction, exponent);
  return { amount, canonical: keepsSpelling ? text : formatDecimal(amount, power !== undefined) };
}

/** Rounds away from zero to a multiple of `10^limit`. */
export function roundUp({ digits, exponent }: Amount, limit: number): Amount {
  if (digits === 0n) return { digits, exponent: 0 };
  if (exponent >= limit) return withoutTrailingZeros({ digits, exponent });
  // Any divisor larger than the digits gives the same result, and `1e-999999999` must not build a huge one.
  const divisor = 10n ** BigInt(Math.min(limit - exponent, String(digits).length));
  const carry = digits < 0n ? 1n - divisor : divisor - 1n;
  return withoutTrailingZeros({ digits: (digits + carry) / divisor, exponent: limit });
}

export function formatAmount({ digits, exponent }: Amount): string {
  return `${digits}e${exponent}`;
}

function withoutTrailingZeros({ digits, exponent }: Amount): Amount {
  const text = String(digits);
  let end = text.length;
  while (text[end - 1] === "0") end--;
  return { digits: BigInt(text.slice(0, end)), exponent: exponent + text.length - end };
}

/** Kubernetes skips reformatting on this quick test, which also lets through the likes of `1.250` and `+1`. */
function looksCanonical(whole: string, fraction: string, exponent: number): boolean {
  const significant = whole.replace(/^0+/, "");
  const digits = significant + fraction;
  const fits = digits.length <= INT64_DIGITS && exponent >= NANO;
  return fits && significant !== "" && exponent % 3 === 0 && !digits.endsWith("000");
}

function formatDecimal({ digits, exponent }: Amount, scientific: boolean): string {
  const power = Math.floor(exponent / 3) * 3;
  const mantissa = digits * 10n ** BigInt(exponent - power);
  if (power === 0) return String(mantissa);
  const suffix = scientific ? undefined : DECIMAL_SUFFIXES[(power - NANO) / 3];
  return `${mantissa}${suffix ?? `e${power}`}`;
}

function binaryQuantity(digits: bigint, exponent: number, suffix: string): Quantity {
  const amount = roundUp(
    { digits: digits * 1024n ** BigInt(BINARY_SUFFIXES.indexOf(suffix)), exponent },
    NANO,
  );
  if (amount.exponent < 0) return { amount, canonical: formatDecimal(amount, false) };

  const exact = amount.digits * 10n ** BigInt(amount.exponent);
  const bytes = exact > MAX_INT64 ? MAX_INT64 : exact;
  if (bytes > -1024n && bytes < 1024n) return { amount, canonical: formatDecimal(amount, false) };

  const unit = BINARY_SUFFIXES.findLastIndex((_, index) => bytes % 1024n ** BigInt(index) === 0n);
  return {
    amount: roundUp({ digits: bytes, exponent: 0 }, NANO),
    canonical: `${bytes / 1024n ** BigInt(unit)}${BINARY_SUFFIXES[unit]}`,
  };
}
