// Stands between one service and the real API server.
import { once } from "node:events";
import { createSecureServer } from "node:http2";
import { Agent, request as send } from "node:https";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";

export interface Reply {
  status: number;
  headers: object;
  body: Buffer | string;
}

export interface Write {
  /** Such as `PATCH /api/v1/namespaces/a/pods/b`. */
  line: string;
  /** Passes the request on. It can be called long after the service has given up. */
  deliver: () => Promise<Reply>;
}

export interface WatchEvent {
  type: string;
  object: { metadata?: { uid: string } };
}

export function rejection(code: number, reason: string): Reply {
  const status = { kind: "Status", apiVersion: "v1", status: "Failure", code, reason, message: "injected" };
  const headers = { "content-type": "application/json", ...(code === 429 && { "retry-after": "1" }) };
  return { status: code, headers, body: JSON.stringify(status) };
}

/** `onWrite` gives the answer, or nothing to break the connection. */
export async function apiProxy(
  target: string,
  tls: { cert: Buffer; key: Buffer },
  onWrite: (write: Write) => Promise<Reply | undefined>,
) {
  const agent = new Agent({ keepAlive: true, ca: tls.cert });
  const watches = new Set<Watch>();

  async function relay(request, response) {
    const { method, url } = request;
    const body = await buffer(request);
    const headers = Object.fromEntries(
      Object.entries(request.headers).filter(([name]) => !/^(:|host$)/.test(name)),
    );
    const open = async () =>
      (
        await once(
          send(target + url, { method, headers, agent })
            .on("error", () => {})
            .end(body),
          "response",
        )
      )[0];
    const whole = async (answer) => ({
      status: answer.statusCode,
      headers: { "content-type": answer.headers["content-type"] ?? "text/plain" },
      body: await buffer(answer),
    });

    let reply;
    if (method === "GET") {
      const answer = await open();
      if (url.includes("watch=true") && answer.statusCode === 200) return stream(url, answer, response);
      reply = await whole(answer);
    } else {
      reply = await onWrite({ line: `${method} ${url}`, deliver: () => open().then(whole) });
    }
    if (reply === undefined) response.destroy();
    else response.writeHead(reply.status, reply.headers).end(reply.body);
  }

  function stream(url, answer, response) {
    const watch = new Watch(/(\w+)\?/.exec(url)![1]!, response);
    watches.add(watch);
    response.writeHead(200, { "content-type": "application/json" });
    response.on("close", () => {
      watches.delete(watch);
      answer.destroy();
    });
    createInterface({ input: answer })
      .on("line", (line) => watch.hear(JSON.parse(line)))
      .on("error", () => response.destroy())
      .on("close", () => response.end());
  }

  const server = createSecureServer(
    { ...tls, allowHTTP1: true, maxSessionMemory: 256 },
    (request, response) => {
      relay(request, response).catch(() => response.destroy());
    },
  );
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    watches,
    close() {
      server.close();
      agent.destroy();
      for (const socket of sockets) socket.destroy();
    },
  };
}

class Watch {
  readonly plural: string;
  readonly #response;
  #held: WatchEvent[] | undefined;

  constructor(plural: string, response) {
    this.plural = plural;
    this.#response = response;
  }

  hear(event: WatchEvent) {
    if (this.#held) this.#held.push(event);
    else if (!this.#response.writableEnded) this.#response.write(`${JSON.stringify(event)}\n`);
  }

  /** Keeps events back, until the function returned passes them on as its argument has changed them. */
  hold() {
    const held = (this.#held = []);
    return (change = (events: WatchEvent[]) => events) => {
      this.#held = undefined;
      for (const event of change(held)) this.hear(event);
    };
  }

  expire() {
    this.hear({ type: "ERROR", object: JSON.parse(rejection(410, "Expired").body as string) });
    this.#response.end();
  }
}
