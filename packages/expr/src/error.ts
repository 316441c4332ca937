/** An expression or JSONPath that is malformed, ill-typed, too costly, or that failed on its input. */
export class ExprError extends Error {
  override readonly name = "ExprError";
}

const EXCERPT_LENGTH = 60;

/** Quotes a short piece of input. Messages end up in an object's status, which must not hold a whole response body. */
export function excerpt(text: string): string {
  return JSON.stringify(text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH)}...` : text);
}

export function syntaxError(message: string, offset: number): ExprError {
  return new ExprError(`${message} at character ${offset + 1}`);
}
