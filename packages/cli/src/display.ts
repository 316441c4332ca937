// Shows one thing, once or as it changes: as data, as frames in a pipe, or redrawn in place on a terminal.
import { reportLoss, type Snapshot } from "./follow.ts";
import type { RenderContext } from "./terminal/marks.ts";
import { type Format, print, serialised } from "./terminal/output.ts";
import { Screen, type Size, terminalSize } from "./terminal/screen.ts";
import { coloursFor, isTerminal } from "./terminal/text.ts";

export type Draw<T> = (snapshot: Snapshot<T>, size: Size, context: RenderContext) => string[];

const UNBOUNDED: Size = { columns: Infinity, rows: Infinity };

export async function showOnce<T extends object>(
  value: T,
  draw: Draw<T>,
  format: Format | undefined,
): Promise<void> {
  if (format) return print(serialised(value, format));
  const size = isTerminal(process.stdout, process.env) ? { ...terminalSize(), rows: Infinity } : UNBOUNDED;
  await print(draw({ value, lost: false }, size, renderContext()).join("\n"));
}

export async function showLive<T extends object>(
  changes: AsyncIterable<Snapshot<T>>,
  draw: Draw<T>,
  format: Format | undefined,
): Promise<void> {
  if (format === undefined && isTerminal(process.stdout, process.env)) return redraw(changes, draw);
  for await (const snapshot of changes) {
    if (snapshot.lost) reportLoss(snapshot);
    else if (format) await print(`${format === "yaml" ? "---\n" : ""}${serialised(snapshot.value, format)}`);
    else
      await print(
        [`--- ${new Date().toISOString()}`, ...draw(snapshot, UNBOUNDED, renderContext()), ""].join("\n"),
      );
  }
}

export function renderContext(): RenderContext {
  return { colours: coloursFor(process.stdout, process.env), now: Date.now() };
}

async function redraw<T>(changes: AsyncIterable<Snapshot<T>>, draw: Draw<T>): Promise<void> {
  const screen = new Screen();
  try {
    for await (const snapshot of changes) screen.show((size) => draw(snapshot, size, renderContext()));
  } finally {
    screen.close();
  }
}
