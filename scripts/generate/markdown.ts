import { posix } from "node:path";
import { NOTICE } from "./files.ts";

export const REFERENCE = "docs/reference";

/** A code span, a path of the docs, a flag, or an environment variable. */
const LITERAL =
  /(`[^`]+`|\bdocs\/[\w/-]+\.md(?:#[\w-]+)?|(?<![\w-])--[a-z][a-z-]*(?:=\w+)?|\b[A-Z]+(?:_[A-Z]+)+\b)/;

export function page(title: string, source: string, blocks: readonly string[]): string {
  return `${[`<!-- ${NOTICE} The text comes from ${source}. -->`, `# ${title}`, ...blocks].join("\n\n")}\n`;
}

export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].map(line).join("\n");
}

export function code(text: string): string {
  return `\`${text}\``;
}

/** Turns text that was written for a terminal or a comment into Markdown for a page in docs/reference. */
export function prose(text: string): string {
  return text
    .split(LITERAL)
    .map((part, index) => {
      if (index % 2 === 0) return part.replace(/[\\*_<[\]]/g, "\\$&");
      if (!part.startsWith("docs/")) return part.startsWith("`") ? part : code(part);
      const path = posix.relative(`/${REFERENCE}`, `/${part}`);
      return `[${path}](${path})`;
    })
    .join("");
}

/** Help text starts in lower case, and has no full stop. */
export function sentence(help: string): string {
  return `${prose(help.replace(/^./, (first) => first.toUpperCase()))}.`;
}
