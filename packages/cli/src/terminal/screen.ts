import { constants } from "node:os";

export interface Size {
  readonly columns: number;
  readonly rows: number;
}

/** Returns lines that fit the size. */
export type Render = (size: Size) => readonly string[];

const ENTER = "\x1b[?1049h\x1b[?25l";
const LEAVE = "\x1b[?25h\x1b[?1049l";
const HOME = "\x1b[H";
const ERASE_REST_OF_LINE = "\x1b[K";
const ERASE_BELOW = "\x1b[J";
const REDRAW_MS = 1000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A pseudo-terminal that nobody has sized reports zero. */
export function terminalSize(): Size {
  return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
}

/** Draws on the terminal's alternate screen, and leaves the last frame in the scrollback. */
export class Screen {
  #render: Render | undefined;
  #shown: readonly string[] = [];
  #clock: NodeJS.Timeout | undefined;

  show(render: Render): void {
    if (this.#render === undefined) this.#open();
    this.#render = render;
    this.#draw();
  }

  readonly close = (): void => {
    if (this.#render === undefined) return;
    this.#render = undefined;
    clearInterval(this.#clock);
    process.stdout.off("resize", this.#draw).write(`${LEAVE}${this.#shown.join("\n")}\n`);
    for (const signal of SIGNALS) process.off(signal, exitOn);
    process.off("exit", this.close);
  };

  #open(): void {
    // Redraws on a timer, because ages change even when nothing else does.
    this.#clock = setInterval(this.#draw, REDRAW_MS);
    process.stdout.on("resize", this.#draw).write(ENTER);
    for (const signal of SIGNALS) process.on(signal, exitOn);
    process.on("exit", this.close);
  }

  /** Writes over the old lines in one go. Clearing them first is what would flicker. */
  readonly #draw = (): void => {
    const { columns, rows } = terminalSize();
    // Erasing from the last column would take its character too.
    this.#shown = this.#render?.({ columns: Math.max(columns - 1, 1), rows }) ?? [];
    process.stdout.write(`${HOME}${this.#shown.join(`${ERASE_REST_OF_LINE}\n`)}${ERASE_BELOW}`);
  };
}

/** Dying of the signal would skip the exit listeners, and leave the terminal without its cursor. */
function exitOn(signal: NodeJS.Signals): void {
  process.exit(128 + constants.signals[signal]);
}
