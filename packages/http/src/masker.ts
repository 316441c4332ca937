import { encodingsOf } from "./secret-encodings.ts";

export const MASK = "*****";

/** Replaces known secrets, in all their usual encodings, in text that is about to be stored or logged. */
export class SecretMasker {
  #encodings = new Set<string>();
  readonly #minLength: number;
  #longest = 0;

  /** A secret shorter than `minLength` is masked only where it is the whole text. */
  constructor(secrets?: unknown, { minLength = 1 } = {}) {
    this.#minLength = minLength;
    this.#add(secrets);
  }

  /** Treats every string and number in the JSON data as a secret. */
  add(secrets: unknown): void {
    this.#add(secrets);
  }

  /** A masker of the same secrets, to which others can be added. */
  copy(): SecretMasker {
    const copy = new SecretMasker(undefined, { minLength: this.#minLength });
    copy.#encodings = new Set(this.#encodings);
    copy.#longest = this.#longest;
    return copy;
  }

  /** How much of a text `mask` reads to keep `maxLength` characters. The rest can safely be dropped beforehand. */
  reach(maxLength: number): number {
    return maxLength + this.#longest + 1;
  }

  /**
   * Masks a text, and ends it with "…" after `maxLength` characters. Never shorten a text first, because part of a
   * secret is not recognised.
   */
  mask(text: string, maxLength = Infinity): string {
    if (this.#encodings.has(text)) return MASK;
    let [masked, position] = ["", 0];
    for (const [start, end] of this.spansIn(text.slice(0, this.reach(maxLength)))) {
      if (start >= maxLength) break;
      if (start >= position) masked += text.slice(position, start) + MASK;
      position = Math.max(position, end);
    }
    masked += text.slice(position, maxLength);
    const isWhole = text.length <= Math.max(position, maxLength) && masked.length <= maxLength;
    return isWhole ? masked : `${headOf(masked, maxLength)}…`;
  }

  /** A copy of JSON data, masked in its keys, strings and numbers. */
  maskData<T>(data: T): T {
    return this.#masked(data) as T;
  }

  /** Where the secrets are, in order. Two can overlap. */
  spansIn(text: string): (readonly [number, number])[] {
    const spans: (readonly [number, number])[] = [];
    for (const encoding of this.#encodings) {
      const { length } = encoding;
      if (length < this.#minLength) continue;
      for (let start = text.indexOf(encoding); start >= 0; start = text.indexOf(encoding, start + length))
        spans.push([start, start + length]);
    }
    return spans.sort(([a], [b]) => a - b);
  }

  #add(data: unknown): void {
    if (typeof data === "object" && data !== null) for (const item of Object.values(data)) this.#add(item);
    if (typeof data !== "string" && typeof data !== "number") return;
    for (const encoding of encodingsOf(String(data))) {
      this.#encodings.add(encoding);
      this.#longest = Math.max(this.#longest, encoding.length);
    }
  }

  #masked(data: unknown): unknown {
    if (typeof data === "string") return this.mask(data);
    if (typeof data === "number") return this.#encodings.has(String(data)) ? MASK : data;
    if (typeof data !== "object" || data === null) return data;
    if (Array.isArray(data)) return data.map((item) => this.#masked(item));
    return Object.fromEntries(
      Object.entries(data).map(([key, item]) => [this.mask(key), this.#masked(item)]),
    );
  }
}

/** The start of a text, without half a surrogate pair at its end. */
export function headOf(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}
