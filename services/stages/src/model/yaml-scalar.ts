import { type DocumentOptions, parseDocument, type Scalar, type SchemaOptions } from "yaml";

const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\uFEFF\uFFFE\uFFFF]/gu;
/** Go's parser drops underscores first, and takes prefixes in either case. */
const GO_NUMBER = /^[-+]?(0x[\da-f]+|0o[0-7]+|0b[-+]?[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?)$/i;

/** Most strings are such words, and parsing each would be slow. */
const WORD = /^(?!(?:y|n|yes|no|on|off|true|false|null|e-?\d+)$)[a-z][\w./-]*$/i;

export interface Place {
  /** The style of the value that is replaced. */
  readonly style?: Scalar.Type | undefined;
  /** Between brackets or braces. */
  readonly inFlow?: boolean;
}

/** One line that YAML 1.1, YAML 1.2 and Go's mixture of them all read as `value`. */
export function yamlText(value: unknown, { style, inFlow = false }: Place = {}): string {
  if (typeof value === "string" && style !== "QUOTE_DOUBLE" && value.search(UNPRINTABLE) < 0) {
    if (style === "QUOTE_SINGLE") return `'${value.replaceAll("'", "''")}'`;
    if (canBePlain(value) && !(inFlow && /[,:?[\]{}]/.test(value))) return value;
  }
  return JSON.stringify(value).replace(
    UNPRINTABLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function isNullText(plain: string): boolean {
  return /^(|~|null|Null|NULL)$/.test(plain);
}

export function canBePlain(text: string): boolean {
  if (text === "=" || text === "<<" || GO_NUMBER.test(text.replaceAll("_", ""))) return false;
  return readsAsItself(text, { version: "1.1" }) && readsAsItself(text, { version: "1.2" });
}

function readsAsItself(text: string, options: DocumentOptions & SchemaOptions): boolean {
  if (WORD.test(text)) return true;
  const document = parseDocument(`key: ${text}`, { ...options, logLevel: "error" });
  return document.errors.length === 0 && document.get("key") === text;
}

/** Quoted as Go's library does it: in single quotes if only YAML's syntax is in the way, and else in double ones. */
export function inlineScalar(text: string): string {
  const isSyntax = text.startsWith("---") || (text !== "" && !readsAsItself(text, { schema: "failsafe" }));
  return yamlText(text, { style: isSyntax ? "QUOTE_SINGLE" : undefined });
}

/** Text of several lines as a `|` block at this column. Undefined if it is one line, or a block would change it. */
export function blockScalar(text: string, column: number, parentColumn: number): string | undefined {
  if (!text.includes("\n") || / $/m.test(text) || text.replace(/[\n\t]/g, "").search(UNPRINTABLE) >= 0)
    return undefined;
  const ending = /(^|\n)\n$/.test(text) ? "+" : text.endsWith("\n") ? "" : "-";
  const lines = text.replace(/\n$/, "").replace(/^(?=.)/gm, " ".repeat(column));
  return `|${/^\s/.test(text) ? column - parentColumn : ""}${ending}\n${lines}`;
}
