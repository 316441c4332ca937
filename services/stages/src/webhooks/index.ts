import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { aborted, messageOf } from "@slipway/async";
import type { StagesContext } from "../context.ts";
import { RequestError } from "./delivery.ts";
import { receive } from "./receive.ts";

const REQUEST_TIMEOUT_MS = 30_000;

/** Serves every receiver until shutdown. Any replica can: all that it does is to ask for refreshes. */
export async function receiveWebhooks(context: StagesContext): Promise<void> {
  const address = context.settings.webhookListen;
  if (address === undefined) return;

  const server = createServer({ requestTimeout: REQUEST_TIMEOUT_MS }, (request, response) => {
    void answer(request, context).then(([status, body]) => {
      request.resume();
      response.writeHead(status, { "content-type": "application/json" }).end(`${JSON.stringify(body)}\n`);
    });
  });
  const colon = address.lastIndexOf(":");
  server.listen(Number(address.slice(colon + 1)), address.slice(0, colon).replace(/^\[|\]$/g, ""));
  await once(server, "listening").catch((cause: unknown) => {
    throw new Error(`cannot receive webhooks on ${address}: ${messageOf(cause)}`, { cause });
  });
  await aborted(context.signal);
  server.close().closeAllConnections();
}

async function answer(request: IncomingMessage, context: StagesContext): Promise<[number, object]> {
  try {
    return [200, { refreshed: await receive(request, context) }];
  } catch (error) {
    if (error instanceof RequestError) return [error.status, { error: error.message }];
    // The path is a secret, so it is not logged.
    context.log.warn({ cause: messageOf(error) }, "cannot handle a webhook");
    return [503, { error: "nothing can be refreshed now" }];
  }
}
