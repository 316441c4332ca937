import { type HttpReply, quotaHeader, retryAfterMs } from "@slipway/http";

const SECOND_MS = 1000;
const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;

/**
 * How long a host asks us to wait, or undefined if the reply is not about a rate limit.
 * `limitedInARow` counts the limited replies that came directly before it.
 */
export function rateLimitWait(
  { status, headers, body }: Pick<HttpReply, "status" | "headers" | "body">,
  limitedInARow: number,
  now: number,
): number | undefined {
  const isUsedUp = quotaHeader(headers, "remaining") === 0;
  const isLimited = status === 403 && (isUsedUp || "retry-after" in headers || /rate limit/i.test(body));
  if (status !== 429 && !isLimited) return undefined;

  // A reset time is compared with the host's clock, in case ours is wrong.
  const wait =
    retryAfterMs(headers, Date.parse(String(headers.date)) || now) ?? MINUTE_MS * 2 ** limitedInARow;
  return Math.min(Math.max(wait, SECOND_MS), HOUR_MS);
}

/** Remembers which callers are limited: GitHub bans one that keeps asking, whichever Promotion it asks for. */
export class RateLimits {
  readonly #limited = new Map<string, { readonly until: number; readonly limitedInARow: number }>();

  /** Zero when the caller may send. */
  waitOf(caller: string, now: number): number {
    return Math.max((this.#limited.get(caller)?.until ?? now) - now, 0);
  }

  record(caller: string, reply: HttpReply, now: number): void {
    const limitedInARow = this.#limited.get(caller)?.limitedInARow ?? 0;
    const wait = rateLimitWait(reply, limitedInARow, now);
    if (wait !== undefined)
      this.#limited.set(caller, { until: now + wait, limitedInARow: limitedInARow + 1 });
    else if (this.waitOf(caller, now) === 0) this.#limited.delete(caller);
    for (const [other, { until }] of this.#limited) if (until + HOUR_MS < now) this.#limited.delete(other);
  }
}
