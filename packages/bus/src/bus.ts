import { messageOf, sleep } from "@slipway/async";
import { connect, type ConnectionOptions, Events, type NatsConnection } from "nats";
import type { Logger } from "pino";
import { hintSubject, type HintTopic, inboxOf } from "./subjects.ts";

export interface BusServer {
  /** Separated by commas. They may hold `user:password@`. */
  readonly urls: string;
  /** For `tls://`. By default, the system's roots. */
  readonly caFile?: string | undefined;
}

const RECONNECT_MS = 250;

/** The connection to NATS. A service starts and works without one, and gets it whenever NATS is there. */
export class Bus {
  #connection: NatsConnection | undefined;
  #downSince: number | undefined = performance.now();
  readonly #onConnect: ((connection: NatsConnection) => void)[] = [];

  /** Throws until the first connection is made. After that the client reconnects by itself. */
  get connection(): NatsConnection {
    if (this.#connection === undefined) throw new Error("not connected to NATS");
    return this.#connection;
  }

  /** Zero while it is connected. */
  get downForMs(): number {
    return this.#downSince === undefined ? 0 : performance.now() - this.#downSince;
  }

  /** Keeps a connection until the signal aborts. */
  async run(server: BusServer, name: string, log: Logger, signal: AbortSignal): Promise<void> {
    const options = connectionOptions(server, name);
    let lastError = "";
    while (!signal.aborted) {
      try {
        await this.#hold(await connect(options), log, signal);
        lastError = "";
      } catch (error) {
        const message = messageOf(error);
        if (message !== lastError) log.warn({ problem: message }, "cannot connect to NATS; retrying");
        lastError = message;
      }
      await sleep(RECONNECT_MS, signal);
    }
  }

  /** Asks the current subscribers to reconcile a key. Delivery is best effort, so nothing may depend on it. */
  hint(about: HintTopic, key: string): void {
    if (this.#connection?.isClosed() === false) this.#connection.publish(hintSubject(about), key);
  }

  onHint(about: HintTopic, listener: (key: string) => void): void {
    const subscribe = (connection: NatsConnection): void => {
      connection.subscribe(hintSubject(about), {
        callback: (error, message) => {
          if (error === null) listener(message.string());
        },
      });
    };
    this.#onConnect.push(subscribe);
    if (this.#connection !== undefined) subscribe(this.#connection);
  }

  async #followStatus(connection: NatsConnection): Promise<void> {
    for await (const { type } of connection.status()) {
      if (type === Events.Disconnect) this.#downSince ??= performance.now();
      if (type === Events.Reconnect) this.#downSince = undefined;
    }
  }

  async #hold(connection: NatsConnection, log: Logger, signal: AbortSignal): Promise<void> {
    const close = (): void => void connection.close();
    if (signal.aborted) return close();
    signal.addEventListener("abort", close);
    log.info({ server: connection.getServer() }, "connected to NATS");
    this.#connection = connection;
    for (const subscribe of this.#onConnect) subscribe(connection);
    this.#downSince = undefined;
    void this.#followStatus(connection);
    await connection.closed();
    this.#downSince ??= performance.now();
    this.#connection = undefined;
    signal.removeEventListener("abort", close);
  }
}

function connectionOptions({ urls, caFile }: BusServer, name: string): ConnectionOptions {
  const servers = urls.split(",").map((url) => new URL(url.trim()));
  const login = servers.find(({ username }) => username !== "");
  return {
    name,
    servers: servers.map(({ host }) => host),
    ...(login && { user: decodeURIComponent(login.username), pass: decodeURIComponent(login.password) }),
    ...(servers.some(({ protocol }) => protocol === "tls:") && { tls: caFile ? { caFile } : {} }),
    inboxPrefix: inboxOf(name),
    // A cluster announces its members by IP address, for which their certificates are not made.
    ignoreClusterUpdates: true,
    timeout: 3000,
    maxReconnectAttempts: -1,
    reconnectTimeWait: RECONNECT_MS,
    pingInterval: 2000,
    maxPingOut: 3,
    noAsyncTraces: true,
  };
}
