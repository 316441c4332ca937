import { messageOf } from "@slipway/async";

/** No usable reply came. It quotes no URL or header, and keeps no cause that might: either may hold a secret. */
export class SendError extends Error {
  override readonly name = "SendError";
  /** Whether the same request may work later, as after a network error or a timeout. */
  readonly isRetryable: boolean;
  readonly retryAfterMs: number | undefined;

  constructor(message: string, options: { isRetryable?: boolean; retryAfterMs?: number | undefined } = {}) {
    super(message);
    this.isRetryable = options.isRetryable ?? false;
    this.retryAfterMs = options.retryAfterMs;
  }
}

export class ReplyTooLargeError extends SendError {
  constructor(maxBytes: number) {
    super(`the reply is larger than ${maxBytes / 2 ** 20} MiB`);
  }
}

const NETWORK_ERROR =
  /^(E(CONN|HOST|NET|AI_|NOTFOUND|PIPE|TIMEDOUT)|UND_ERR_(SOCKET|CONNECT|PRX_CONN|ABORT))/;

export function toSendError(error: unknown): SendError {
  if (error instanceof SendError) return error;
  const { code, syscall } = Object(error) as { code?: unknown; syscall?: unknown };
  const message = messageOf(error);
  if (typeof code !== "string") return new SendError(message);

  const isRetryable = NETWORK_ERROR.test(code);
  // The messages of these errors name the host, so only their code is used.
  if (typeof syscall === "string") return new SendError(`${syscall} ${code}`, { isRetryable });
  if (message === code || code === "ERR_TLS_CERT_ALTNAME_INVALID")
    return new SendError(code, { isRetryable });
  return new SendError(`${message} (${code})`, { isRetryable });
}
