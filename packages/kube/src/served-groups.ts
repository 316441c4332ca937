import { abortable } from "@slipway/async";

type Discover = () => Promise<{ readonly groups?: readonly { readonly name: string }[] }>;

const ANSWER_LIFE_MS = 1000;

/** Which API groups one cluster serves. All the kinds that wait for their CRDs share one request. */
export class ServedGroups {
  readonly #discover: Discover;
  #last: { readonly askedAt: number; readonly names: Promise<readonly string[] | undefined> } | undefined;

  constructor(discover: Discover) {
    this.#discover = discover;
  }

  /** False when discovery fails: a request for the kind itself then finds out, or reports the error. */
  async lacks(group: string, signal: AbortSignal): Promise<boolean> {
    if (group === "") return false;
    const now = performance.now();
    if (this.#last === undefined || now - this.#last.askedAt >= ANSWER_LIFE_MS) {
      const names = this.#discover().then(
        ({ groups }) => groups?.map(({ name }) => name),
        () => undefined,
      );
      this.#last = { askedAt: now, names };
    }
    return (await abortable(this.#last.names, signal))?.includes(group) === false;
  }
}
