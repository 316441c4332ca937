const FLOAT = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
const TRUE = new Set(["true", "True", "TRUE", "t", "T"]);
const FALSE = new Set(["false", "False", "FALSE", "f", "F"]);

/** The typed value that a rendered string spells. The newline that ends a YAML block does not count. */
export function retype(rendered: string): unknown {
  const text = rendered.replace(/\r?\n$/, "");
  if (text.length > 1 && text.startsWith('"') && text.endsWith('"')) return text.slice(1, -1);
  if (FLOAT.test(text)) return Number.isFinite(Number(text)) ? Number(text) : rendered;
  if (TRUE.has(text) || FALSE.has(text)) return TRUE.has(text);
  try {
    return JSON.parse(text);
  } catch {
    return rendered;
  }
}
