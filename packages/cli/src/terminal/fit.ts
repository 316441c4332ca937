import truncate from "cli-truncate";
import type { RenderContext } from "./marks.ts";
import type { Size } from "./screen.ts";
import { counted } from "./text.ts";

/** Truncates the lines to the terminal's size, and marks the truncation. */
export function fitted(
  lines: readonly string[],
  { columns, rows }: Size,
  { colours }: RenderContext,
): string[] {
  const kept =
    lines.length > rows
      ? [...lines.slice(0, rows - 1), colours.dim(`and ${counted(lines.length - rows + 1, "more line")}`)]
      : [...lines];
  return columns === Infinity ? kept : kept.map((line) => truncate(line, columns));
}
