import type { Kind } from "@slipway/resources";
import type { Query } from "./paths.ts";

export interface CallOptions {
  readonly signal?: AbortSignal | undefined;
  /** For the whole call, with its retries. 10 s by default. */
  readonly timeoutMs?: number;
}

export interface Call extends CallOptions {
  readonly method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  readonly path: string;
  readonly query?: Query;
  readonly body?: unknown;
  readonly contentType?: string;
  /** False where 429 is an answer and not throttling, as for an eviction that a budget forbids. */
  readonly retryThrottled?: boolean;
  /** Names the kind to `onResponse`. */
  readonly kind?: Kind;
}
