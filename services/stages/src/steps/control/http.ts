import { messageOf } from "@slipway/async";
import { credentialsIn, send } from "@slipway/http";
import { defineStep } from "../step.ts";
import { type HttpConfig, httpConfig, requestOf } from "./http-config.ts";
import { outcomeOf, outcomeTask } from "./http-outcome.ts";
import { isCheapToRead } from "./http-response.ts";

const MAX_BODY_BYTES = 2 * 2 ** 20;

export const http = defineStep({
  config: httpConfig,
  runsOnce: true,
  unsupported(config) {
    const field = ["bodyFromFile", "outPath"].find((name) => name in config);
    return field && `the http step's ${field} is not supported`;
  },
  secretsIn: ({ url, proxy }) => [url, proxy].map((each) => each && credentialsIn(new URL(each))),
  async run(config, { evaluator, signal }) {
    const { status, ok, headers, body } = await send(requestOf(config), {
      insecure: config.insecureSkipTLSVerify,
      proxy: config.proxy || undefined,
      maxBytes: MAX_BODY_BYTES,
      timeoutMs: config.timeout,
      signal,
    }).catch((cause: unknown) => {
      throw new Error(`the ${config.method} request failed: ${messageOf(cause)}`, { cause });
    });
    const exchange = { config, reply: { status, ok, headers, body } };
    return hasExpressions(config) || !isCheapToRead(exchange.reply, config.responseContentType)
      ? evaluator.run(outcomeTask, exchange)
      : outcomeOf(exchange, { now: Date.now() });
  },
});

function hasExpressions({
  successExpression,
  failureExpression,
  errorExpression,
  outputs,
}: HttpConfig): boolean {
  return Boolean(successExpression || failureExpression || errorExpression) || outputs.length > 0;
}
