import { defineTask } from "@slipway/workers/task";
import { RE2JS } from "re2js";

/** The patterns that do not compile, or the limit that the worker was stopped at. */
export type PatternVerdict = { readonly invalid: ReadonlySet<string> } | { readonly error: string };

/** A short pattern can take half a second to compile. */
export const findInvalidPatterns = defineTask("compiling the patterns of the routes", invalidAmong, {
  timeoutSeconds: 60,
});

export function invalidAmong(patterns: readonly string[]): PatternVerdict {
  return { invalid: new Set(patterns.filter((pattern) => !compiles(pattern))) };
}

function compiles(pattern: string): boolean {
  try {
    RE2JS.compile(pattern);
    return true;
  } catch {
    return false;
  }
}
