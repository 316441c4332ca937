// GitHub finds mentions and issue numbers after it has parsed the Markdown, so no escape hides them. Code does.

const ORDINARY_WORD = /^["'(]?(?:[a-z]+|\d{1,6})["')]?[,.:;]?$/i;

/** One line of inline code, which nothing in the text can end early. */
export function code(text: string): string {
  return `\`${oneLine(text).replaceAll("`", "'") || " "}\``;
}

/** Plain words stay as they are. Anything else could mean something to GitHub, and becomes code. */
export function escaped(text: string): string {
  const line = oneLine(text);
  return line === "" || line.split(" ").every((word) => ORDINARY_WORD.test(word)) ? line : code(line);
}

/** For the name of a Kubernetes object. Without a URL, only the name. */
export function linked(name: string, url: string | undefined): string {
  if (url === undefined) return /^(?!.*-\d)[a-z0-9-]+$/.test(name) ? name : code(name);
  const target = url.replace(/[()`\\]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return `[${/^[a-z0-9.-]+$/.test(name) ? name : code(name)}](${target})`;
}

/** Cuts between characters, never inside one. */
export function cut(text: string, characters: number): string {
  return Array.from(text.slice(0, 2 * characters))
    .slice(0, characters)
    .join("");
}

function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim();
}
