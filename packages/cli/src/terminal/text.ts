import picocolors from "picocolors";
import stringWidth from "string-width";

export type Colours = ReturnType<typeof picocolors.createColors>;

export function isTerminal({ isTTY }: { readonly isTTY?: boolean }, env: NodeJS.ProcessEnv): boolean {
  return isTTY === true && env["TERM"] !== "dumb";
}

export function coloursFor(stream: { readonly isTTY?: boolean }, env: NodeJS.ProcessEnv): Colours {
  return picocolors.createColors(isTerminal(stream, env) && !env["NO_COLOR"]);
}

/** One line, without control characters. */
export function printable(text: string): string {
  return text
    .trim()
    .replace(/\s+/g, " ")
    .replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\ufffd");
}

/** A copy in which every string is printable. Whoever can write a manifest or serve a metric chooses them. */
export function allPrintable<T>(value: T): T {
  if (typeof value === "string") return printable(value) as T;
  if (Array.isArray(value)) return value.map(allPrintable) as T;
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, allPrintable(each)])) as T;
}

/** Pads cells into columns. A row's last cell widens no column, so a row of one cell can be as long as it likes. */
export function aligned(rows: readonly (readonly string[])[], gap = 2): string[] {
  const widths: number[] = [];
  for (const row of rows)
    row
      .slice(0, -1)
      .forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell))));

  const padded = (cell: string, column: number): string =>
    cell + " ".repeat(Math.max((widths[column] ?? 0) - stringWidth(cell), 0) + gap);
  return rows.map((row) => row.map(padded).join("").trimEnd());
}

/** In the largest unit of which it has at least two. */
export function span(ms: number): string {
  const seconds = Math.max(Math.floor(ms / 1000), 0);
  const units = Object.entries({ d: 86_400, h: 3600, m: 60 });
  const [unit, size] = units.find(([, each]) => seconds >= 2 * each) ?? ["s", 1];
  return `${Math.floor(seconds / size)}${unit}`;
}

export function ageOf({ createdAt }: { readonly createdAt: Date | undefined }, now: number): string {
  return createdAt === undefined ? "" : span(now - createdAt.getTime());
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
