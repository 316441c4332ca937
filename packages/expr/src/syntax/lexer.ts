import { LIMITS } from "../budget.ts";
import { ExprError, quote, syntaxError } from "../error.ts";
import { wrap } from "../values.ts";
import { Cursor } from "./cursor.ts";
import { takeQuoted } from "./quoted.ts";

type Lexeme =
  | { readonly kind: "word" | "symbol" | "pointer" | "end"; readonly text: string }
  | { readonly kind: "literal"; readonly value: bigint | number | string };

export type Token = Lexeme & { readonly offset: number };

const BLANK = /\s+|\/\/[^\n]*|\/\*[^]*?\*\//y;
const WORD = /[\p{L}_$][\p{L}\p{Nd}_$]*/uy;
const POINTER = /#\w*/y;
const SYMBOL = /\?[?.]|\.\.|\*\*|&&|\|\||[=!<>]=|[-+*/%^!<>=?:;,.|()[\]{}]/y;
// A dot that starts `..` belongs to a range, not to the number before it.
const NUMBER = /0x[\da-f_]+|0o[0-7_]+|0b[01_]+|(?:\d[\d_]*(?:\.(?!\.)[\d_]*)?|\.\d[\d_]*)(?:e[-+]?[\d_]+)?/iy;

/** Yields tokens on demand, so an oversized expression is rejected without being read to its end. */
export class Lexer {
  readonly #cursor: Cursor;

  constructor(source: string) {
    if (source.length > LIMITS.sourceLength) {
      throw new ExprError(`expression is longer than ${LIMITS.sourceLength} characters`);
    }
    this.#cursor = new Cursor(source);
  }

  next(): Token {
    while (this.#cursor.take(BLANK));
    const { offset } = this.#cursor;
    return { ...readLexeme(this.#cursor), offset };
  }
}

function readLexeme(cursor: Cursor): Lexeme {
  if (cursor.done) return { kind: "end", text: "" };
  if (cursor.take("/*")) throw cursor.error("unterminated comment");

  const value = takeNumber(cursor) ?? takeQuoted(cursor) ?? takeRaw(cursor);
  if (value !== undefined) return { kind: "literal", value };

  const word = cursor.take(WORD);
  if (word) return { kind: "word", text: word };
  const symbol = cursor.take(SYMBOL);
  if (symbol) return { kind: "symbol", text: symbol };
  const pointer = cursor.take(POINTER);
  if (pointer) return { kind: "pointer", text: pointer };
  throw cursor.error("unexpected character");
}

function takeRaw(cursor: Cursor): string | undefined {
  if (!cursor.take("`")) return undefined;
  const pieces: string[] = [];
  do {
    pieces.push(cursor.take(/[^`]+/y) ?? "");
    if (!cursor.take("`")) throw cursor.error("unterminated string");
  } while (cursor.take("`"));
  return pieces.join("`");
}

function takeNumber(cursor: Cursor): bigint | number | undefined {
  const { offset } = cursor;
  const written = cursor.take(NUMBER);
  if (written === undefined) return undefined;

  const suffix = cursor.take(WORD) ?? "";
  const value = suffix ? undefined : numberValue(written.replaceAll("_", ""));
  if (value === undefined) throw syntaxError(`invalid number ${quote(written + suffix)}`, offset);
  return value;
}

function numberValue(digits: string): bigint | number | undefined {
  const float = Number(digits);
  if (!Number.isFinite(float)) return undefined;
  if (!/^(?:0[xob]|\d+$)/i.test(digits)) return float;
  const int = BigInt(digits);
  return wrap(int) === int ? int : undefined;
}
