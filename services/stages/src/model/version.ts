export interface Version {
  /** Major, minor and patch. A timestamp in a tag can be too long for a number. */
  readonly core: readonly [bigint, bigint, bigint];
  readonly prerelease: readonly string[];
}

const IDENTIFIERS = String.raw`[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*`;
export const SUFFIXES = String.raw`(?:-(${IDENTIFIERS}))?(?:\+${IDENTIFIERS})?`;
const VERSION = new RegExp(String.raw`^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?${SUFFIXES}$`);
const LEADING_ZERO = /^0\d+$/;

/** A strict version has all three numbers, none with a leading zero. Either kind may begin with `v`. */
export function parseVersion(text: string, { strict = false } = {}): Version | undefined {
  const [, major, minor, patch, suffix] = VERSION.exec(text) ?? [];
  const prerelease = suffix?.split(".") ?? [];
  if (major === undefined || prerelease.some((part) => LEADING_ZERO.test(part))) return undefined;
  if (strict && [major, minor, patch].some((part) => part === undefined || LEADING_ZERO.test(part)))
    return undefined;
  return { core: [BigInt(major), BigInt(minor ?? 0), BigInt(patch ?? 0)], prerelease };
}

/** Semantic Versioning's precedence, lowest first. */
export function compareVersions(a: Version, b: Version): number {
  return compareCores(a, b, 3) || comparePrereleases(a.prerelease, b.prerelease);
}

/** By the first so many of major, minor and patch. */
export function compareCores(a: Version, b: Version, depth: number): number {
  for (const place of [0, 1, 2] as const)
    if (place < depth && a.core[place] !== b.core[place]) return compare(a.core[place], b.core[place]);
  return 0;
}

function comparePrereleases(a: readonly string[], b: readonly string[]): number {
  if (a.length === 0 || b.length === 0) return b.length - a.length;
  for (const [index, ours] of a.entries()) {
    const theirs = b[index];
    if (theirs === undefined) return 1;
    if (ours === theirs) continue;
    const [oursIsNumber, theirsIsNumber] = [/^\d+$/.test(ours), /^\d+$/.test(theirs)];
    if (oursIsNumber !== theirsIsNumber) return oursIsNumber ? -1 : 1;
    return oursIsNumber ? compare(BigInt(ours), BigInt(theirs)) : compare(ours, theirs);
  }
  return a.length - b.length;
}

function compare<T extends bigint | string>(a: T, b: T): number {
  return a < b ? -1 : Number(a > b);
}
