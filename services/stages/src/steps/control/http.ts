import { messageOf } from "@slipway/async";
import { type Environment, ExprError } from "@slipway/expr";
import { type HttpReply, send } from "@slipway/http";
import { evaluateBare } from "../../expressions/index.ts";
import { defineStep, type Outcome } from "../step.ts";
import { type HttpConfig, httpConfig, requestOf } from "./http-config.ts";
import { withResponse } from "./http-response.ts";

const MAX_BODY_BYTES = 2 * 2 ** 20;
const MAX_DETAIL = 1000;

export const http = defineStep({
  config: httpConfig,
  unsupported(config) {
    const field = ["bodyFromFile", "outPath"].find((name) => name in config);
    return field && `the http step's ${field} is not supported`;
  },
  async run(config, { environment, signal }) {
    const reply = await send(requestOf(config), {
      insecure: config.insecureSkipTLSVerify,
      proxy: config.proxy || undefined,
      maxBytes: MAX_BODY_BYTES,
      timeoutMs: config.timeout,
      signal,
    }).catch((cause: unknown) => {
      throw new Error(`the ${config.method} request failed: ${messageOf(cause)}`, { cause });
    });
    return outcomeOf(config, reply, withResponse(environment, reply, config.responseContentType));
  },
});

function outcomeOf(config: HttpConfig, { status, ok }: HttpReply, environment: Environment): Outcome {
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
    return { status: "Failed", message: `the HTTP ${status} response ${reason}${detail && `: ${detail}`}` };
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
    return typeof value === "string" ? value.slice(0, MAX_DETAIL) : "";
  } catch (error) {
    if (error instanceof ExprError) return `errorExpression failed too: ${error.message}`;
    throw error;
  }
}
