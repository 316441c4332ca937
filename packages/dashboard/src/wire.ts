// The messages between the page and the bridge, on one WebSocket. HTTP/1.1 would allow only six streams at once.

export const SOCKET_PATH = "/grpc";

/** Starts a call, or without a method cancels it. */
export interface CallMessage {
  readonly id: number;
  readonly api?: string | undefined;
  readonly method?: string | undefined;
  readonly request?: unknown;
}

/** A response, or without one the end of the call. */
export interface ReplyMessage {
  readonly id: number;
  readonly response?: unknown;
  /** `code` is the name of a gRPC status. */
  readonly error?: { readonly code: string; readonly message: string };
}

export function encode(message: CallMessage | ReplyMessage): string {
  return JSON.stringify(message, function (this: Record<string, unknown>, key, value: unknown) {
    const original = this[key];
    return original instanceof Date ? { $date: original.getTime() } : value;
  });
}

export function decode(text: string): unknown {
  return JSON.parse(text, (_key, value: { $date?: unknown } | null) =>
    typeof value?.$date === "number" ? new Date(value.$date) : value,
  );
}
