import { once } from "node:events";
import {
  createServer,
  type IncomingMessage,
  request as httpRequest,
  type ServerResponse,
  STATUS_CODES,
} from "node:http";
import { type AddressInfo, connect, isIP, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { connect as connectTls } from "node:tls";
import { messageOf } from "@slipway/async";
import {
  checkHost,
  checkLiteralHost,
  credentialsIn,
  defaultGuard,
  guardedLookup,
  portOf,
  SendError,
} from "@slipway/http";
import { ProgramError } from "@slipway/programs";
import { bareHost, canChainToUpstream, upstreamFor } from "./upstream.ts";

/**
 * Runs a program behind a proxy of its own, which checks each address as it connects. git and helm follow redirects
 * and resolve names by themselves, so checking their first URL would miss the rest. `use` passes `env` to the program.
 */
export async function withGuardedProxy<T>(
  program: string,
  use: (env: Readonly<Record<string, string>>) => Promise<T>,
): Promise<T> {
  if (!canChainToUpstream()) return use({});
  const proxy = new GuardedProxy();
  try {
    const url = await proxy.listen();
    const env = { http_proxy: url, HTTP_PROXY: url, https_proxy: url, HTTPS_PROXY: url };
    return await use({ ...env, no_proxy: "", NO_PROXY: "" });
  } catch (error) {
    // The program saw only the proxy's status code, so its own message would blame the server.
    if (!(error instanceof ProgramError) || proxy.lastError === undefined) throw error;
    throw new ProgramError(program, error.exitCode, error.stdout, proxy.lastError);
  } finally {
    proxy.close();
  }
}

/** A connection to a server, or to the operator's proxy. */
interface Hop {
  readonly socket: Socket;
  /** Set if it is to the operator's proxy. */
  readonly proxyHeaders?: Readonly<Record<string, string>>;
}

class GuardedProxy {
  /** The cause of the latest failed connection. */
  lastError: string | undefined;
  readonly #server = createServer({ requestTimeout: 0 });
  readonly #sockets = new Set<Duplex>();

  async listen(): Promise<string> {
    this.#server
      .on("connection", (socket) => this.#track(socket))
      .on("request", (request, response) => {
        this.#forward(request, response).catch((error: unknown) => {
          this.#recordError(request.url ?? "", error);
          if (response.headersSent) response.destroy();
          else response.writeHead(statusFor(error), { connection: "close" }).end();
        });
      })
      .on("connect", ({ url = "" }, client, head) => {
        this.#tunnel(url, client, head).catch((error: unknown) => {
          this.#recordError(`https://${url}`, error);
          const status = statusFor(error);
          client.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n\r\n`);
        });
      });
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Plain HTTP. A redirect goes back to the program, whose next request comes here again. */
  async #forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const target = new URL(request.url ?? "");
    const { socket, proxyHeaders } = await this.#dial(target);
    const onward = httpRequest({
      createConnection: () => socket,
      method: request.method,
      path: (proxyHeaders ? target.origin : "") + target.pathname + target.search,
      headers: { ...endToEnd(request), ...proxyHeaders },
    });
    request.pipe(onward.on("error", ignore));
    const [reply] = (await once(onward, "response")) as [IncomingMessage];
    pipeline(reply, response.writeHead(reply.statusCode ?? 502, endToEnd(reply)), ignore);
  }

  /** HTTPS. The program speaks TLS to the server itself, so it still checks the certificate. */
  async #tunnel(authority: string, client: Duplex, head: Buffer): Promise<void> {
    const { socket, proxyHeaders } = await this.#dial(new URL(`https://${authority}`));
    if (proxyHeaders) {
      const headers = { host: authority, ...proxyHeaders };
      const onward = httpRequest({
        createConnection: () => socket,
        method: "CONNECT",
        path: authority,
        headers,
      });
      const [{ statusCode }] = (await once(onward.end(), "connect")) as [IncomingMessage];
      if (statusCode !== 200) throw new Error(`the proxy in HTTPS_PROXY answered ${statusCode}`);
    }
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.write(head);
    pipeline(client, socket, ignore);
    pipeline(socket, client, ignore);
  }

  async #dial(target: URL): Promise<Hop> {
    const guard = defaultGuard();
    const upstream = upstreamFor(target);
    if (upstream === undefined) {
      checkLiteralHost(target, guard);
      const lookup = guardedLookup(guard, portOf(target));
      return { socket: await this.#connected(connect({ ...endpointOf(target), lookup })) };
    }

    await checkHost(target.hostname, portOf(target), guard);
    const endpoint = endpointOf(upstream);
    const socket =
      upstream.protocol === "https:"
        ? connectTls({ ...endpoint, ...(isIP(endpoint.host) === 0 && { servername: endpoint.host }) })
        : connect(endpoint);
    const { authorization } = credentialsIn(upstream);
    return {
      socket: await this.#connected(socket),
      proxyHeaders: authorization ? { "proxy-authorization": authorization } : {},
    };
  }

  async #connected(socket: Socket): Promise<Socket> {
    this.#track(socket);
    await once(socket.setNoDelay(), "connect");
    return socket;
  }

  #track(socket: Duplex): void {
    this.#sockets.add(socket);
    socket.on("error", ignore).on("close", () => this.#sockets.delete(socket));
    // The program may have ended while a name was being resolved.
    if (!this.#server.listening) socket.destroy();
  }

  /** It names only the host, since the rest of a redirect's URL may hold a signature. */
  #recordError(url: string, error: unknown): void {
    const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
    this.lastError = `cannot reach ${URL.parse(url)?.host ?? "the server"}: ${messageOf(cause)}`;
  }
}

/** helm repeats a request for several seconds after a 502, which is of no use if the address is refused. */
function statusFor(error: unknown): 403 | 502 {
  return error instanceof SendError ? 403 : 502;
}

function endpointOf(url: URL): { host: string; port: number } {
  return { host: bareHost(url), port: portOf(url) ?? 0 };
}

/** Without the headers that are about one connection. */
function endToEnd({ headers }: IncomingMessage): IncomingMessage["headers"] {
  const isForOneHop = /^(connection|keep-alive|expect|upgrade|te|proxy-.*)$/;
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !isForOneHop.test(name)));
}

/** A broken stream is closed, so the program sees the error anyway. */
function ignore(): void {}
