import { childSignal, messageOf } from "@slipway/async";
import { type HttpRequest, send } from "@slipway/http";
import type { StringMap } from "@slipway/resources";
import { askedWaitMs, patiently, Throttled } from "./throttling.ts";

export { basicAuthorization, credentialsIn, type HttpRequest } from "@slipway/http";

export interface HttpReply {
  readonly status: number;
  readonly ok: boolean;
  readonly body: string;
}

export type Send = (request: HttpRequest) => Promise<HttpReply>;

export interface ExchangeOptions {
  readonly timeoutSeconds: number;
  /** Accept any server certificate. */
  readonly insecure?: boolean;
  readonly signal: AbortSignal;
}

export const JSON_CONTENT = { "content-type": "application/json" };
export const MAX_REPLY_BYTES = 4 * 1024 * 1024;
export const MAX_TIMEOUT_SECONDS = 600;

/**
 * Runs `talk` under one deadline, which covers every request that it sends and the reading of every reply. After a
 * 429 it waits, and runs it anew.
 */
export function exchange<T>(options: ExchangeOptions, talk: (send: Send) => Promise<T>): Promise<T> {
  return patiently(options.signal, async () => {
    const timeoutMs = Math.min(options.timeoutSeconds, MAX_TIMEOUT_SECONDS) * 1000;
    const { signal, abort } = childSignal(options.signal, timeoutMs);
    const sending = { insecure: options.insecure ?? false, maxBytes: MAX_REPLY_BYTES, signal };

    async function sendInTime(request: HttpRequest): Promise<HttpReply> {
      const { status, ok, headers, body } = await send(request, sending).catch((cause: unknown) => {
        // The URL as it was written: in a normalised one, a secret might no longer be recognised.
        throw new Error(`${request.method} "${request.url}": ${messageOf(cause)}`, { cause });
      });
      if (status === 429) throw new Throttled(askedWaitMs(headers, Date.now()));
      return { status, ok, body };
    }

    try {
      return await talk(sendInTime);
    } finally {
      abort();
    }
  });
}

/** An address with a path added, whether or not it ends in a slash. */
export function below(address: string, path: string): string {
  return address.trim().replace(/\/$/, "") + path;
}

/** A metric's `headers`. Of two with one name, the later counts. */
export function headersOf(list: readonly { key: string; value: string }[] = []): StringMap {
  // A value from a Secret often ends in a newline, which no header may hold.
  return Object.fromEntries(list.map(({ key, value }) => [key.toLowerCase(), value.trim()]));
}
