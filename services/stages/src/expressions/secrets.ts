import { SecretMasker } from "@slipway/http";

/** The Secret values that one Promotion has read. */
export class Secrets extends SecretMasker {
  #uses = 0;

  constructor() {
    // A shorter value would be found inside most texts.
    super([], { minLength: 4 });
  }

  /** Grows each time that an expression asks for a Secret. */
  get uses(): number {
    return this.#uses;
  }

  override add(data: unknown): void {
    this.#uses++;
    super.add(data);
  }
}
