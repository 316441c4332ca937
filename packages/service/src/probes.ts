import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import { messageOf } from "@slipway/async";
import type { Readiness } from "./grpc/readiness.ts";
import type { Metrics } from "./metrics.ts";
import type { Scrapers } from "./scrapers.ts";

type Body = string | AsyncIterable<string>;

const ERROR_BODIES = {
  401: "send a Kubernetes token as `Authorization: Bearer TOKEN`\n",
  403: "this token's user may not get the non-resource URL /metrics\n",
  429: "too many unknown tokens; try again\n",
};

/**
 * Serves /metrics, /healthz and /readyz over plain HTTP. The metrics are for `scrapers` alone, unless there is none
 * or the port is bound to loopback, where no other pod can reach it.
 */
export async function serveProbes(
  address: string,
  metrics: Metrics,
  readiness: Readiness,
  scrapers: Scrapers | undefined,
): Promise<Server> {
  async function answer({ url, headers }: IncomingMessage): Promise<[status: number, body: Body]> {
    switch (url?.split("?")[0]) {
      case "/metrics": {
        const isOpen = scrapers === undefined || isOnLoopback(server);
        const status = isOpen ? 200 : await scrapers.statusFor(headers.authorization);
        return [status, status === 200 ? metrics.chunks() : ERROR_BODIES[status]];
      }
      case "/healthz":
        return [200, "ok\n"];
      case "/readyz":
        return readiness.ready ? [200, "ok\n"] : [503, "not ready\n"];
      default:
        return [404, "not found\n"];
    }
  }

  const server = createServer((request, response) => {
    answer(request).then(
      ([status, body]) => {
        response.writeHead(status, { "Content-Type": metrics.contentType });
        // An error cuts the connection, so that part of a scrape is not taken for all of it.
        if (typeof body === "string") response.end(body);
        else pipeline(body, response).catch(() => {});
      },
      (error: unknown) => response.writeHead(500).end(messageOf(error)),
    );
  });
  const colon = address.lastIndexOf(":");
  server.listen(Number(address.slice(colon + 1)), address.slice(0, colon).replace(/^\[|\]$/g, ""));
  await once(server, "listening").catch((cause: unknown) => {
    throw new Error(`cannot serve metrics on ${address}: ${messageOf(cause)}`, { cause });
  });
  return server;
}

function isOnLoopback(server: Server): boolean {
  return /^(127\.|::1$)/.test((server.address() as AddressInfo).address);
}
