// A server on loopback through which a browser reaches the gateway. The user's credentials stay in this process.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Connection } from "@slipway/api";
import { DashboardServiceService } from "@slipway/api/dashboard";
import { ClientError, Status } from "nice-grpc";
import { WebSocketServer } from "ws";
import { SOCKET_PATH } from "../wire.ts";
import { methodsOn, relay } from "./relay.ts";

export interface BridgeOptions {
  /** A free port by default. */
  readonly port?: number | undefined;
  /** The namespace to show first. Empty for all namespaces. */
  readonly namespace: string;
}

export interface Bridge {
  /** It holds the key, with which anybody on this machine can act as the user. */
  readonly url: string;
  /** Redirects to `url` once, and expires soon. So it is safe on a command line, which other users can read. */
  readonly singleUseUrl: string;
  close(): void;
}

const TICKET_MS = 30_000;
const HEADERS = {
  "content-security-policy":
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};

export async function openBridge(
  connection: Pick<Connection, "client">,
  { port = 0, namespace }: BridgeOptions,
): Promise<Bridge> {
  const files = connection.client(DashboardServiceService);
  // Call the gateway now, so that a connection or authentication error is reported in the terminal.
  await files.getDashboardFile({ name: "index.html" });

  const key = randomBytes(24).toString("base64url");
  const start = `/?${new URLSearchParams({ key, namespace }).toString()}`;
  const ticket = `/open/${randomBytes(24).toString("base64url")}`;
  let ticketExpires = Date.now() + TICKET_MS;

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const answer = (status: number, body: string | Buffer, headers: object = {}): unknown =>
      response
        .writeHead(status, { ...HEADERS, "content-type": "text/plain; charset=utf-8", ...headers })
        .end(body);
    const [path = "/"] = (request.url ?? "/").split("?");
    if (!isForLoopback(request))
      return answer(403, "The dashboard answers only as 127.0.0.1 or localhost.\n");
    if (path === ticket && Date.now() < ticketExpires) {
      ticketExpires = 0;
      return answer(302, "", { location: start });
    }
    try {
      const { content, contentType } = await files.getDashboardFile({ name: path.slice(1) || "index.html" });
      return answer(200, content, { "content-type": contentType });
    } catch (error) {
      const isMissing = error instanceof ClientError && error.code === Status.NOT_FOUND;
      return answer(
        isMissing ? 404 : 502,
        `${error instanceof ClientError ? error.details : String(error)}\n`,
      );
    }
  }

  const methods = methodsOn(connection);
  const sockets = new WebSocketServer({ noServer: true, maxPayload: 2 ** 20 });
  const server = createServer((request, response) => void serve(request, response));
  server.on("upgrade", (request: IncomingMessage, socket, head: Buffer) => {
    socket.on("error", () => socket.destroy());
    if (mayCall(request, key))
      sockets.handleUpgrade(request, socket, head, (opened) => relay(opened, methods));
    else socket.end("HTTP/1.1 403 Forbidden\r\nconnection: close\r\n\r\n");
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((cause: NodeJS.ErrnoException) => {
    throw new Error(`cannot listen on port ${port} (${cause.code})`, { cause });
  });

  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: origin + start,
    singleUseUrl: origin + ticket,
    close() {
      for (const socket of sockets.clients) socket.terminate();
      server.close().closeAllConnections();
    },
  };
}

/** Prevents DNS rebinding, in which a site points its own name at 127.0.0.1 to count as this origin. */
function isForLoopback({ headers }: IncomingMessage): boolean {
  return /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? "");
}

/** The origin check keeps out other sites, and the key keeps out other users of this machine. */
function mayCall(request: IncomingMessage, key: string): boolean {
  const [given, wanted] = [Buffer.from(request.url ?? ""), Buffer.from(`${SOCKET_PATH}?key=${key}`)];
  const { origin, host } = request.headers;
  return (
    isForLoopback(request) &&
    origin === `http://${host}` &&
    given.length === wanted.length &&
    timingSafeEqual(given, wanted)
  );
}
