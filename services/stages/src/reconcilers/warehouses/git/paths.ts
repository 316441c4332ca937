import { posix } from "node:path";
import { RE2JS } from "re2js";
import { type Matcher, matcherOf, nameMatcher, withinLimit } from "../../../model/patterns.ts";
import type { GitSubscription } from "../subscriptions.ts";

/** Whether a change to a path counts. Undefined if the subscription has no path filter. */
export function pathFilter({
  includePaths,
  excludePaths,
}: Pick<GitSubscription, "includePaths" | "excludePaths">): Matcher | undefined {
  if (includePaths.length + excludePaths.length === 0) return undefined;
  const [included, excluded] = [includePaths.map(pathMatcher), excludePaths.map(pathMatcher)];
  return (path) =>
    (included.length === 0 || included.some((matches) => matches(path))) &&
    !excluded.some((matches) => matches(path));
}

export function pathMatcher(entry: string): Matcher {
  if (/^regexp?:/.test(entry)) return nameMatcher(entry);
  if (entry.startsWith("glob:"))
    return matcherOf(globToRegex(withinLimit(entry.slice("glob:".length))), `"${entry}" is not a valid glob`);
  const base = posix.join("/", entry, "/");
  return (path) => `/${path}/`.startsWith(base);
}

const GLOB_TOKEN = /(?<=^|[/{,])\*\*(?:\/|(?=$|[,}]))|\\.|\[(?:\\.|[^\\\]])+\]|./gsu;
const WILDCARDS = new Map([
  ["**/", "(?:.*/)?"],
  ["**", ".*"],
  ["*", "[^/]*"],
  ["?", "[^/]"],
]);

/** Unlike a name's glob, a path's has `**` and `{a,b}`. */
function globToRegex(glob: string): string {
  let braces = 0;
  const source = glob.replace(GLOB_TOKEN, (token) => {
    if (token === "{") {
      braces++;
      return "(?:";
    }
    if (braces > 0 && token === ",") return "|";
    if (braces > 0 && token === "}") {
      braces--;
      return ")";
    }
    if (token.startsWith("[")) return token.replace(/^\[!/, "[^");
    return WILDCARDS.get(token) ?? RE2JS.quote(token.replace(/^\\/, ""));
  });
  return `(?s)^${source}$`;
}
