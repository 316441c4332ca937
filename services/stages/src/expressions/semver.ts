import { define, ExprError, type FunctionTable, parameters, Struct, types } from "@slipway/expr";
import { compareCores, compareVersions, parseVersion, type Version } from "../model/version.ts";

const { text } = parameters;
const PLACES = ["Major", "Minor", "Patch"] as const;

export const SEMVER_FUNCTIONS: FunctionTable = {
  semverParse: define([text], types.ANY, ([written]) => objectOf(written)),

  semverDiff: define([text, text], types.STRING, ([first, second]) => {
    const [a, b] = [parseVersion(first), parseVersion(second)];
    if (a === undefined || b === undefined) return "Incomparable";
    const isSameSuffix =
      a.prerelease.join(".") === b.prerelease.join(".") && buildOf(first) === buildOf(second);
    return (
      PLACES.find((_, place) => compareCores(a, b, place + 1) !== 0) ?? (isSameSuffix ? "None" : "Metadata")
    );
  }),
};

function buildOf(written: string): string {
  return written.split("+")[1] ?? "";
}

function versionOf(written: string): Version {
  const version = parseVersion(written);
  if (version === undefined) throw new ExprError(`${JSON.stringify(written)} is not a semantic version`);
  return version;
}

function objectOf(written: string): Struct {
  const version = versionOf(written);
  const [major, minor, patch] = version.core;
  const [suffix, build] = [version.prerelease.join("."), buildOf(written)];
  const text = `${version.core.join(".")}${suffix && `-${suffix}`}${build && `+${build}`}`;
  const release = (...next: Version["core"]): Struct =>
    objectOf(`${written.startsWith("v") ? "v" : ""}${next.join(".")}`);
  const order = (other: string): number => Math.sign(compareVersions(version, versionOf(other)));
  const methods = {
    Major: () => major,
    Minor: () => minor,
    Patch: () => patch,
    Prerelease: () => suffix,
    Metadata: () => build,
    String: () => text,
    Original: () => written,
    Compare: (other: string) => BigInt(order(other)),
    Equal: (other: string) => order(other) === 0,
    LessThan: (other: string) => order(other) < 0,
    LessThanEqual: (other: string) => order(other) <= 0,
    GreaterThan: (other: string) => order(other) > 0,
    GreaterThanEqual: (other: string) => order(other) >= 0,
    IncMajor: () => release(major + 1n, 0n, 0n),
    IncMinor: () => release(major, minor + 1n, 0n),
    // The next release after a prerelease is the one that it leads up to.
    IncPatch: () => release(major, minor, suffix ? patch : patch + 1n),
  };
  return new Struct({}, { methods, text });
}
