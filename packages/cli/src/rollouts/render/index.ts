// Renders a Rollout as lines of text: a pure function of the snapshot, the terminal's size and the time.
import wrap from "wrap-ansi";
import { fitted } from "../../terminal/fit.ts";
import type { Size } from "../../terminal/screen.ts";
import { allPrintable } from "../../terminal/text.ts";
import type { RolloutSnapshot } from "../read.ts";
import type { RenderContext } from "../../terminal/marks.ts";
import { type Field, overviewOf } from "./overview.ts";
import { revisionBranches, type RevisionDetail } from "./revisions.ts";
import { drawTrees } from "./tree.ts";

interface Detail extends RevisionDetail {
  readonly steps: number;
}

/** From most to least detailed. What says least about the current update is dropped first. */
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

/** Renders the most detail that fits. */
export function renderRollout(
  raw: RolloutSnapshot,
  { columns, rows }: Size,
  context: RenderContext,
): string[] {
  const snapshot = allPrintable(raw);
  let lines: string[] = [];
  for (const detail of DETAILS) {
    const trees = drawTrees(revisionBranches(snapshot.value.revisions, detail, context), context);
    const overview = overviewOf(snapshot, detail.steps, context).flatMap((field) =>
      fieldLines(field, columns, context),
    );
    lines = trees.length > 0 ? [...overview, "", ...trees] : overview;
    if (lines.length <= rows) break;
  }
  return fitted(lines, { columns, rows }, context);
}

/** Wrapped, not cut: the end of a message is often its cause. */
function fieldLines([label, lines]: Field, columns: number, { colours }: RenderContext): string[] {
  const width = Math.max(columns - LABEL_WIDTH, MIN_TEXT_WIDTH);
  return lines
    .flatMap((line) => (width === Infinity ? line : wrap(line, width, { hard: true }).split("\n")))
    .map(
      (line, index) =>
        (index === 0 ? colours.dim(label.padEnd(LABEL_WIDTH)) : " ".repeat(LABEL_WIDTH)) + line,
    );
}
