import { messageOf } from "@slipway/async";
import { defaultGuard, send } from "@slipway/http";
import { checkedAddress } from "../runs/provider-kit/address.ts";
import type { Exchange } from "../runs/provider-kit/http.ts";
import { type Query, queryPrometheus } from "../runs/provider-kit/prometheus-client.ts";
import type { HttpReply } from "../runs/provider-kit/reply.ts";
import { webPageError } from "../runs/provider-kit/web-page.ts";
import { parseSeries } from "../runs/replies/prometheus.ts";

export type Series = ReturnType<typeof parseSeries>[number];

const MAX_REPLY_BYTES = 64 * 2 ** 20;

/** Prometheus as the user's own machine reaches it, which is often through a port-forward on loopback. */
export class Prometheus {
  readonly #address: string;
  /** In whole seconds. Every query ends here. */
  readonly now = Math.floor(Date.now() / 1000);

  constructor(address: string) {
    this.#address = checkedAddress("--prometheus", address).trim();
  }

  ask(query: Query): Promise<HttpReply> {
    const context = { env: {}, markSecret: (secret: string) => secret };
    return queryPrometheus({ address: this.#address }, query, context, exchange);
  }

  /** The values over the last `seconds`, or with none given the current ones. */
  async series(query: string, seconds = 0, step = 1): Promise<Series[]> {
    const start = this.now - Math.floor(seconds / step) * step;
    const parameters = { query, start: String(start), end: String(this.now), step: String(step) };
    try {
      return parseSeries(await this.ask({ api: "query_range", parameters }));
    } catch (cause) {
      const { origin } = new URL(this.#address);
      throw new Error(`asking Prometheus at ${origin}: ${messageOf(cause)}`, { cause });
    }
  }
}

const exchange: Exchange = ({ timeoutSeconds }, attempt) =>
  attempt(async (request) => {
    const reply = await send(request, {
      guard: defaultGuard({ ...process.env, SLIPWAY_ALLOW_LOOPBACK: "127.0.0.0/8,::1" }),
      insecure: false,
      maxBytes: MAX_REPLY_BYTES,
      timeoutMs: timeoutSeconds * 1000,
      signal: new AbortController().signal,
    });
    const pageError = webPageError(reply);
    if (pageError !== undefined && !request.toleratesPage?.(reply.status)) throw new Error(pageError);
    return reply;
  });
