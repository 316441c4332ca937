import { messageOf } from "@slipway/async";
import { type Environment, ExprError } from "@slipway/expr";
import { evaluateBare } from "../../expressions/bare.ts";
import { defineEvaluation } from "../../expressions/evaluation.ts";
import type { TemplateEnvironment } from "../../expressions/template.ts";
import type { Outcome } from "../step.ts";
import type { HttpConfig } from "./http-config.ts";
import { type Reply, withResponse } from "./http-response.ts";

interface Exchange {
  readonly config: HttpConfig;
  readonly reply: Reply;
}

export const outcomeTask = defineEvaluation("reading the response", outcomeOf, { timeoutSeconds: 60 });

export function outcomeOf({ config, reply }: Exchange, base: TemplateEnvironment): Outcome {
  const { status, ok } = reply;
  const environment = withResponse(base, reply, config.responseContentType);

  function valueOf(source: string, label: string): unknown {
    try {
      return evaluateBare(source, {}, environment);
    } catch (cause) {
      throw new Error(`${label}, on an HTTP ${status} response: ${messageOf(cause)}`, { cause });
    }
  }

  function holds(field: "successExpression" | "failureExpression"): boolean {
    const value = config[field] ? valueOf(config[field], field) : false;
    if (typeof value !== "boolean") throw new Error(`${field} must give true or false`);
    return value;
  }

  const byStatus = !config.successExpression && !config.failureExpression;
  if (byStatus ? !ok : holds("failureExpression")) {
    const reason = byStatus ? "is not a success" : "met failureExpression";
    const detail = explanation(config.errorExpression, environment);
    const message = `the HTTP ${status} response ${reason}${detail && `: ${detail}`}`;
    return { status: "Failed", message, ...(byStatus && { mayPass: true }) };
  }
  if (byStatus || holds("successExpression")) {
    const values = config.outputs.map(({ name, fromExpression }) => [
      name,
      valueOf(fromExpression, `output ${name}`),
    ]);
    return { status: "Succeeded", output: Object.fromEntries(values) };
  }
  const message = `the last response, HTTP ${status}, was neither a success nor a failure`;
  return { status: "Running", message, pollMs: config.pollInterval };
}

/** A failing server's reply may have any shape, and that must not hide the failure itself. */
function explanation(source: string | undefined, environment: Environment): string {
  try {
    const value = source && evaluateBare(source, {}, environment);
    return typeof value === "string" ? value : "";
  } catch (error) {
    if (error instanceof ExprError) return `errorExpression failed too: ${error.message}`;
    throw error;
  }
}
