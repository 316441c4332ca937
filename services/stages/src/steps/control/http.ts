import { readFile } from "node:fs/promises";
import { messageOf } from "@slipway/async";
import { credentialsIn, send } from "@slipway/http";
import { defineStep } from "../step.ts";
import { findFile } from "../workspace/files.ts";
import { type HttpConfig, httpConfig, requestOf } from "./http-config.ts";
import { outcomeOf, outcomeTask } from "./http-outcome.ts";
import { isCheapToRead } from "./http-response.ts";

const MAX_BODY_BYTES = 2 * 2 ** 20;

export const http = defineStep({
  config: httpConfig,
  runsOnce: true,
  unsupported: (config) =>
    "outPath" in config ? "the http step's outPath is not supported; use http-download" : undefined,
  secretsIn: ({ url, proxy }) => [url, proxy].map((each) => each && credentialsIn(new URL(each))),
  async run(config, { workspace, evaluator, signal }) {
    const { method, bodyFromFile } = config;
    const payload = bodyFromFile
      ? await readFile(await findFile(workspace, bodyFromFile, MAX_BODY_BYTES))
      : config.body;
    const request = { ...requestOf(config), method, body: payload };
    const { status, ok, headers, body } = await send(request, {
      insecure: config.insecureSkipTLSVerify,
      proxy: config.proxy || undefined,
      maxBytes: MAX_BODY_BYTES,
      timeoutMs: config.timeout,
      signal,
    }).catch((cause: unknown) => {
      throw new Error(`the ${method} request failed: ${messageOf(cause)}`, { cause });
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
