import type { HttpReply } from "@slipway/http";

/** Undefined if the body is not JSON. */
export function jsonOf({ bytes }: Pick<HttpReply, "bytes">): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return undefined;
  }
}
