import { createHash, timingSafeEqual } from "node:crypto";
import type { Warehouse } from "@slipway/resources";
import { z } from "zod";

/** One request to a receiver. */
export interface Delivery {
  /** By name in lower case. */
  readonly headers: Readonly<Record<string, readonly string[] | undefined>>;
  readonly query: URLSearchParams;
  readonly body: Buffer;
}

/** Which Warehouses a delivery asks to refresh. */
export type Selection = (warehouse: Warehouse) => boolean;

export const NOTHING: Selection = () => false;

/** An answer for the sender, who may read the message. */
export class RequestError extends Error {
  override readonly name = "RequestError";
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function payloadOf<T>(json: Buffer | string, schema: z.ZodType<T>): T {
  let payload: unknown;
  try {
    payload = JSON.parse(json.toString().replace(/^\uFEFF/, ""));
  } catch {
    throw new RequestError(400, "the body is not JSON");
  }
  const { data, error } = schema.safeParse(payload);
  if (error) throw new RequestError(400, `the body is not as expected: ${z.prettifyError(error)}`);
  return data;
}

/** Takes the same time wherever the two differ. */
export function equalInConstantTime(a: string, b: string): boolean {
  return timingSafeEqual(createHash("sha256").update(a).digest(), createHash("sha256").update(b).digest());
}
