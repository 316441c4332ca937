import { ExprError } from "@slipway/expr";
import { SecretMasker } from "@slipway/http/masker";

/** Every text is searched for each value, and each evaluation is sent them all. */
const MAX_VALUES = 10_000;
const MAX_MIB = 4;
const AUTHORIZATION = /^(?:basic|bearer) +(\S+)\s*$/i;

/** The secret values that one Promotion has read or derived. */
export class Secrets {
  readonly #values = new Set<string>();
  #length = 0;
  #uses = 0;
  // A shorter value would be found inside most texts.
  readonly #masker = new SecretMasker([], { minLength: 4 });
  /** The masker is given these only when it is needed, since encoding a large value is work. */
  readonly #unencoded: string[] = [];

  constructor(values: readonly string[] = []) {
    if (values.length > 0) this.add(values);
  }

  /** In the order in which they were added. */
  get values(): string[] {
    return [...this.#values];
  }

  /** Of all the values together. */
  get length(): number {
    return this.#length;
  }

  /** Grows each time that an expression asks for a Secret. */
  get uses(): number {
    return this.#uses;
  }

  /** Treats every string and number in the JSON data as a secret. Throws `ExprError` if there are too many. */
  add(data: unknown): void {
    this.#uses++;
    if (typeof data === "object" && data !== null) for (const item of Object.values(data)) this.add(item);
    if (typeof data !== "string" && typeof data !== "number") return;
    const value = String(data);
    if (value === "" || this.#values.has(value)) return;
    if (this.#values.size >= MAX_VALUES || this.#length + value.length > MAX_MIB << 20)
      throw new ExprError(
        `the Promotion uses more than ${MAX_VALUES} secret values, or ${MAX_MIB} MiB of them`,
      );

    this.#values.add(value);
    this.#unencoded.push(value);
    this.#length += value.length;
    // A server may quote a header's credentials without their scheme.
    this.add(AUTHORIZATION.exec(value)?.[1]);
  }

  mask(text: string): string {
    return this.maskData(text);
  }

  /** A copy of JSON data, masked in its keys, strings and numbers. */
  maskData<T>(data: T): T {
    this.#masker.add(this.#unencoded.splice(0));
    return this.#masker.maskData(data);
  }
}
