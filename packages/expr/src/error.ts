/** An expression or JSONPath that is malformed, ill-typed, too costly, or that failed on its input. */
export class ExprError extends Error {
  override readonly name = "ExprError";
}

/**
 * Quotes a piece of input whole, because half a secret could not be masked. Whoever stores the message masks it and
 * then cuts it, so a value that may be long goes last.
 */
export function quote(text: string): string {
  return JSON.stringify(text);
}

export function syntaxError(message: string, offset: number): ExprError {
  return new ExprError(`${message} at character ${offset + 1}`);
}
