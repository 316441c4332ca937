import { aligned } from "../../terminal/text.ts";
import type { RenderContext } from "../../terminal/marks.ts";

export interface Branch {
  readonly cells: readonly [label: string, ...rest: string[]];
  /** Lines that belong to the branch itself, set under its label. */
  readonly notes?: readonly string[];
  readonly children?: readonly Branch[];
}

/** Draws trees, with their cells in shared columns. */
export function drawTrees(roots: readonly Branch[], { colours }: RenderContext): string[] {
  function rowsOf(
    { cells: [label, ...rest], notes = [], children = [] }: Branch,
    stem: string,
    indent: string,
  ): string[][] {
    const lines = (text: string): string => text && colours.dim(text);
    return [
      [lines(stem) + label, ...rest],
      ...notes.map((note) => [lines(indent + (children.length > 0 ? "│  " : "   ")) + note]),
      ...children.flatMap((child, index) =>
        index === children.length - 1
          ? rowsOf(child, `${indent}└─ `, `${indent}   `)
          : rowsOf(child, `${indent}├─ `, `${indent}│  `),
      ),
    ];
  }
  return aligned(roots.flatMap((root) => rowsOf(root, "", "")));
}
