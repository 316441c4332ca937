// Kargo's `yaml-update` pastes a string into the file, so `[a, b]` is a list. So does this, where that is what was meant.
import { isAlias, isCollection, isNode, isPair, isScalar, parseDocument } from "yaml";
import { retype } from "../../../expressions/retype.ts";
import { goQuoted } from "../../../model/go-quoted.ts";
import { yamlText } from "../../../model/yaml-scalar.ts";
import { lineEndingOf } from "../../workspace/encoding.ts";
import type { Update } from "./key.ts";
import { literally, type Spell, type Spelling, updateYaml } from "./yaml-update.ts";

/** What Go reads as a float, and JSON does not. */
const GO_FLOAT = /^([-+]?inf(inity)?|nan)$/i;

/** Gives the new text, and each update as the commit message shows it. */
export function updateValues(
  original: string,
  updates: readonly Update[],
): { text: string; details: string[] } {
  const shown: string[] = [];
  const ended = /[\r\n]$/.test(original) ? original : original + lineEndingOf(original);
  const text = updateYaml(ended, updates, (value, slot) => {
    // Kargo drops an anchor unless the value repeats it.
    const anchor = `&${slot.anchor} `;
    const repeatsAnchor = slot.anchor !== undefined && typeof value === "string" && value.startsWith(anchor);
    const spelling = spell(repeatsAnchor ? value.slice(anchor.length) : value, slot);
    shown.push((repeatsAnchor ? anchor : "") + spelling.text);
    return spelling;
  });
  return { text, details: updates.map(({ key }, index) => `${key}: ${shown[index]}`) };
}

const spell: Spell = (value, slot) => {
  if (typeof value !== "string") return literally(value, slot);
  if (retype(value) !== value || GO_FLOAT.test(value)) return { text: goQuoted(value) };
  if (slot.tag) return literally(value, slot);
  if (value.startsWith("*") && !slot.anchor && slot.seesAnchor(value.slice(1))) return { text: value };
  const source = asSource(value);
  return source && !(slot.inFlow && source.hasComment) ? source : literally(value, slot);
};

/** Undefined unless the text is one line of YAML syntax: brackets, braces, quotes, `~`, `!!str`, or a word and `# a comment`. */
function asSource(text: string): Spelling | undefined {
  if (!/^(["'[{~]|!!|\S+ +# )/.test(text) || /^[#|>]|[\p{C}\u2028\u2029]/u.test(text)) return undefined;
  const line = `key: ${text}`;
  const document = parseDocument(line, { logLevel: "error", resolveKnownTags: false });
  const node = document.get("key", true);
  if (document.errors.length + document.warnings.length > 0 || !isNode(node)) return undefined;

  const rest = line.slice(node.range?.[1]);
  const hasComment = /^ +# /.test(rest);
  if (!hasComment && rest.trim() !== "") return undefined;
  if (isScalar(node) && node.type === "PLAIN" && !node.tag && !node.anchor && node.source !== "~")
    return hasComment ? { text: wordText(node.source ?? "") + rest, hasComment } : undefined;
  return isData(node) ? { text, hasComment } : undefined;
}

/** As in an expression's result, `3` is a number, and the tag `1.10` stays a string. */
function wordText(word: string): string {
  const typed = retype(word);
  return typeof typed !== "string" && JSON.stringify(typed) === word ? word : yamlText(word);
}

/** It refers to nothing else in the file, and is no template: `{{ .Values.tag }}` has a mapping as its key. */
function isData(node: unknown): boolean {
  if (isPair(node))
    return isScalar(node.key) && node.key.source !== "<<" && [node.key, node.value].every(isData);
  if (isAlias(node) || (isNode(node) && node.anchor)) return false;
  // Between brackets, Go's parser stops at a `?` that is not in quotes.
  if (isScalar(node)) return node.type !== "PLAIN" || !node.source?.includes("?");
  return !isCollection(node) || node.items.every(isData);
}
