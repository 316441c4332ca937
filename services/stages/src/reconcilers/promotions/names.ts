import { createHash, randomBytes } from "node:crypto";

const CROCKFORD = "0123456789abcdefghjkmnpqrstvwxyz";
const MAX_LABEL_LENGTH = 63;

/** In lower case. It sorts by the time given, then at random. With a seed, it is the same each time. */
export function ulid(now: number, seed?: string): string {
  const rest =
    seed === undefined ? randomBytes(16) : createHash("sha256").update(seed).digest().subarray(0, 16);
  const time = Array.from(Math.floor(now).toString(32).padStart(10, "0"), (digit) => parseInt(digit, 32));
  return [...time, ...rest].map((digit) => CROCKFORD[digit % 32]).join("");
}

/** A name, shortened if a label cannot hold it. */
export function labelValue(name: string): string {
  if (name.length <= MAX_LABEL_LENGTH) return name;
  return `${name.slice(0, 54)}-${createHash("sha256").update(name).digest("hex").slice(0, 8)}`;
}
