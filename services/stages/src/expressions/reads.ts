// The evaluator is synchronous. A function that needs an object throws, and the evaluation reruns once it is read.
import { ExprError } from "@slipway/expr";
import { keyOf, type Kind, type KubeObject, type Ref } from "@slipway/resources";

export type Read = <T extends KubeObject>(kind: Kind<T>, ref: Ref) => Promise<T | undefined>;

const MAX_READS = 100;

class PendingRead extends ExprError {
  readonly load: () => Promise<unknown>;

  constructor(what: string, load: () => Promise<unknown>) {
    super(`${what} can be read only inside \${{ }}`);
    this.load = load;
  }
}

/** The objects that expressions have asked for. Each is read once. */
export class Reads {
  readonly #read: Read;
  readonly #objects = new Map<string, KubeObject | undefined>();

  constructor(read: Read) {
    this.#read = read;
  }

  get<T extends KubeObject>(kind: Kind<T>, ref: Ref): T | undefined {
    const key = `${kind.kind} ${keyOf(ref)}`;
    if (this.#objects.has(key)) return this.#objects.get(key) as T | undefined;
    if (this.#objects.size >= MAX_READS) throw new ExprError(`more than ${MAX_READS} objects are read`);
    throw new PendingRead(key, async () => this.#objects.set(key, await this.#read(kind, ref)));
  }
}

/** Runs an evaluation, as often as it takes to read all that it asks for. It must have no effects. */
export async function withReads<T>(evaluation: () => T): Promise<T> {
  for (;;) {
    try {
      return evaluation();
    } catch (error) {
      if (!(error instanceof PendingRead)) throw error;
      await error.load();
    }
  }
}
