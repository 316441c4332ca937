/** The host is down or limits our rate, and the same call may work later. A write may have taken effect. */
export class HostUnavailable extends Error {
  override readonly name = "HostUnavailable";
  /** How long the host asked to be left alone. */
  readonly waitMs: number;

  constructor(message: string, waitMs = 0) {
    super(message);
    this.waitMs = waitMs;
  }
}

/** The host understood the call and said no. */
export class HostRefusal extends Error {
  override readonly name = "HostRefusal";
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

export function isRefusal(error: unknown, ...statuses: readonly number[]): error is HostRefusal {
  return error instanceof HostRefusal && statuses.includes(error.status);
}

export function undefinedIfMissing(error: unknown): undefined {
  if (isRefusal(error, 404)) return undefined;
  throw error;
}
