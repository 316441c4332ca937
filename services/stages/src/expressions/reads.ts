// A worker cannot read the cluster. So an evaluation that needs an object says which, and is run again with it.
import { ExprError } from "@slipway/expr";

/** The functions that read an object by its name. */
export const READERS = [
  "secret",
  "sharedSecret",
  "configMap",
  "sharedConfigMap",
  "freightMetadata",
  "freightStatus",
  "stageMetadata",
] as const;

export interface Call {
  readonly reader: (typeof READERS)[number];
  readonly name: string;
}

/** The data that each call has given, by `keyOfCall`. */
export type Answers = ReadonlyMap<string, unknown>;

export type Evaluated<T> = { readonly value: T } | { readonly needs: Call };

/** A caller that cannot wait for the read reports it like any other error. */
class PendingRead extends ExprError {
  readonly call: Call;

  constructor(call: Call) {
    super(`${keyOfCall(call)} can be read only inside \${{ }}`);
    this.call = call;
  }
}

export function keyOfCall({ reader, name }: Call): string {
  return `${reader} ${name}`;
}

export function answerTo(call: Call, answers: Answers): unknown {
  if (!answers.has(keyOfCall(call))) throw new PendingRead(call);
  return answers.get(keyOfCall(call));
}

/** Runs an evaluation as far as the first object that has not been read. `withReads` takes it from there. */
export function untilRead<T>(evaluation: () => T): Evaluated<T> {
  try {
    return { value: evaluation() };
  } catch (error) {
    if (error instanceof PendingRead) return { needs: error.call };
    throw error;
  }
}

/** An empty name comes from a mistake, and would otherwise read as something that is absent. */
export function expectName(name: string): string {
  if (name === "") throw new ExprError("the name is empty");
  return name;
}
