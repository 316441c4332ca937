import { createHash, timingSafeEqual } from "node:crypto";
import type { LabelSelector } from "@slipway/resources";
import { z } from "zod";

/** One request to a receiver. */
export interface Delivery {
  /** By name in lower case. */
  readonly headers: Readonly<Record<string, readonly string[] | undefined>>;
  /** As it is in the URL. */
  readonly query: string;
  readonly body: Buffer;
}

/** Which Warehouses a delivery asks to refresh. */
export type Selection =
  | { readonly kind: "gitPush"; readonly urls: readonly string[]; readonly ref: string }
  | { readonly kind: "registryPush"; readonly reference: string; readonly tag: string | undefined }
  | { readonly kind: "targets"; readonly targets: readonly FilledTarget[] };

/** A generic receiver's target, with its expressions evaluated. */
export interface FilledTarget {
  readonly name: string | undefined;
  readonly selector: LabelSelector;
  readonly urls: readonly { readonly url: string; readonly isWanted: boolean }[];
}

export const NOTHING: Selection = { kind: "targets", targets: [] };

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
