// A Rollout as lines of text: a pure function of what was seen, the room there is, and the time.
import wrap from "wrap-ansi";
import { fitted } from "../../terminal/fit.ts";
import type { Size } from "../../terminal/screen.ts";
import { allPrintable } from "../../terminal/text.ts";
import type { Sighting } from "../read.ts";
import type { Look } from "../../terminal/marks.ts";
import { type Field, overviewOf } from "./overview.ts";
import { revisionBranches, type RevisionDetail } from "./revisions.ts";
import { drawTrees } from "./tree.ts";

interface Detail extends RevisionDetail {
  readonly steps: number;
}

/** From most to least. What tells least about the update in progress goes first. */
const DETAILS: readonly Detail[] = [
  { pods: Infinity, steps: Infinity, history: true },
  { pods: Infinity, steps: Infinity, history: false },
  { pods: 10, steps: 9, history: false },
  { pods: 4, steps: 5, history: false },
  { pods: 2, steps: 3, history: false },
  { pods: 1, steps: 3, history: false },
  { pods: 0, steps: 1, history: false },
];

const LABEL_WIDTH = 10;
const MIN_TEXT_WIDTH = 20;

/** The most detailed picture that fits. */
export function pictureOf(seen: Sighting, { columns, rows }: Size, look: Look): string[] {
  const sighting = allPrintable(seen);
  let lines: string[] = [];
  for (const detail of DETAILS) {
    const trees = drawTrees(revisionBranches(sighting.value.revisions, detail, look), look);
    const overview = overviewOf(sighting, detail.steps, look).flatMap((field) =>
      fieldLines(field, columns, look),
    );
    lines = trees.length > 0 ? [...overview, "", ...trees] : overview;
    if (lines.length <= rows) break;
  }
  return fitted(lines, { columns, rows }, look);
}

/** Wrapped, not cut: the end of a message is often its cause. */
function fieldLines([label, lines]: Field, columns: number, { colours }: Look): string[] {
  const width = Math.max(columns - LABEL_WIDTH, MIN_TEXT_WIDTH);
  return lines
    .flatMap((line) => (width === Infinity ? line : wrap(line, width, { hard: true }).split("\n")))
    .map(
      (line, index) =>
        (index === 0 ? colours.dim(label.padEnd(LABEL_WIDTH)) : " ".repeat(LABEL_WIDTH)) + line,
    );
}
