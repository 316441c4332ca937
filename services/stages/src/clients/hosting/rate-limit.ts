import type { HttpReply } from "@slipway/http";

const SECOND_MS = 1000;
const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;

/**
 * How long GitHub or GitLab asks us to stay away, or undefined if the reply is not about a rate limit.
 * `strikes` counts the limited replies that came directly before it.
 */
export function rateLimitWait(
  { status, headers, body }: Pick<HttpReply, "status" | "headers" | "body">,
  strikes: number,
  now: number,
): number | undefined {
  const limit = (name: string): number =>
    Number(headers[`x-ratelimit-${name}`] ?? headers[`ratelimit-${name}`]);
  const retryAfter = headers["retry-after"];
  const spent = limit("remaining") === 0;
  const limited = status === 403 && (spent || retryAfter !== undefined || /rate limit/i.test(body));
  if (status !== 429 && !limited) return undefined;

  // The host's own clock, so that ours may be wrong.
  const hostNow = Date.parse(String(headers.date)) || now;
  const waits = [
    Number(retryAfter) * SECOND_MS,
    Date.parse(String(retryAfter)) - hostNow,
    spent ? limit("reset") * SECOND_MS - hostNow : NaN,
  ];
  const wait = waits.find(Number.isFinite) ?? MINUTE_MS * 2 ** strikes;
  return Math.min(Math.max(wait, SECOND_MS), HOUR_MS);
}

/** Remembers which callers are limited: GitHub bans one that keeps asking, whichever Promotion it asks for. */
export class RateLimits {
  readonly #limited = new Map<string, { readonly until: number; readonly strikes: number }>();

  /** Zero when the caller may send. */
  waitOf(caller: string, now: number): number {
    return Math.max((this.#limited.get(caller)?.until ?? now) - now, 0);
  }

  record(caller: string, reply: HttpReply, now: number): void {
    const strikes = this.#limited.get(caller)?.strikes ?? 0;
    const wait = rateLimitWait(reply, strikes, now);
    if (wait !== undefined) this.#limited.set(caller, { until: now + wait, strikes: strikes + 1 });
    else if (this.waitOf(caller, now) === 0) this.#limited.delete(caller);
    for (const [other, { until }] of this.#limited) if (until + HOUR_MS < now) this.#limited.delete(other);
  }
}
