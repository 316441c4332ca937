export const MASK = "*****";

/** Replaces known secrets, in all their usual encodings, in text that is about to be stored or logged. */
export class SecretMasker {
  readonly #encodings = new Set<string>();
  readonly #minLength: number;

  /** A secret shorter than `minLength` is masked only where it is the whole text. */
  constructor(secrets?: unknown, { minLength = 1 } = {}) {
    this.#minLength = minLength;
    this.#add(secrets);
  }

  /** Treats every string and number in the JSON data as a secret. */
  add(secrets: unknown): void {
    this.#add(secrets);
  }

  /** Call it before shortening a text, because part of a secret is not recognised. */
  mask(text: string): string {
    if (this.#encodings.has(text)) return MASK;
    return [...this.#encodings]
      .filter((encoding) => encoding.length >= this.#minLength && text.includes(encoding))
      .sort((a, b) => b.length - a.length)
      .reduce((masked, encoding) => masked.replaceAll(encoding, MASK), text);
  }

  /** A copy of JSON data, masked in its keys, strings and numbers. */
  maskData<T>(data: T): T {
    return this.#masked(data) as T;
  }

  #add(data: unknown): void {
    if (typeof data === "object" && data !== null) for (const item of Object.values(data)) this.#add(item);
    if (typeof data !== "string" && typeof data !== "number") return;
    for (const encoding of encodingsOf(String(data))) if (encoding !== "") this.#encodings.add(encoding);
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

/** The forms that a secret takes in a URL, a form, a header or a JSON document. */
function encodingsOf(secret: string): string[] {
  const hex = (character: string): string => character.charCodeAt(0).toString(16);
  return [secret, secret.trim()].flatMap((text) => {
    const bytes = Buffer.from(text);
    // The URI functions throw on half a surrogate pair.
    const wellFormed = bytes.toString();
    const component = encodeURIComponent(wellFormed);
    const strict = component.replace(/[!'()*]/g, (mark) => `%${hex(mark).toUpperCase()}`);
    const json = JSON.stringify(text).slice(1, -1);
    return [
      text,
      component,
      strict,
      strict.replaceAll("%20", "+"),
      encodeURI(wellFormed),
      new URLSearchParams({ "": text }).toString().slice(1),
      json,
      // Go's JSON encoder also escapes these.
      json.replace(/[<>&\u2028\u2029]/g, (mark) => `\\u${hex(mark).padStart(4, "0")}`),
      bytes.toString("base64"),
    ];
  });
}
