import { Registry } from "prom-client";

export type Labels = Readonly<Record<string, string>>;

export interface Sample {
  /** Follows the family's name, as `_bucket` does. */
  readonly suffix?: string;
  readonly labels: Labels;
  readonly value: number;
}

/** A metric whose series are worked out as they are sent. No two of its samples may have the same labels. */
export interface Family {
  readonly name: string;
  readonly help: string;
  readonly type: "gauge" | "histogram";
  readonly samples: () => Iterable<Sample>;
}

const CHUNK_LENGTH = 32 * 1024;

/**
 * A registry that can also hold families with series for every object. The library builds a whole scrape at once, which
 * for thousands of objects takes more memory than their cache, and holds up the event loop.
 */
export class Metrics extends Registry {
  readonly #families: Family[] = [];

  stream(family: Family): void {
    this.#families.push(family);
  }

  /** One scrape, in Prometheus's text format. */
  async *chunks(): AsyncGenerator<string> {
    let chunk = await super.metrics();
    for (const { name, help, type, samples } of this.#families) {
      chunk += `\n# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`;
      for (const { suffix = "", labels, value } of samples()) {
        chunk += `${name}${suffix}{${formatLabels(labels)}} ${value}\n`;
        if (chunk.length < CHUNK_LENGTH) continue;
        yield chunk;
        chunk = "";
        await new Promise(setImmediate);
      }
    }
    yield chunk;
  }

  override async metrics(): Promise<string> {
    let text = "";
    for await (const chunk of this.chunks()) text += chunk;
    return text;
  }
}

function formatLabels(labels: Labels): string {
  return Object.keys(labels)
    .map((name) => `${name}="${labels[name]?.replace(/["\\\n]/g, escaped)}"`)
    .join();
}

function escaped(character: string): string {
  return character === "\n" ? "\\n" : `\\${character}`;
}
