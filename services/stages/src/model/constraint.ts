// The dialect of Helm and Kargo (Masterminds/semver 3.4). npm's differs: it has no comma and no `!=`.
import { TerminalError } from "./terminal-error.ts";
import { compareCores, compareVersions, parseVersion, SUFFIXES, type Version } from "./version.ts";

export type Constraint = (version: Version) => boolean;

interface Bound extends Version {
  /** How many of major, minor and patch were given. The rest are wildcards, held as zeros. */
  readonly depth: number;
}

type Comparison = (version: Version, bound: Bound) => boolean;

const exactly: Comparison = (version, bound) =>
  bound.depth === 3 ? compareVersions(version, bound) === 0 : startsAt(version, bound, bound.depth);
const atLeast: Comparison = (version, bound) => compareVersions(version, bound) >= 0;
const atMost: Comparison = (version, bound) =>
  bound.depth === 3
    ? compareVersions(version, bound) <= 0
    : compareCores(version, bound, bound.depth || 2) <= 0;
const above: Comparison = (version, bound) =>
  bound.depth === 0 ? compareVersions(version, bound) > 0 : !atMost(version, bound);
const otherThan: Comparison = (version, bound) =>
  bound.depth === 1
    ? compareCores(version, bound, 1) !== 0
    : compareVersions({ ...version, core: bound.core }, bound) !== 0 ||
      compareCores(version, bound, bound.depth || 3) !== 0;
const tilde: Comparison = (version, bound) => {
  const anything = bound.depth === 3 && bound.core.every((part) => part === 0n);
  return startsAt(version, bound, anything ? 0 : Math.min(bound.depth, 2));
};
const caret: Comparison = (version, bound) => {
  const firstNonZero = bound.core.findIndex((part) => part > 0n);
  return startsAt(version, bound, firstNonZero === -1 ? bound.depth || 3 : firstNonZero + 1);
};

const COMPARISONS = new Map<string, Comparison>([
  ["", exactly],
  ["=", exactly],
  ["!=", otherThan],
  [">", above],
  ["<", (version, bound) => !atLeast(version, bound)],
  [">=", atLeast],
  ["=>", atLeast],
  ["<=", atMost],
  ["=<", atMost],
  ["~", tilde],
  ["~>", tilde],
  ["^", caret],
]);

const MAX_LENGTH = 1000;
const PART = String.raw`(\d+|[xX*])`;
const TERM = new RegExp(String.raw`^([!<=>~^]*)v?${PART}(?:\.${PART})?(?:\.${PART})?${SUFFIXES}$`);

/** Throws a TerminalError if the text is not a constraint. */
export function parseConstraint(text: string): Constraint {
  if (text.length > MAX_LENGTH)
    throw new TerminalError(`a version constraint must not be longer than ${MAX_LENGTH} characters`);
  const alternatives = text.split("||").map((alternative) => {
    const terms = alternative
      .trim()
      .replace(/\s+/g, " ")
      .replace(/(?<![^ ,])([^ ,]+) - /g, ">=$1 <=")
      .replace(/([=<>~^]) /g, "$1")
      .split(/ ?, ?| /)
      .map((term) => parseTerm(term, text));
    const admitsPrereleases = terms.some(({ bound }) => bound.prerelease.length > 0);
    return (version: Version) =>
      (admitsPrereleases || version.prerelease.length === 0) &&
      terms.every(({ holds, bound }) => holds(version, bound));
  });
  return (version) => alternatives.some((admits) => admits(version));
}

function parseTerm(term: string, constraint: string): { holds: Comparison; bound: Bound } {
  const [, operator, major, minor, patch, prerelease] = TERM.exec(term) ?? [];
  const parts = [major, minor, patch, undefined];
  const depth = parts.findIndex((part) => !/^\d/.test(part ?? ""));
  const floor = parseVersion(`${parts.slice(0, depth).join(".") || 0}${prerelease ? `-${prerelease}` : ""}`);
  const holds = operator === undefined ? undefined : COMPARISONS.get(operator);
  if (holds === undefined || floor === undefined)
    throw new TerminalError(`"${constraint}" is not a version constraint`);
  return { holds, bound: { ...floor, depth } };
}

/** At or above the bound, and sharing its first so many numbers. */
function startsAt(version: Version, bound: Bound, shared: number): boolean {
  return atLeast(version, bound) && compareCores(version, bound, shared) === 0;
}
