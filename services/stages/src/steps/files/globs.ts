import { RE2JS } from "re2js";
import { TerminalError } from "../../model/terminal-error.ts";

const TOKEN = /\\.|(?<=^|\/)\*\*(?:\/|$)|\*+|\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|[^]/gu;
const WILDCARDS = new Map([
  ["**/", "(?:.*/)?"],
  ["?", "[^/]"],
]);
const ALTERNATIVES = new Map([
  ["{", "(?:"],
  [",", "|"],
  ["}", ")"],
]);

/** Glob libraries backtrack, so a short pattern could take hours. RE2 does not. */
export function globMatcher(glob: string, { braces = true } = {}): (path: string) => boolean {
  let [source, depth] = ["", 0];
  for (const { 0: token, index } of glob.matchAll(TOKEN)) {
    if (braces && token === "{") depth++;
    const isWholeTail = token === "**" && index === glob.length - 2 && (glob[index - 1] ?? "/") === "/";
    source += (depth > 0 && ALTERNATIVES.get(token)) || (isWholeTail ? ".+" : translate(token));
    if (depth > 0 && token === "}") depth--;
  }
  try {
    const pattern = RE2JS.compile(source, RE2JS.DOTALL);
    return (path) => pattern.matches(path);
  } catch (cause) {
    throw new TerminalError(`${JSON.stringify(glob)} is not a valid pattern`, { cause });
  }
}

function translate(token: string): string {
  if (/^\*+$/.test(token)) return "[^/]*";
  if (/^\[./.test(token)) return token.replace(/^\[[!^]/, "[^/");
  return WILDCARDS.get(token) ?? RE2JS.quote(token.replace(/^\\(?=.)/, ""));
}

/** The rules of a .gitignore file. The caller does not look inside an ignored directory. */
export function ignoreMatcher(text: string): (path: string, isDirectory: boolean) => boolean {
  const rules = text
    .split(/\r?\n/)
    .map((line) => (line.endsWith("\\ ") ? line : line.trimEnd()))
    .filter((line) => line !== "" && !line.startsWith("#"))
    .map((line) => {
      const glob = line.replace(/^!|\/$/g, "");
      const anchored = glob.includes("/") ? glob.replace(/^\//, "") : `**/${glob}`;
      return {
        ignores: !line.startsWith("!"),
        onlyDirectories: line.endsWith("/"),
        matches: globMatcher(anchored, { braces: false }),
      };
    });
  return (path, isDirectory) =>
    rules.findLast((rule) => (isDirectory || !rule.onlyDirectories) && rule.matches(path))?.ignores ?? false;
}
