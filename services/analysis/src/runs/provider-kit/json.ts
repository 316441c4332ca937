/** Undefined for text that is not JSON. The parser's own error would quote a piece of the reply. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
