import type { Offload } from "@slipway/workers/task";
import { type Evaluation, renderTemplates } from "./evaluation.ts";
import type { Answers, Evaluated } from "./reads.ts";
import type { Secrets } from "./secrets.ts";
import type { StepScope } from "./step-environment.ts";
import { hasExpression, type Rendered } from "./template.ts";
import { type Sources, withReads } from "./with-reads.ts";

export interface EvaluatorOptions {
  /** Asked for only if there is something to evaluate. */
  readonly scope: () => StepScope;
  readonly sources: Sources;
  /** Is given the secrets that the expressions read or derive. */
  readonly secrets: Secrets;
  readonly offload: Offload;
}

/** Evaluates the expressions of one attempt at a step in a worker. They all see the same time and objects. */
export class Evaluator {
  readonly #options: EvaluatorOptions;
  readonly #answers = new Map<string, unknown>();
  #scope: StepScope | undefined;

  constructor(options: EvaluatorOptions) {
    this.#options = options;
  }

  /** An error keeps only its name and its message, which is not masked yet. */
  run<Input, Output>(evaluation: Evaluation<Input, Output>, input: Input): Promise<Output> {
    const { sources, secrets, offload } = this.#options;
    const scope = (this.#scope ??= this.#options.scope());
    const attempt = async (answers: Answers): Promise<Evaluated<Output>> => {
      const reply = await offload(evaluation, { input, scope, answers, secrets: secrets.values });
      for (const secret of reply.newSecrets) secrets.add(secret);
      if ("error" in reply) throw Object.assign(new Error(reply.error.message), { name: reply.error.name });
      return reply;
    };
    return withReads(sources, attempt, this.#answers);
  }

  /** Plain text needs no worker. */
  async render(templates: readonly string[]): Promise<Rendered[]> {
    return templates.some(hasExpression)
      ? this.run(renderTemplates, templates)
      : templates.map((text) => ({ value: text, text }));
  }
}
