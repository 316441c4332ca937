import { styleText } from "node:util";
import type { Line, Tone } from "./lines.ts";

const STYLES = { heading: "bold", quiet: "dim", good: "green", bad: "red" } as const;

/** Prints the demo, in colour on a terminal. */
export class Narrator {
  readonly #startedAt = performance.now();
  readonly #colour = process.stdout.isTTY && process.stdout.hasColors();
  readonly #printed = new Map<string, string>();

  say(line: string): void {
    process.stdout.write(`${line}\n`);
  }

  heading(text: string): void {
    this.say(`\n${this.#paint("heading", text)}`);
  }

  /** Prints each line whose text has changed since it was last printed. */
  tell(lines: readonly Line[]): void {
    for (const { key, topic, text, tone } of lines) {
      if (this.#printed.get(key) === text) continue;
      this.#printed.set(key, text);
      const clock = `${Math.round((performance.now() - this.#startedAt) / 1000)}s`.padStart(5);
      this.say(`${this.#paint("quiet", clock)}  ${this.#paint(tone, `${topic.padEnd(12)}${text}`)}`);
    }
  }

  #paint(tone: Tone | "heading", text: string): string {
    return this.#colour && tone !== "plain" ? styleText(STYLES[tone], text) : text;
  }
}
