import { syntaxError, type ExprError } from "../error.ts";

/** A position in a text that is read from left to right. */
export class Cursor {
  readonly #text: string;
  #offset = 0;

  constructor(text: string) {
    this.#text = text;
  }

  get offset(): number {
    return this.#offset;
  }

  get done(): boolean {
    return this.#offset >= this.#text.length;
  }

  /** Consumes what comes next if it matches. A regular expression must be sticky. */
  take(pattern: string | RegExp): string | undefined {
    const found = this.#peek(pattern);
    this.#offset += found?.length ?? 0;
    return found;
  }

  expect(text: string): void {
    if (this.take(text) === undefined) throw this.error(`expected "${text}"`);
  }

  error(message: string): ExprError {
    return syntaxError(message, this.#offset);
  }

  #peek(pattern: string | RegExp): string | undefined {
    if (typeof pattern === "string")
      return this.#text.startsWith(pattern, this.#offset) ? pattern : undefined;
    pattern.lastIndex = this.#offset;
    return pattern.exec(this.#text)?.[0];
  }
}
