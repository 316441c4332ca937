/** The host is down or limits our rate, and the same call may work later. A write may have taken effect. */
export class HostUnavailable extends Error {
  override readonly name = "HostUnavailable";
  /** How long the host asked us to wait. */
  readonly waitMs: number;

  constructor(message: string, waitMs = 0) {
    super(message);
    this.waitMs = waitMs;
  }
}

/** The host answered with a client error, other than a rate limit or a timeout. */
export class HostRejection extends Error {
  override readonly name = "HostRejection";
  readonly status: number;
  /** The host's own words. */
  readonly explanation: string;

  constructor(message: string, status: number, explanation = "") {
    super(message);
    this.status = status;
    this.explanation = explanation;
  }
}

export function isRejection(error: unknown, ...statuses: readonly number[]): error is HostRejection {
  return error instanceof HostRejection && statuses.includes(error.status);
}

export function undefinedIfMissing(error: unknown): undefined {
  if (isRejection(error, 404)) return undefined;
  throw error;
}
