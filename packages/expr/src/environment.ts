import type { FunctionDefinition, FunctionTable } from "./functions.ts";
import type { Type } from "./types.ts";
import type { Value } from "./values.ts";

export interface Variable {
  readonly type: Type;
  readonly value: Value;
}

/** All that an expression can see, besides the built-in functions. */
export interface Environment {
  readonly variables?: Readonly<Record<string, Variable>>;
  /** For variables that are a document's keys, any of which may be missing. */
  readonly unknownNamesAreNil?: boolean;
  /** These take precedence over built-ins of the same name. */
  readonly functions?: FunctionTable;
  /** What `now()` gives, in epoch milliseconds. */
  readonly now: number;
}

/** An environment and the built-ins, merged and safe to index with any name. */
export interface Globals {
  readonly variables: ReadonlyMap<string, Variable>;
  readonly unknownNamesAreNil: boolean;
  readonly functions: ReadonlyMap<string, FunctionDefinition>;
}
