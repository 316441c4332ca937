import { messageOf } from "@slipway/async";
import { RE2JS } from "re2js";
import { TerminalError } from "./terminal-error.ts";

export type Matcher = (text: string) => boolean;

/** A name, or a pattern after `glob:`, `regex:` or `regexp:`. Throws a TerminalError if it is malformed. */
export function nameMatcher(pattern: string): Matcher {
  const [, syntax, source = ""] = /^(glob|regexp?):(.*)$/s.exec(pattern) ?? [];
  if (syntax === undefined) return (name) => name === pattern;
  return syntax === "glob" ? globMatcher(source) : regexMatcher(source);
}

/** RE2, so that no pattern can stall the process. Unanchored. */
export function regexMatcher(source: string): Matcher {
  return compile(source, `"${source}" is not a valid regular expression`);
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
  return compile(`^${source}$`, complaint);
}

function compile(source: string, complaint: string): Matcher {
  try {
    const regex = RE2JS.compile(source);
    return (text) => regex.matcher(text).find();
  } catch (cause) {
    throw new TerminalError(`${complaint}: ${messageOf(cause)}`, { cause });
  }
}
