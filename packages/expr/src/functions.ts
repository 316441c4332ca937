import type { Budget } from "./budget.ts";
import type { Patterns } from "./patterns.ts";
import type { Time } from "./time/time.ts";
import type { Type } from "./types.ts";
import type { Value } from "./values.ts";

/** What the operators and functions of one evaluation share. */
export interface Runtime {
  readonly budget: Budget;
  readonly patterns: Patterns;
  readonly now: Time;
}

export type Pointer = "#" | "#index" | "#acc";

export type Predicate = (element: Value, index: number, accumulator?: Value) => Value;

/** Undefined stands for an optional argument that was left out. */
export type Argument = Value | Predicate | undefined;

/** States a parameter once for both checks: on its type before evaluation, and on its value during it. */
export interface Parameter<T = unknown> {
  readonly expects: string;
  readonly optional?: boolean;
  /** Takes all the remaining arguments, and at least one. */
  readonly variadic?: boolean;
  /** Takes a predicate over the first argument, with these in scope. `admits` checks what it returns. */
  readonly pointers?: readonly Pointer[];
  /** An int that is written as a literal arrives as a float. */
  readonly widensLiterals?: boolean;
  readonly admits: (type: Type) => boolean;
  readonly read: (argument: Argument, budget: Budget) => T;
}

export interface FunctionDefinition {
  readonly parameters: readonly Parameter[];
  readonly returns: (types: readonly Type[]) => Type;
  readonly call: (args: readonly Argument[], runtime: Runtime) => Value;
}

export type FunctionTable = Readonly<Record<string, FunctionDefinition>>;

type Read<P> = P extends Parameter<infer T> ? (P extends { variadic: true } ? readonly T[] : T) : never;
type ReadAll<Ps> = { readonly [I in keyof Ps]: Read<Ps[I]> };

/** Defines a function whose body receives its arguments already checked and typed. */
export function define<const Ps extends readonly Parameter[]>(
  parameters: Ps,
  returns: Type | FunctionDefinition["returns"],
  body: (args: ReadAll<Ps>, runtime: Runtime) => Value,
): FunctionDefinition {
  return {
    parameters,
    returns: typeof returns === "function" ? returns : () => returns,
    call(args, runtime) {
      const values = parameters.map(({ variadic, read }, index) =>
        variadic
          ? args.slice(index).map((argument) => read(argument, runtime.budget))
          : read(args[index], runtime.budget),
      );
      return body(values as ReadAll<Ps>, runtime);
    },
  };
}

export function parameterAt({ parameters }: FunctionDefinition, index: number): Parameter | undefined {
  const last = parameters.at(-1);
  return parameters[index] ?? (last?.variadic ? last : undefined);
}

/** Says what is wrong with passing this many arguments, if anything is. */
export function arityError(definition: FunctionDefinition, count: number): string | undefined {
  if (count < definition.parameters.filter(({ optional }) => !optional).length) return "too few arguments";
  return count > 0 && !parameterAt(definition, count - 1) ? "too many arguments" : undefined;
}
