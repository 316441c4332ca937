// Shows one thing, once or as it changes: as data, as frames in a pipe, or redrawn in place on a terminal.
import { LOST, type Seen } from "./follow.ts";
import type { Look } from "./terminal/marks.ts";
import { type Format, print, serialised, warn } from "./terminal/output.ts";
import { Screen, type Size, terminalSize } from "./terminal/screen.ts";
import { coloursFor, isTerminal } from "./terminal/text.ts";

export type Draw<T> = (seen: Seen<T>, size: Size, look: Look) => string[];

const UNBOUNDED: Size = { columns: Infinity, rows: Infinity };

export async function showOnce<T extends object>(
  value: T,
  draw: Draw<T>,
  format: Format | undefined,
): Promise<void> {
  if (format) return print(serialised(value, format));
  const size = isTerminal(process.stdout, process.env) ? { ...terminalSize(), rows: Infinity } : UNBOUNDED;
  await print(draw({ value, lost: false }, size, lookNow()).join("\n"));
}

export async function showLive<T extends object>(
  changes: AsyncIterable<Seen<T>>,
  draw: Draw<T>,
  format: Format | undefined,
): Promise<void> {
  if (format === undefined && isTerminal(process.stdout, process.env)) return redraw(changes, draw);
  for await (const seen of changes) {
    if (seen.lost) warn(LOST);
    else if (format) await print(`${format === "yaml" ? "---\n" : ""}${serialised(seen.value, format)}`);
    else await print([`--- ${new Date().toISOString()}`, ...draw(seen, UNBOUNDED, lookNow()), ""].join("\n"));
  }
}

export function lookNow(): Look {
  return { colours: coloursFor(process.stdout, process.env), now: Date.now() };
}

async function redraw<T>(changes: AsyncIterable<Seen<T>>, draw: Draw<T>): Promise<void> {
  const screen = new Screen();
  try {
    for await (const seen of changes) screen.show((size) => draw(seen, size, lookNow()));
  } finally {
    screen.close();
  }
}
