const FLOAT = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
const TRUE = new Set(["true", "True", "TRUE", "t", "T"]);
const FALSE = new Set(["false", "False", "FALSE", "f", "F"]);

/** The typed value that a rendered string spells. The newline that ends a YAML block stays only in a string. */
export function retype(rendered: string): unknown {
  const [text, ending] = splitEnding(rendered);
  if (text.length > 1 && text.startsWith('"') && text.endsWith('"')) return text.slice(1, -1) + ending;
  if (FLOAT.test(text)) return Number.isFinite(Number(text)) ? Number(text) : rendered;
  if (TRUE.has(text) || FALSE.has(text)) return TRUE.has(text);
  try {
    return JSON.parse(text);
  } catch {
    return rendered;
  }
}

/** The text, and the one line break that it may end in. */
export function splitEnding(text: string): [string, string] {
  const line = text.replace(/\r?\n$/, "");
  return [line, text.slice(line.length)];
}
