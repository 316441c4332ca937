import { randomUUID } from "node:crypto";
import http from "node:http";
import https from "node:https";
import { type ConnectionOptions, createSecureContext } from "node:tls";
import { isDeepStrictEqual } from "node:util";
import type { Credentials, TlsSettings } from "./credentials.ts";
import { type HttpRequest, type HttpResponse, pathOn, type Transport } from "./transport.ts";

type ParsedTls = Omit<TlsSettings, "ca" | "cert" | "key"> &
  Pick<ConnectionOptions, "secureContext" | "sessionIdContext">;

/** HTTP/1.1 over kept-alive connections. A connection that hangs affects only its own request. */
export class PooledTransport implements Transport {
  readonly #credentials: Credentials;
  readonly #protocol: typeof http | typeof https;
  readonly #agent: http.Agent;
  #parsed: { readonly from: TlsSettings; readonly options: ParsedTls } | undefined;

  constructor(credentials: Credentials) {
    this.#credentials = credentials;
    this.#protocol = credentials.server.protocol === "http:" ? http : https;
    // Idle connections are closed before the API server's own 90 s, or a request could race its FIN.
    this.#agent = new this.#protocol.Agent({ keepAlive: true, timeout: 60_000 });
  }

  async send({ method, path, headers, body, signal }: HttpRequest): Promise<HttpResponse> {
    const { server } = this.#credentials;
    const access = await this.#credentials.access();
    const known = isDeepStrictEqual(this.#parsed?.from, access.tls) ? this.#parsed?.options : undefined;
    const tls = known ?? parse(access.tls);
    this.#parsed = { from: access.tls, options: tls };
    return new Promise((resolve, reject) => {
      const options = {
        ...tls,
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

/** Given the certificates themselves, Node would parse them for each connection, and copy them for each request. */
function parse({ ca, cert, key, ...rest }: TlsSettings): ParsedTls {
  // The agent pools connections by this value, so a rotated certificate gets new ones.
  return { ...rest, secureContext: createSecureContext({ ca, cert, key }), sessionIdContext: randomUUID() };
}
