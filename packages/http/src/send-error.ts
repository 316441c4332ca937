import { messageOf } from "@slipway/async";

/** No usable reply came. It quotes no URL or header, and keeps no cause that might: either may hold a secret. */
export class SendError extends Error {
  override readonly name = "SendError";
  /** Whether the network is at fault, so that the same request may work later. */
  readonly passing: boolean;

  constructor(message: string, { passing = false } = {}) {
    super(message);
    this.passing = passing;
  }
}

const NETWORK_FAULT =
  /^(E(CONN|HOST|NET|AI_|NOTFOUND|PIPE|TIMEDOUT)|UND_ERR_(SOCKET|CONNECT|PRX_CONN|ABORT))/;

export function toSendError(error: unknown): SendError {
  if (error instanceof SendError) return error;
  const { code, syscall } = Object(error) as { code?: unknown; syscall?: unknown };
  const message = messageOf(error);
  if (typeof code !== "string") return new SendError(message);

  const passing = NETWORK_FAULT.test(code);
  // These go by their code alone, since their messages repeat the host.
  if (typeof syscall === "string") return new SendError(`${syscall} ${code}`, { passing });
  if (message === code || code === "ERR_TLS_CERT_ALTNAME_INVALID") return new SendError(code, { passing });
  return new SendError(`${message} (${code})`, { passing });
}
