import { messageOf } from "@slipway/async";
import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";
import { TerminalError } from "./terminal-error.ts";

export type Matcher = (text: string) => boolean;

const MAX_PATTERN_LENGTH = 1000;
const PATTERN = /^(glob|regexp?):(.*)$/s;

/** Compiling a pattern can take far longer than matching it. The sizes are in instructions. */
const compiled = new LRUCache<string, RE2JS>({
  maxSize: 200_000,
  sizeCalculation: (regex) => regex.programSize() + 10,
});

export function isPattern(text: string): boolean {
  return PATTERN.test(text);
}

/** A name, or a pattern after `glob:`, `regex:` or `regexp:`. Throws a TerminalError if it is malformed. */
export function nameMatcher(pattern: string): Matcher {
  const [, syntax, source = ""] = PATTERN.exec(pattern) ?? [];
  if (syntax === undefined) return (name) => name === pattern;
  return syntax === "glob" ? globMatcher(withinLimit(source)) : regexMatcher(source);
}

/** RE2, whose time grows only in step with the text. Unanchored. */
export function regexMatcher(source: string): Matcher {
  return matcherOf(withinLimit(source), `"${source}" is not a valid regular expression`);
}

export function withinLimit(pattern: string): string {
  if (pattern.length <= MAX_PATTERN_LENGTH) return pattern;
  throw new TerminalError(`a pattern must not be longer than ${MAX_PATTERN_LENGTH} characters`);
}

export function compileRegex(source: string): RE2JS {
  const regex = compiled.get(source) ?? RE2JS.compile(source);
  compiled.set(source, regex);
  return regex;
}

const GLOB_TOKEN = /\\.|\[\^?(?:\\.|[^\\\]])+\]|./gsu;

/** `*` and `?` stop at a slash. */
function globMatcher(glob: string): Matcher {
  const complaint = `"${glob}" is not a valid glob`;
  const source = glob.replace(GLOB_TOKEN, (token) => {
    if (token === "[" || token === "\\") throw new TerminalError(`${complaint}: "${token}" is left open`);
    if (token === "*") return "[^/]*";
    if (token === "?") return "[^/]";
    return token.startsWith("[") ? token : RE2JS.quote(token.replace(/^\\/, ""));
  });
  return matcherOf(`^${source}$`, complaint);
}

export function matcherOf(source: string, complaint: string): Matcher {
  try {
    const regex = compileRegex(source);
    return (text) => regex.matcher(text).find();
  } catch (cause) {
    throw new TerminalError(`${complaint}: ${messageOf(cause)}`, { cause });
  }
}
