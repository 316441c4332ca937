import { expect, test } from "@jest/globals";
import { ExprError } from "@slipway/expr";
import fc from "fast-check";
import { renderTemplate } from "./expressions/template.ts";
import { parseAddress } from "./clients/git/address.ts";
import { TerminalError } from "./model/terminal-error.ts";
import { parseConstraint } from "./model/constraint.ts";
import { compareVersions, parseVersion } from "./model/version.ts";

const RUNS = { seed: 1, numRuns: 3000 };
const INHERITED = ["__proto__", "constructor", "toString"];

const soupOf = (fragments: string) =>
  fc.oneof(
    fc.string({ unit: fc.constantFrom(" ", ...fragments.split(" "), ...INHERITED) }),
    fc.string({ unit: "binary" }),
  );
const number = fc.oneof(fc.nat(3), fc.bigInt(0n, 2n ** 63n));
const versionText = fc
  .tuple(number, number, number, fc.constantFrom("", "-0", "-rc.1", "-rc.10", "-a", "+b"))
  .map(([major, minor, patch, suffix]) => `${major}.${minor}.${patch}${suffix}`);

function orRefusal(parse, Refusal) {
  try {
    return parse();
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

test("any text is a constraint that judges every version, or is refused", () => {
  const text = soupOf("|| , - > < = ! ~ ^ v x * . 0 1 1.2 99999999999999999999 -rc +b");
  fc.assert(
    fc.property(text, versionText, (written, version) => {
      const verdict = orRefusal(() => parseConstraint(written), TerminalError)?.(parseVersion(version));
      expect([true, false, undefined]).toContain(verdict);
    }),
    RUNS,
  );
});

test("the comparing constraints agree with the order of versions", () => {
  fc.assert(
    fc.property(versionText, versionText, (bound, written) => {
      const version = parseVersion(written);
      fc.pre(version.prerelease.length === 0);
      const order = Math.sign(compareVersions(version, parseVersion(bound)));
      const verdicts = ["<", "=", ">"].map((operator) => parseConstraint(operator + bound)(version));
      expect(verdicts).toEqual([order < 0, order === 0, order > 0]);
    }),
    RUNS,
  );
});

test("any text is a repository that git cannot take for an option or a file, or is refused", () => {
  fc.assert(
    fc.property(soupOf("https:// ssh:// file:// git@ host [::1] : / // - -o 22 .. \n ? #"), (text) => {
      const { url = "none", origin = "ssh://none" } =
        orRefusal(() => parseAddress(text), TerminalError) ?? {};
      expect([url, origin]).toEqual([
        expect.stringMatching(/^[\w[]/),
        expect.stringMatching(/^(https?:\/\/|ssh:\/\/[^-])/),
      ]);
    }),
    RUNS,
  );
});

test("any text renders as data, or fails as an expression", () => {
  fc.assert(
    fc.property(soupOf('${{ }} ${% %} { } [ ] " : 1 . quote( ) nil $env'), (text) => {
      expect(typeof orRefusal(() => renderTemplate(text, { now: 0 }), ExprError)).not.toBe("function");
    }),
    RUNS,
  );
});

// A pattern that backtracks would need hours for these, and so meet the test's own time limit.
test.each(["1", "1.", " ", "1 - ", ">", "-a.", "${{", "a@", "||1"])(
  "a million characters of %j are refused",
  (unit) => {
    const text = `1.2.3${unit.repeat(1_000_000 / unit.length)}!`;
    expect(parseVersion(text)).toBeUndefined();
    expect(() => parseConstraint(text)).toThrow(TerminalError);
    expect(() => parseAddress(text)).toThrow(TerminalError);
  },
);
