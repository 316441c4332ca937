// The worker's side of evaluating a step's expressions. `evaluator.ts` is the service's side.
import { messageOf } from "@slipway/async";
import { ExprError } from "@slipway/expr";
import { defineTask, type Task } from "@slipway/workers/task";
import { type Answers, type Evaluated, untilRead } from "./reads.ts";
import { Secrets } from "./secrets.ts";
import { stepEnvironment, type StepScope } from "./step-environment.ts";
import { render, type TemplateEnvironment } from "./template.ts";

interface Request<Input> {
  readonly input: Input;
  readonly scope: StepScope;
  readonly answers: Answers;
  readonly secrets: readonly string[];
}

/** An error is part of the reply, because its message may hold one of the new secrets. */
type Reply<Output> = { readonly newSecrets: readonly string[] } & (
  Evaluated<Output> | { readonly error: { readonly name: string; readonly message: string } }
);

/** A task that is given the variables and functions of a step's expressions. */
export type Evaluation<Input, Output> = Task<Request<Input>, Reply<Output>>;

/** The main thread has to take in the result, and the API server may have to store it. */
const MAX_MIB = 8;
const MAX_DEPTH = 50;

export function defineEvaluation<Input, Output>(
  name: string,
  evaluate: (input: Input, environment: TemplateEnvironment) => Output,
  options?: { readonly timeoutSeconds: number },
): Evaluation<Input, Output> {
  function run({ input, scope, answers, secrets: known }: Request<Input>): Reply<Output> {
    const secrets = new Secrets(known);
    const newSecrets = (): string[] => secrets.values.slice(known.length);
    try {
      const evaluated = untilRead(() =>
        bounded(evaluate(input, stepEnvironment({ ...scope, answers }, secrets))),
      );
      return { ...evaluated, newSecrets: newSecrets() };
    } catch (cause) {
      const error = { name: cause instanceof Error ? cause.name : "Error", message: messageOf(cause) };
      return { error, newSecrets: newSecrets() };
    }
  }
  return defineTask(name, run, options);
}

export const renderTemplates = defineEvaluation(
  "evaluating the step's expressions",
  (templates: readonly string[], environment) => templates.map((template) => render(template, environment)),
);

function bounded<T>(result: T): T {
  if (isDeeperThan(MAX_DEPTH, result))
    throw new ExprError(`the result of an expression is nested more than ${MAX_DEPTH} deep`);
  if (JSON.stringify([result]).length > MAX_MIB << 20)
    throw new ExprError(`the step's expressions give more than ${MAX_MIB} MiB`);
  return result;
}

function isDeeperThan(depth: number, data: unknown): boolean {
  if (typeof data !== "object" || data === null) return false;
  return depth === 0 || Object.values(data).some((item) => isDeeperThan(depth - 1, item));
}
