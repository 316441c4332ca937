import { define, ExprError, type FunctionTable, parameters, Struct, types } from "@slipway/expr";
import { compareCores, parseVersion, type Version } from "../model/version.ts";

const { text } = parameters;
const PLACES = ["Major", "Minor", "Patch"] as const;

export const SEMVER_FUNCTIONS: FunctionTable = {
  semverParse: define([text], types.ANY, ([written]) => {
    const version = parseVersion(written);
    if (version === undefined) throw new ExprError(`${JSON.stringify(written)} is not a semantic version`);
    return objectOf(version, buildOf(written));
  }),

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

function objectOf({ core, prerelease }: Version, build = ""): Struct {
  const [major, minor, patch] = core;
  const release = (...next: Version["core"]): Struct => objectOf({ core: next, prerelease: [] });
  const suffix = prerelease.join(".");
  const text = `${core.join(".")}${suffix && `-${suffix}`}${build && `+${build}`}`;
  const methods = {
    Major: () => major,
    Minor: () => minor,
    Patch: () => patch,
    Prerelease: () => suffix,
    Metadata: () => build,
    String: () => text,
    IncMajor: () => release(major + 1n, 0n, 0n),
    IncMinor: () => release(major, minor + 1n, 0n),
    // The next release after a prerelease is the one that it leads up to.
    IncPatch: () => release(major, minor, suffix ? patch : patch + 1n),
  };
  return new Struct({}, { methods, text });
}
