import { once } from "node:events";
import { stringify } from "yaml";

export type Format = "json" | "yaml";

/** Waits for a slow reader. */
export async function print(text: string): Promise<void> {
  if (!process.stdout.write(`${text}\n`)) await once(process.stdout, "drain");
}

/** A reader that has seen enough, such as `head`, is no error. */
export function exitWhenOutputFails(): void {
  process.stdout.off("error", exitOn).on("error", exitOn);
}

function exitOn(error: NodeJS.ErrnoException): void {
  if (error.code === "EPIPE") process.exit();
  console.error(`error: cannot write the output: ${error.message}`);
  process.exit(1);
}

/** Writes to standard error, to stay out of what a script reads. */
export function warn(text: string): void {
  console.error(`warning: ${text}`);
}

export function serialised(value: object, format: Format): string {
  const text =
    format === "json" ? JSON.stringify(value, null, 2) : stringify(value, { lineWidth: 0 }).trimEnd();
  // JSON and YAML both leave these control characters unescaped, and a terminal would interpret them.
  return text.replace(/[\u007f-\u009f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}
