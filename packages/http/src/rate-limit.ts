/** Names are in lower case. */
export type ReplyHeaders = Readonly<Record<string, string | string[] | undefined>>;

/** A server asked for fewer requests. `retry` waits for at least `retryAfterMs`. */
export class RateLimitedError extends Error {
  override readonly name = "RateLimitedError";
  readonly retryAfterMs: number | undefined;

  constructor(message: string, retryAfterMs?: number) {
    super(message);
    this.retryAfterMs = retryAfterMs;
  }
}

/** Whether the same request may get a better answer later. */
export function isRetryableStatus(status: number): boolean {
  return status >= 500 || status === 408 || status === 429;
}

/** How long a reply asks the client to wait: by `Retry-After`, or else until a used-up quota is reset. */
export function retryAfterMs(headers: ReplyHeaders, now: number): number | undefined {
  const header = String(headers["retry-after"]);
  const reset = quotaHeader(headers, "remaining") > 0 ? NaN : quotaHeader(headers, "reset");
  const waitMs = [
    /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now,
    // GitHub and GitLab give the time of the reset, and Datadog the seconds until it.
    reset > 1e9 ? reset * 1000 - now : reset * 1000,
  ].find(Number.isFinite);
  return waitMs && Math.max(waitMs, 0);
}

/** NaN if the reply has no such header. */
export function quotaHeader(headers: ReplyHeaders, name: "remaining" | "reset"): number {
  return Number(headers[`x-ratelimit-${name}`] ?? headers[`ratelimit-${name}`]);
}
