import http from "node:http";
import https from "node:https";
import type { Credentials } from "./credentials.ts";
import { type HttpRequest, type HttpResponse, pathOn, type Transport } from "./transport.ts";

/** HTTP/1.1 over kept-alive connections. A connection that hangs affects only its own request. */
export class PooledTransport implements Transport {
  readonly #credentials: Credentials;
  readonly #protocol: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor(credentials: Credentials) {
    this.#credentials = credentials;
    this.#protocol = credentials.server.protocol === "http:" ? http : https;
    // The agent pools by certificate, so a rotated one gets new connections. Idle ones are closed
    // before the API server's own 90 s, or a request could race its FIN.
    this.#agent = new this.#protocol.Agent({ keepAlive: true, timeout: 60_000 });
  }

  async send({ method, path, headers, body, signal }: HttpRequest): Promise<HttpResponse> {
    const { server } = this.#credentials;
    const access = await this.#credentials.access();
    return new Promise((resolve, reject) => {
      const options = {
        ...access.tls,
        agent: this.#agent,
        method,
        path: pathOn(server, path),
        headers: { ...access.headers, ...headers, "Content-Length": Buffer.byteLength(body ?? "") },
        signal,
      };
      this.#protocol
        .request(server, options, (response) => {
          resolve({
            status: response.statusCode ?? 0,
            retryAfter: response.headers["retry-after"],
            body: response,
          });
        })
        .on("error", reject)
        .end(body);
    });
  }

  disconnect(): void {
    this.#agent.destroy();
  }
}
