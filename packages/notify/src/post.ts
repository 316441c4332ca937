import { type HttpReply, isRetryableStatus, retryAfterMs, send, SendError } from "@slipway/http";
import type { ReplyError, OutgoingMessage } from "./message.ts";

const TIMEOUT_MS = 10_000;
const MAX_REPLY_BYTES = 2 ** 20;

/** One attempt, which throws `SendError`. No redirect is followed: the URL, headers and body may each hold a credential. */
export async function post(outgoing: OutgoingMessage, signal: AbortSignal): Promise<void> {
  const reply = await send(
    { ...outgoing.request(Date.now()), refuseRedirects: true },
    { insecure: outgoing.insecure, maxBytes: MAX_REPLY_BYTES, timeoutMs: TIMEOUT_MS, signal },
  );
  const error = reply.ok ? outgoing.errorIn?.(reply) : statusError(reply);
  if (error === undefined) return;
  const { cause, isRetryable } = error;
  throw new SendError(cause, { isRetryable, retryAfterMs: retryAfterMs(reply.headers, Date.now()) });
}

function statusError({ status }: HttpReply): ReplyError {
  return {
    cause: `the receiver answered ${status}${status < 400 ? ", and redirects are not followed" : ""}`,
    isRetryable: isRetryableStatus(status),
  };
}
