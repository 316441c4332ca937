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

/** What a delivery asks to refresh. Several URLs or references are spellings of one thing. */
export type Selection =
  WarehouseSelection | { readonly kind: "pullRequestEnded"; readonly urls: readonly string[] };

export type WarehouseSelection =
  | { readonly kind: "gitPush"; readonly urls: readonly string[]; readonly refs: readonly string[] }
  /** With no tags, the sender has not said which was pushed. */
  | {
      readonly kind: "registryPush";
      readonly references: readonly string[];
      readonly tags: readonly string[];
    }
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

/** GitHub and Gitea can also send their JSON as a field of a form. */
export function jsonOf({ headers, body }: Delivery): Buffer | string {
  const isForm = headers["content-type"]?.[0]?.startsWith("application/x-www-form-urlencoded");
  return (isForm && new URLSearchParams(body.toString()).get("payload")) || body;
}

export function unsupportedEvent(...supported: string[]): RequestError {
  return new RequestError(400, `the supported events are ${supported.join(", ")}`);
}

/** Senders give an empty string, null or nothing for what they do not have. */
export function present(values: readonly (string | null | undefined)[]): string[] {
  return values.filter((value): value is string => Boolean(value));
}
