// What can be told about two matchers without running a user's pattern. "False" always means "not known to".
import { sameJson } from "@slipway/kube";
import type { TextMatch } from "@slipway/resources";

const LITERAL = /^\^?((?:[\w/-]|\\[./-])*)/;

/** Whether all text that fits `inner` fits `outer`. */
export function covers(outer: TextMatch, inner: TextMatch): boolean {
  const prefix = prefixOf(outer);
  return sameJson(outer, inner) || (prefix !== undefined && startOf(inner).startsWith(prefix));
}

export function areDisjoint(a: TextMatch, b: TextMatch): boolean {
  const mayStartWith = (match: TextMatch, other: TextMatch): boolean =>
    startOf(match).startsWith(startOf(other)) &&
    (other.exact === undefined || startOf(match) === other.exact);
  return !mayStartWith(a, b) && !mayStartWith(b, a);
}

/** The prefix that a matcher amounts to, if any. A matcher with no field takes any text. */
export function prefixOf({ exact, prefix = "", regex }: TextMatch): string | undefined {
  if (regex === undefined) return exact === undefined ? prefix : undefined;
  return /^\.\*\$?$/.test(regex.replace(LITERAL, "")) ? startOf({ regex }) : undefined;
}

/** How all text that fits a matcher starts. */
export function startOf({ exact, prefix = "", regex }: TextMatch): string {
  if (regex === undefined) return exact ?? prefix;
  if (hasAlternatives(regex)) return "";
  const [head = "", literal = ""] = LITERAL.exec(regex) ?? [];
  const isLastOptional = /^[?*{]/.test(regex.slice(head.length));
  return literal.replaceAll("\\", "").slice(0, isLastOptional ? -1 : undefined);
}

export function escaped(text: string): string {
  return text.replaceAll(/[\\.+*?()|[\]{}^$]/g, "\\$&");
}

/** Whether a pattern has a `|` outside all groups. */
function hasAlternatives(regex: string): boolean {
  let [depth, isInClass] = [0, false];
  for (const character of regex.replaceAll(/\\./gs, "")) {
    if (isInClass || character === "[") isInClass = character !== "]";
    else if (character === "|" && depth === 0) return true;
    else depth += Number(character === "(") - Number(character === ")");
  }
  return false;
}
