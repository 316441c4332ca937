// A provider only sends requests. What a reply holds is up to a user's server, so a worker parses and judges it.
import type { CompletedPhase, StringMap } from "@slipway/resources";
import { defineTask, type Task } from "@slipway/workers/task";
import type { Conditions } from "./conditions.ts";

export interface HttpReply {
  readonly status: number;
  readonly ok: boolean;
  readonly bytes: Buffer;
  /** Set if it is a web page that the request tolerated. */
  readonly pageError?: string | undefined;
}

export interface MeasureResponse {
  readonly phase: CompletedPhase | "Running";
  readonly value?: string;
  readonly message?: string;
  readonly metadata?: StringMap;
  /** Metadata by which the provider finds its work again. It is never masked, so never make it from args. */
  readonly locator?: StringMap;
  /** With `Running`: when to ask for the same measurement again. */
  readonly resumeAt?: number;
}

export interface Evaluation {
  readonly conditions: Conditions;
  readonly now: number;
  /** No more of the measurement's value is needed. */
  readonly maxLength: number;
}

export type Evaluator<Reply> = Task<{ reply: Reply; evaluation: Evaluation }, MeasureResponse>;

/** Turns one provider's replies into measurements. List it in `tasks.ts`. */
export function defineEvaluator<Reply>(
  source: string,
  evaluate: (reply: Reply, evaluation: Evaluation) => MeasureResponse,
): Evaluator<Reply> {
  return defineTask(`evaluating the reply of ${source}`, ({ reply, evaluation }) => {
    const response = evaluate(reply, evaluation);
    return { ...response, ...(response.value && { value: response.value.slice(0, evaluation.maxLength) }) };
  });
}
