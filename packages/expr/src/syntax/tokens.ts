import { quote, syntaxError, type ExprError } from "../error.ts";
import { Lexer, type Token } from "./lexer.ts";

/** The tokens of an expression, with one of look-ahead. */
export class Tokens {
  readonly #lexer: Lexer;
  #current: Token;

  constructor(source: string) {
    this.#lexer = new Lexer(source);
    this.#current = this.#lexer.next();
  }

  get current(): Token {
    return this.#current;
  }

  /** How the current token is spelled. Empty for a literal, so that `"in"` is never taken for `in`. */
  get text(): string {
    return this.#current.kind === "literal" ? "" : this.#current.text;
  }

  advance(): void {
    this.#current = this.#lexer.next();
  }

  take(text: string): boolean {
    const found = this.text === text;
    if (found) this.advance();
    return found;
  }

  expect(text: string): void {
    if (!this.take(text)) throw this.unexpected(`"${text}"`);
  }

  expectWord(): string {
    const { text } = this;
    if (this.#current.kind !== "word") throw this.unexpected("a name");
    this.advance();
    return text;
  }

  unexpected(wanted: string): ExprError {
    const token = this.#current;
    const spelling = token.kind === "literal" ? String(token.value) : token.text;
    return this.error(`expected ${wanted}, found ${token.kind === "end" ? "the end" : quote(spelling)}`);
  }

  error(message: string): ExprError {
    return syntaxError(message, this.#current.offset);
  }
}
