import { ExprError, quote } from "./error.ts";
import { wrap } from "./values.ts";

const INTEGER = /^([-+]?)0*(\d{1,19})$/;
const DECIMAL = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
const INFINITY = /^[-+]?inf(?:inity)?$/i;

export function parseInteger(text: string): bigint {
  const [, sign = "", digits] = INTEGER.exec(text) ?? [];
  const int = digits === undefined ? undefined : BigInt(sign + digits);
  if (int === undefined || wrap(int) !== int) throw new ExprError(`not an int: ${quote(text)}`);
  return int;
}

export function parseDecimal(text: string): number {
  if (/^nan$/i.test(text)) return NaN;
  if (INFINITY.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  const float = DECIMAL.test(text) ? Number(text) : NaN;
  if (!Number.isFinite(float)) throw new ExprError(`not a float: ${quote(text)}`);
  return float;
}

/** A float that no int can hold gives the smallest int, as it does in Go on x86-64. */
export function truncate(float: number): bigint {
  return Math.abs(float) < 2 ** 63 ? BigInt(Math.trunc(float)) : -(2n ** 63n);
}
